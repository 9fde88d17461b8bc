"""The `missing` lesson."""
