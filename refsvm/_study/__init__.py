"""Symbolic proofs, explanations, pages and plots."""
