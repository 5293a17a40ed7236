"""Fitting weights to term counts."""
