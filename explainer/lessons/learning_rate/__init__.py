"""The `learning-rate` lesson."""
