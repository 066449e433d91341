"""Solvers for Crammer-Singer, where a row's multipliers lie on a simplex and not in a box."""
