"""`focus` and our other measures of the detail in the unoccluded iris."""

from functools import cache
from itertools import pairwise
from math import log, log10
from typing import NamedTuple

import cv2
import numpy as np

from isoquality.imaging.geometry import Box, Circle, Floats, Pixels, shrink
from isoquality.metrics.regions import require_grey
from isoquality.segmentation import Label, Segmentation
from isoquality.segmentation.edges import median
from isoquality.segmentation.rubber_sheet import crowded_rows, grid_along, specks

_RADIUS = 48  # every iris is resampled to this, so that scale does not matter
_NOISE_RADIUS = 100  # a larger iris is first shrunk towards this, for speed
_SIGMAS = (0.85, 1.5, 2.8)  # their differences are a fine band and a coarse one
_MARGIN = np.ones((5, 5), np.uint8)  # keeps clear of edges
_NEIGHBOURS = np.ones((3, 3), np.uint8)
_MIN_PIXELS = 150
_MIN_RADIUS = 4  # pixels
_BLURRED, _SHARP = 0.18, 0.95  # ratios of fine to coarse power that score 0 and 100
_MEAN_TO_RMS = (np.pi / 2) ** 0.5
_SECOND_DIFFERENCE = np.array([1, -2, 1], np.float32)
_ROUNDING_NOISE = 1 / 12  # the variance that whole grey levels always carry

# A rubber sheet, and a band-pass filter for its rows.
_COLUMNS = 256
_OUTWARDS = crowded_rows(16)
_BAND = np.subtract(cv2.getGaussianKernel(13, 1.2), cv2.getGaussianKernel(13, 3.0)).T
_BAND_GAIN = 0.45 * float(np.linalg.norm(_BAND))  # the median response to interpolated unit noise
_ALONG_A_ROW = np.ones((1, 9), np.uint8)


class Detail(NamedTuple):
    focus: float | None = None
    texture: float | None = None
    shading: float | None = None
    noise: float | None = None
    grain: float | None = None  # the same noise, in grey levels
    texture_snr: float | None = None
    texture_coherence: float | None = None
    specks: float | None = None


class _Crop(NamedTuple):
    """The iris's box, shrunk by a whole factor, which keeps the sensor's noise white."""

    pixels: Floats
    usable: Pixels
    noise: float  # variance per pixel
    factor: int
    iris: Circle
    pupil: Circle


def focus(grey: Pixels, segmentation: Segmentation) -> float | None:
    """Measure focus as the ratio of fine to coarse iris texture.

    The ratio does not depend on gain, and the iris is resampled to a fixed radius. Occluded pixels
    are left out, and the power of the sensor's noise is subtracted from both bands.

    Parameters
    ----------
    grey : (H, W) ndarray of uint8
        The image.
    segmentation : Segmentation
        The circles and the mask.

    Returns
    -------
    float or None
        0 to 100; sharp eyes score about 60 or more. None if too little of the iris is seen.

    Examples
    --------
    >>> from isoquality import metrics
    >>> from isoquality.synthetic import Eye, render
    >>> eye = render(Eye(defocus=5))
    >>> metrics.focus(eye.pixels, eye.segmentation) < 45
    True
    """
    return iris_detail(grey, segmentation).focus


def iris_detail(grey: Pixels, segmentation: Segmentation) -> Detail:
    crop = _crop(grey, segmentation)
    if crop is None:
        return Detail()
    scale = _RADIUS / crop.iris.radius
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    patch = cv2.resize(crop.pixels, None, None, scale, scale, method)
    clear = cv2.resize(crop.usable, patch.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    clear = cv2.erode(clear, _MARGIN)
    if cv2.countNonZero(clear) < _MIN_PIXELS:
        return Detail()

    # Dividing by the blurred mask keeps whatever is occluded out of the averages.
    weights = clear.astype(np.float32)
    seen = np.multiply(patch, weights, dtype=np.float32)
    sigmas = _sigmas(scale / crop.factor)
    smooth = [_blur(seen, sigma) / (_blur(weights, sigma) + 1e-6) for sigma in sigmas]
    noise = crop.noise * scale**2
    fine, coarse = (
        max(0, (_MEAN_TO_RMS * cv2.mean(cv2.absdiff(a, b), clear)[0]) ** 2 - noise * gain)
        for (a, b), gain in zip(pairwise(smooth), _noise_gains(), strict=True)
    )
    ratio = max(_BLURRED, fine / max(coarse, 1e-3))
    level, spread = (value.item() for value in cv2.meanStdDev(smooth[-1], mask=clear))
    return Detail(
        min(100.0, 100 * log(ratio / _BLURRED) / log(_SHARP / _BLURRED)),
        100 * (fine + coarse) ** 0.5 / max(1.0, level),
        100 * spread / max(1.0, level),
        100 * crop.noise**0.5 / max(1.0, level),
        crop.noise**0.5,
        *_ring_statistics(crop),
    )


def _crop(grey: Pixels, segmentation: Segmentation) -> _Crop | None:
    require_grey(grey)
    iris = segmentation.iris
    box = iris.box().within(Box.of(grey))
    if min(box.shape) * min(_RADIUS / iris.radius, 1) < 8 or iris.radius < _MIN_RADIUS:
        return None
    factor = max(1, int(iris.radius / _NOISE_RADIUS))
    pixels = shrink(grey[box.slices], factor)
    labels = segmentation.labels(box)[factor // 2 :: factor, factor // 2 :: factor]
    usable = (labels[: pixels.shape[0], : pixels.shape[1]] == Label.IRIS.value).view(np.uint8)

    def inside(circle: Circle) -> Circle:
        x, y = circle.x - box.left + 0.5, circle.y - box.top + 0.5
        return Circle(x / factor - 0.5, y / factor - 0.5, circle.radius / factor)

    noise = noise_power(pixels, usable)
    return _Crop(
        pixels.astype(np.float32), usable, noise, factor, inside(iris), inside(segmentation.pupil)
    )


def _ring_statistics(crop: _Crop) -> tuple[float | None, ...]:
    """The reliability of the changes along the rubber sheet's rows, which comparators encode.

    First their median size against the noise, in decibels. Then the percentage of them whose sign
    the next row repeats: the iris's fibres run outwards, while noise and lashes do not. Last
    the percentage of the sheet that is specks.
    """
    edge = np.full(_COLUMNS, crop.pupil.radius, np.float32)
    x, y = grid_along(crop.pupil, edge, crop.iris, _OUTWARDS)
    sheet = cv2.remap(crop.pixels, x, y, cv2.INTER_LINEAR)
    clear = cv2.erode(cv2.remap(crop.usable, x, y, cv2.INTER_NEAREST), _ALONG_A_ROW) > 0
    changes = np.asarray(cv2.filter2D(sheet, -1, _BAND), np.float32)
    rising, pairs = changes > 0, clear[1:] & clear[:-1]
    if not (count := np.count_nonzero(pairs)):
        return None, None, None
    sizes = abs(changes[clear])
    noise = max(crop.noise, _ROUNDING_NOISE) ** 0.5 * _BAND_GAIN
    agreeing = np.count_nonzero((rising[1:] == rising[:-1]) & pairs)
    specked = np.count_nonzero(specks(np.asarray(sheet, np.float32), clear)) / len(sizes)
    decibels = 20 * log10(max(1.0, median(sizes) / noise))
    return decibels, float(100 * agreeing / count), float(100 * specked)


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


def noise_power(pixels: Pixels, usable: Pixels) -> float:
    """The variance of the sensor's noise (Immerkær's method)."""
    response = cv2.sepFilter2D(pixels, cv2.CV_16S, _SECOND_DIFFERENCE, _SECOND_DIFFERENCE)
    inside = cv2.erode(usable, _NEIGHBOURS)
    return float(_MEAN_TO_RMS * cv2.mean(np.abs(response), inside)[0] / 6) ** 2
