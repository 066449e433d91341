"""The causes of a failure. They never change a verdict.

A cause is a `Change` to the problem or the model, with words for it. `causes` proposes changes,
`screen` rules most of them out in floats, and `search` has the checker test the few that are left.
"""
