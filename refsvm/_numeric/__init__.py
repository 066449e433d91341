"""Trusted arithmetic: exact numbers, intervals, and the two tiers that enclose matrix products."""
