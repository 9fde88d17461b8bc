"""The `split` lesson."""
