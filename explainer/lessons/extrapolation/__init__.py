"""The `extrapolation` lesson."""
