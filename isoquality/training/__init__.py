"""Fit and evaluate the models. Fitting needs the `train` extra."""
