"""The inputs of the two networks, shared by training and inference."""

from math import floor, log2

import cv2
import numpy as np

from isoquality.imaging.geometry import Box, Circle, Floats, Pixels, shrink
from isoquality.imaging.view import View

FRAME = Box(0, 0, 128, 96)  # the locator's first view has this area
CELL = 8  # view pixels for each of the locator's outputs
CROP = Box(0, 0, 160, 112)  # the refiner's view
CROP_RADIUS = 42.0  # of the iris in it
CROP_IRIS = Circle((CROP.right - 1) / 2, (CROP.bottom - 1) / 2, CROP_RADIUS)
EDGE_SOFTNESS = 0.8  # crop pixels for one unit of the refiner's iris and pupil logits

_SQUARE_ROOT = np.sqrt(np.arange(256, dtype=np.float32) * 255)  # raises shadows, compresses glare


def crop_around(iris: Circle) -> View:
    """The refiner's view, in which `iris` lies at `CROP_IRIS`."""
    scale = iris.radius / CROP_RADIUS
    left, top = iris.x - scale * CROP_IRIS.x, iris.y - scale * CROP_IRIS.y
    return View(left, top, scale, CROP.right, CROP.bottom)


def level_for(scale: float) -> int:
    """How many times to halve an image so that a view at `scale` does not alias."""
    return max(0, floor(log2(scale) + 0.25))


class Pyramid:
    """An image and its successive halvings, each computed when first needed."""

    def __init__(self, grey: Pixels) -> None:
        self._levels = [grey]

    def resample(self, view: View) -> Pixels:
        """The pixels of `view`, read from the level nearest to its scale."""
        wanted = level_for(view.scale)
        while len(self._levels) <= wanted and min(self._levels[-1].shape) > 1:
            self._levels.append(shrink(self._levels[-1], 2))
        level = min(wanted, len(self._levels) - 1)
        factor = 2**level
        left, top = (view.left + 0.5) / factor - 0.5, (view.top + 0.5) / factor - 0.5
        reduced = View(left, top, view.scale / factor, view.width, view.height)
        return reduced.resample(self._levels[level])


def standardise(pixels: Pixels) -> Floats:
    """A network's input, 1×1×H×W. Mean and deviation ignore the black outside the frame."""
    levels = np.asarray(cv2.LUT(pixels, _SQUARE_ROOT), np.float32)
    mean, deviation = cv2.meanStdDev(levels, mask=pixels)
    levels -= mean.item()
    levels *= 1 / (deviation.item() + 4)
    return levels[None, None]
