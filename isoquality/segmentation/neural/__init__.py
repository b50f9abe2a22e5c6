"""The default segmenter: one network proposes irises, a second checks and outlines each."""

from isoquality.segmentation.neural.segmenter import NeuralSegmenter

__all__ = ["NeuralSegmenter"]
