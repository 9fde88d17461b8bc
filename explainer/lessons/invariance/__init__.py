"""The `invariance` lesson."""
