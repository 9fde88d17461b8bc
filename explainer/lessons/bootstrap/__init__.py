"""The `bootstrap` lesson."""
