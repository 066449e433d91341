"""Trusted arithmetic: exact numbers, intervals, and the tiers that enclose matrix products."""
