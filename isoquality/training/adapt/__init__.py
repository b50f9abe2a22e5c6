"""Adapt the open models to a camera, from captures that have no masks."""
