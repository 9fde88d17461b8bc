"""The `xgboost` lesson."""
