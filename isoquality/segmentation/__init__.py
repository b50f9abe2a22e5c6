"""Image → `Segmentation`."""

from isoquality.segmentation.result import Label, Segmentation

__all__ = ["Label", "Segmentation"]
