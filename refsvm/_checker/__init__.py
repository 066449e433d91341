"""The trusted judge: it turns any candidate into proven bounds and verdicts."""
