"""The trusted part: it turns any candidate into proven bounds and verdicts. See docs/trust.md."""
