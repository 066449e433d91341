"""Kernels, problems, models and reports: frozen values, validated once."""
