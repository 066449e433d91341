"""Arrays of symbolic size, and the two ways in which a statement about them is decided."""
