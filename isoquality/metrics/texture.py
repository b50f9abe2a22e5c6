"""`focus` and `texture`: our own measures of the detail in the unoccluded iris."""

from functools import cache
from itertools import pairwise
from math import log
from typing import NamedTuple

import cv2
import numpy as np

from isoquality.geometry import Box, Floats, Pixels
from isoquality.metrics.regions import require_grey
from isoquality.rubber_sheet import shrink
from isoquality.segmentation import Label, Segmentation

_RADIUS = 48  # every iris is resampled to this, so that scale does not matter
_NOISE_RADIUS = 100  # a larger iris is first shrunk towards this, for speed
_SIGMAS = (0.85, 1.5, 2.8)  # their differences are a fine band and a coarse one
_LEAST_PIXELS = 150
_BLURRED, _SHARP = 0.18, 0.95  # ratios of fine to coarse power that score 0 and 100
_MEAN_TO_RMS = (np.pi / 2) ** 0.5
_SECOND_DIFFERENCE = np.array([1, -2, 1], np.float32)


class Detail(NamedTuple):
    focus: float | None
    texture: float | None


def focus(grey: Pixels, segmentation: Segmentation) -> float | None:
    """Fine against coarse iris texture, 0 to 100; None if too little of the iris is seen."""
    return iris_detail(grey, segmentation).focus


def iris_detail(grey: Pixels, segmentation: Segmentation) -> Detail:
    require_grey(grey)
    iris = segmentation.iris
    box = iris.box().within(Box.of(grey))
    scale = _RADIUS / iris.radius
    if min(box.shape) * min(scale, 1) < 8:
        return Detail(None, None)
    factor = max(1, int(iris.radius / _NOISE_RADIUS))
    pixels = shrink(grey[box.slices], factor)
    usable = (segmentation.labels(box)[::factor, ::factor] == Label.IRIS.value).view(np.uint8)
    usable = usable[: pixels.shape[0], : pixels.shape[1]]
    scale *= factor

    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    patch = cv2.resize(pixels.astype(np.float32), None, fx=scale, fy=scale, interpolation=method)
    clear = cv2.resize(usable, patch.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    clear = cv2.erode(clear, np.ones((5, 5), np.uint8))
    if cv2.countNonZero(clear) < _LEAST_PIXELS:
        return Detail(None, None)

    weights = clear.astype(np.float32)
    patch *= weights
    sigmas = _sigmas(scale / factor)
    smooth = [_blur(patch, sigma) / (_blur(weights, sigma) + 1e-6) for sigma in sigmas]
    noise = _noise_power(pixels, usable) * scale**2
    fine, coarse = (
        max(0, (_MEAN_TO_RMS * cv2.mean(cv2.absdiff(a, b), clear)[0]) ** 2 - noise * gain)
        for (a, b), gain in zip(pairwise(smooth), _noise_gains(), strict=True)
    )
    ratio = max(_BLURRED, fine / max(coarse, 1e-3))
    return Detail(
        focus=min(100.0, 100 * log(ratio / _BLURRED) / log(_SHARP / _BLURRED)),
        texture=100 * (fine + coarse) ** 0.5 / max(1.0, cv2.mean(patch, clear)[0]),
    )


def _sigmas(pixel: float) -> list[float]:
    """`_SIGMAS`, less the blur that source pixels of this size, and resampling them, have added."""
    added = min(pixel**2 / 4, 0.8 * _SIGMAS[0] ** 2)
    return [(sigma**2 - added) ** 0.5 for sigma in _SIGMAS]


def _blur(patch: Floats, sigma: float) -> Floats:
    size = 2 * max(2, round(2.5 * sigma)) + 1
    return np.asarray(cv2.GaussianBlur(patch, (size, size), sigma), np.float32)


@cache
def _noise_gains() -> list[float]:
    """The power that white noise of unit variance leaves in each band."""
    impulse = np.zeros((31, 31), np.float32)
    impulse[15, 15] = 1
    smooth = [_blur(impulse, sigma) for sigma in _SIGMAS]
    return [float(np.square(a - b).sum()) for a, b in pairwise(smooth)]


def _noise_power(pixels: Pixels, usable: Pixels) -> float:
    """The variance of the sensor's noise (Immerkær's method)."""
    response = cv2.sepFilter2D(pixels, cv2.CV_16S, _SECOND_DIFFERENCE, _SECOND_DIFFERENCE)
    inside = cv2.erode(usable, np.ones((3, 3), np.uint8))
    return float(_MEAN_TO_RMS * cv2.mean(np.abs(response), inside)[0] / 6) ** 2
