"""The conformance suite, Level 3 record checks and sensor validation."""
