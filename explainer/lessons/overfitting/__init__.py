"""The `overfitting` lesson."""
