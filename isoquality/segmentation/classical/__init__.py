"""Three segmenters that load no weights, after chapter 4 of Krupička's Iris Analysis (2017)."""

from isoquality.segmentation.classical.methods import face, fast, robust

__all__ = ["face", "fast", "robust"]
