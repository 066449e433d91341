"""What users call: solve, check, verify and diagnose."""
