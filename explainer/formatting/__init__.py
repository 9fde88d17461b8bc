"""Numbers, formulas and split conditions as text."""
