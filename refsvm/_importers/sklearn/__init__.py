"""Read fitted scikit-learn estimators. Importing this package does not import scikit-learn."""
