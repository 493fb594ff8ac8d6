"""`rk.Lab`, the main panel."""
