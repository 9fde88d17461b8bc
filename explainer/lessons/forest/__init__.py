"""The `forest` lesson."""
