"""`focus` and our other measures of the detail in the unoccluded iris."""

from functools import cache
from itertools import pairwise
from math import log, log10
from typing import NamedTuple

import cv2
import numpy as np

from isoquality.geometry import Box, Circle, Floats, Pixels
from isoquality.metrics.regions import require_grey
from isoquality.rubber_sheet import grid_between, shrink
from isoquality.segmentation import Label, Segmentation

_RADIUS = 48  # every iris is resampled to this, so that scale does not matter
_NOISE_RADIUS = 100  # a larger iris is first shrunk towards this, for speed
_SIGMAS = (0.85, 1.5, 2.8)  # their differences are a fine band and a coarse one
_MARGIN = np.ones((5, 5), np.uint8)  # keeps clear of edges
_LEAST_PIXELS = 150
_SHEET = (12, 128)
_BLURRED, _SHARP = 0.18, 0.95  # ratios of fine to coarse power that score 0 and 100
_MEAN_TO_RMS = (np.pi / 2) ** 0.5
_SECOND_DIFFERENCE = np.array([1, -2, 1], np.float32)


class Detail(NamedTuple):
    focus: float | None = None
    texture: float | None = None
    texture_snr: float | None = None
    texture_coherence: float | None = None
    shading: float | None = None


class _Patch(NamedTuple):
    """The iris at `_RADIUS`, smoothed by each of `_SIGMAS` with nothing occluded mixed in."""

    smooth: list[Floats]
    clear: Pixels
    noise: float  # variance per pixel
    iris: Circle
    pupil: Circle


def focus(grey: Pixels, segmentation: Segmentation) -> float | None:
    """Fine against coarse iris texture, 0 to 100; None if too little of the iris is seen.

    A ratio ignores gain, the fixed radius ignores scale, the mask keeps out lashes, and the power
    of the sensor's noise is taken off both bands. Sharp eyes score about 60 to 100.
    """
    return iris_detail(grey, segmentation).focus


def iris_detail(grey: Pixels, segmentation: Segmentation) -> Detail:
    patch = _patch(grey, segmentation)
    if patch is None:
        return Detail()
    smooth, clear, noise = patch.smooth, patch.clear, patch.noise
    fine, coarse = (
        max(0, (_MEAN_TO_RMS * cv2.mean(cv2.absdiff(a, b), clear)[0]) ** 2 - noise * gain)
        for (a, b), gain in zip(pairwise(smooth), _noise_gains(), strict=True)
    )
    ratio = max(_BLURRED, fine / max(coarse, 1e-3))
    level, spread = (value.item() for value in cv2.meanStdDev(smooth[-1], mask=clear))
    snr, coherence = _around_the_ring(patch)
    return Detail(
        focus=min(100.0, 100 * log(ratio / _BLURRED) / log(_SHARP / _BLURRED)),
        texture=100 * (fine + coarse) ** 0.5 / max(1.0, level),
        texture_snr=snr,
        texture_coherence=coherence,
        shading=100 * spread / max(1.0, level),
    )


def _patch(grey: Pixels, segmentation: Segmentation) -> _Patch | None:
    require_grey(grey)
    box = segmentation.iris.box().within(Box.of(grey))
    scale = _RADIUS / segmentation.iris.radius
    if min(box.shape) * min(scale, 1) < 8:
        return None
    factor = max(1, int(segmentation.iris.radius / _NOISE_RADIUS))
    pixels = shrink(grey[box.slices], factor)
    labels = segmentation.labels(box)[factor // 2 :: factor, factor // 2 :: factor]
    usable = (labels[: pixels.shape[0], : pixels.shape[1]] == Label.IRIS.value).view(np.uint8)

    rest = scale * factor
    method = cv2.INTER_AREA if rest < 1 else cv2.INTER_LINEAR
    patch = cv2.resize(pixels.astype(np.float32), None, fx=rest, fy=rest, interpolation=method)
    clear = cv2.resize(usable, patch.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    clear = np.asarray(cv2.erode(clear, _MARGIN), np.uint8)
    if cv2.countNonZero(clear) < _LEAST_PIXELS:
        return None
    weights = clear.astype(np.float32)
    seen = np.multiply(patch, weights, dtype=np.float32)
    smooth = [_blur(seen, sigma) / (_blur(weights, sigma) + 1e-6) for sigma in _sigmas(scale)]
    iris, pupil = (
        Circle(
            (c.x - box.left + 0.5) * scale - 0.5,
            (c.y - box.top + 0.5) * scale - 0.5,
            c.radius * scale,
        )
        for c in (segmentation.iris, segmentation.pupil)
    )
    return _Patch(smooth, clear, _noise_power(pixels, usable) * rest**2, iris, pupil)


def _around_the_ring(patch: _Patch) -> tuple[float | None, float | None]:
    """How far the changes along the sheet's rows, which comparators encode, can be trusted.

    First their median over what noise alone would give, in decibels. Then the percentage of them
    whose sign the next row repeats: iris fibres run outwards, while noise and lashes do not.
    """
    x, y = grid_between(patch.pupil, patch.iris, _SHEET)
    sheet = cv2.remap(patch.smooth[0] - patch.smooth[1], x, y, cv2.INTER_LINEAR)
    clear = cv2.remap(patch.clear, x, y, cv2.INTER_NEAREST) > 0
    changes, clear = sheet[:, 2:] - sheet[:, :-2], clear[:, 2:] & clear[:, :-2]
    rising, pairs = changes > 0, clear[1:] & clear[:-1]
    if not (count := np.count_nonzero(pairs)):
        return None, None
    sizes = abs(changes[clear])
    median = float(np.partition(sizes, len(sizes) // 2)[len(sizes) // 2])
    # Pure noise differs by about 0.95 of its deviation at the median.
    snr = 20 * log10(max(1.0, median / max(patch.noise * _noise_gains()[0], 1e-6) ** 0.5))
    return snr, float(100 * np.count_nonzero((rising[1:] == rising[:-1]) & pairs) / count)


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
