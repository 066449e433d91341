"""All that a bound or a verdict rests on, and nothing else. docs/trust.md is the guide."""
