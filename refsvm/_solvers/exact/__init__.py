"""Methods in rationals, for what floats cannot settle."""
