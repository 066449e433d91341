"""Interval arrays, and products with their rounding counted."""
