"""Paint bands and strokes into a layer, and apply it to a picture."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from isoquality.imaging.geometry import Pixels
from isoquality.imaging.view import Points

POINTS = 16  # along a lid
ALONG = np.linspace(0, 1, POINTS)
_SHIFT = 4  # fractional bits of OpenCV's drawing coordinates


def taper(rng: Generator) -> NDArray[np.float64]:
    """A profile along a lid that is 1 near the middle and thins towards the corners."""
    profile = np.sin(np.pi * (0.02 + 0.96 * ALONG) ** rng.uniform(0.6, 1.6))
    return np.asarray(profile ** rng.uniform(0.1, 0.8))


def band(paint: Pixels, edge: Points, height: NDArray[np.float64], level: float) -> None:
    outline = np.concatenate([edge, (edge + 1j * height)[::-1]])
    cv2.fillPoly(paint, [_fixed_point(outline)], (level,), cv2.LINE_AA, _SHIFT)


def strokes(
    paint: Pixels, roots: Points, reach: Points, curl: float, thickness: int, level: float
) -> None:
    along = np.linspace(0, 1, 4)
    bend = curl * (reach.real - 1j * np.abs(reach.real))
    curves = roots[:, None] + reach[:, None] * along + bend[:, None] * along**2
    cv2.polylines(paint, list(_fixed_point(curves)), False, (level,), thickness, cv2.LINE_8, _SHIFT)


def softened(paint: Pixels, sigma: float) -> Pixels:
    if sigma > 2:  # a box is as good here, and much faster
        return np.asarray(cv2.blur(paint, (round(3.5 * sigma),) * 2))
    return np.asarray(cv2.GaussianBlur(paint, (5, 5), sigma))


def darkened(pixels: Pixels, paint: Pixels, opacity: float) -> Pixels:
    return np.asarray(cv2.subtract(pixels, cv2.multiply(pixels, paint, scale=opacity / 255)))


def _fixed_point(points: Points) -> NDArray[np.int32]:
    return np.asarray(np.stack([points.real, points.imag], axis=-1) * 2**_SHIFT, np.int32)
