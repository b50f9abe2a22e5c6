"""Templates and comparators."""
