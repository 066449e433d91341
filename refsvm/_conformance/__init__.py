"""The conformance suite: cases, runner, random search and shrinking."""
