"""The dual as a quadratic program in floats, in three ways of holding its matrix."""
