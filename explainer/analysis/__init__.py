"""Computations on fitted trees that several lessons share."""
