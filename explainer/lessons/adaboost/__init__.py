"""The `adaboost` lesson."""
