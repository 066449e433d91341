"""Trusted arithmetic: exact numbers, interval arrays, and kernels with proven error bounds."""
