"""Solvers. They propose answers, and nothing trusts them."""
