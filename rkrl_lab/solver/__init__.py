"""The algorithm alone, on plain arrays."""
