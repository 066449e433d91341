"""The causes of a failure. They never change a verdict."""
