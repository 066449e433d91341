"""The lecture as pure functions."""
