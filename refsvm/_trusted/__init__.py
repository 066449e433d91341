"""All that a bound or a verdict rests on, and nothing else. docs/checker.md is the guide."""
