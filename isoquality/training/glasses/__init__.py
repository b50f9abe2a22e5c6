"""Fit the three glasses detectors on labelled images, and measure them."""
