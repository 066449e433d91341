"""The explanations that `diagnose` tries. All of it is plain float64, and none of it is trusted."""
