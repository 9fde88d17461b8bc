"""The `impurity` lesson."""
