"""The `pruning` lesson."""
