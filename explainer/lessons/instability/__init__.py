"""The `instability` lesson."""
