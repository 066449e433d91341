"""Data files, model files, and reports in words."""
