"""What there is to see, as frozen arrays."""
