"""solve, check and verify: they call the solvers, and report only what the checker proves."""
