"""The `importance` lesson."""
