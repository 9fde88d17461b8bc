"""The training loops that the estimators and the lessons share. Importing them does not load scikit-learn."""
