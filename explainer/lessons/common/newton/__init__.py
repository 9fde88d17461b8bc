"""Newton boosting as the `xgboost` and `histograms` lessons share it: one round, and whole models."""
