"""The `boosting` lesson."""
