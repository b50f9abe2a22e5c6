"""Patterned contact lenses."""

from isoquality.detectors.lenses.detector import MODEL, NAME, LensDetector, obstacle

__all__ = ["MODEL", "NAME", "LensDetector", "obstacle"]
