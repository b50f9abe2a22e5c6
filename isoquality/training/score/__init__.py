"""Fit the quality score to the distances of mated comparisons."""
