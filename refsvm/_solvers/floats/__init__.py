"""Methods that work on a program, in floats."""
