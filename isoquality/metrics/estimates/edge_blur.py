"""Blur, measured on the pupil's edge, which has high contrast and runs in every direction.

Defocus widens the edge all round. Motion widens it only where it lies across the movement.
"""

from math import atan2, degrees, hypot, pi
from typing import NamedTuple

import cv2
import numpy as np

from isoquality.imaging.geometry import Circle, Floats, Pixels, Reals
from isoquality.segmentation import Label, Segmentation
from isoquality.segmentation.rubber_sheet import Grid, directions, labels_at, pixels_at, pupil_radii

_RAYS, _SECTORS = 96, 24
_SECTOR_MEANS = np.eye(_SECTORS, dtype=np.float32).repeat(_RAYS // _SECTORS, 0) * _SECTORS / _RAYS
_ANGLES = np.arange(_RAYS) * (2 * pi / _RAYS) @ _SECTOR_MEANS
_WAVES = np.array([np.ones(_SECTORS), np.cos(2 * _ANGLES), np.sin(2 * _ANGLES)])
_ACROSS = np.linspace(-1, 1, 21, dtype=np.float32)[:, None]
_REACH = 0.12  # iris radii either side of the edge
_MIN_STEP = 6.0  # grey levels
_MIN_AGREEMENT = 0.55  # net change across the edge over its total variation
_MIN_SECTORS = 8
_MIN_SPREAD = 0.15  # of the sectors' directions; 1 is all round
_MAX_ERROR = 0.25  # of the fitted anisotropy, relative to the mean squared width
_MIN_RATIO = 1.3  # below which the direction of the blur means nothing


class EdgeBlur(NamedTuple):
    """`width` is a Gaussian's σ, and `smear` the length of motion that would give the `ratio`.

    Both are in percent of the iris radius. `angle` is 0 to 180 degrees.
    """

    width: float | None = None
    ratio: float | None = None
    angle: float | None = None
    smear: float | None = None


def edge_blur(grey: Pixels, segmentation: Segmentation) -> EdgeBlur:
    iris, pupil = segmentation.iris, segmentation.pupil
    reach = min(_REACH * iris.radius, 0.7 * pupil.radius, 0.8 * (iris.radius - pupil.radius))
    spacing = 2 * reach / (len(_ACROSS) - 1)
    slopes, design = _clear_sectors(grey, segmentation, reach, spacing)
    count = design.shape[1]
    if count < _MIN_SECTORS:
        return EdgeBlur()
    # A Gaussian edge's height is its steepest slope × σ√(2π).
    sigmas = slopes.sum(axis=0) / slopes.max(axis=0) * spacing / (2 * pi) ** 0.5
    # The upper quartile, so that a smear counts although it leaves half of the edge sharp.
    ordered: list[float] = sorted(sigmas.tolist())
    width = float(100 * ordered[3 * len(ordered) // 4] / iris.radius)

    # Variances add, so σ² = mean + swing × cos 2(θ − angle).
    normal = design @ design.T
    if 4 * cv2.determinant(normal) / count**3 < _MIN_SPREAD:
        return EdgeBlur(width)
    inverse = cv2.invert(normal)[1]
    variances = np.square(sigmas, dtype=np.float64)
    fit = inverse @ (design @ variances)
    residuals = variances - fit @ design
    error = (residuals @ residuals / (count - 3) * (inverse[1, 1] + inverse[2, 2])) ** 0.5
    mean, along, diagonal = fit.tolist()
    if error > _MAX_ERROR * mean:
        return EdgeBlur(width)
    swing = max(0.0, (along**2 + diagonal**2 - error**2)) ** 0.5
    narrowest = max(mean - hypot(along, diagonal), ordered[0] ** 2)
    ratio = float(1 + 2 * swing / narrowest) ** 0.5
    angle = degrees(atan2(diagonal, along)) / 2 % 180
    smear = float(100 * (24 * swing) ** 0.5 / iris.radius)  # a smear of length L adds L² / 12
    return EdgeBlur(width, ratio, angle if ratio >= _MIN_RATIO else None, smear)


def _clear_sectors(
    grey: Pixels, segmentation: Segmentation, reach: float, spacing: float
) -> tuple[Floats, Reals]:
    """The slopes across the edge and `_WAVES`, each with a column for every unhidden sector."""
    pupil, radii = segmentation.pupil, pupil_radii(segmentation, _RAYS)
    cosines, sines = directions(_RAYS)
    distances = radii + float(reach) * _ACROSS
    grid = Grid(float(pupil.x) + distances * cosines, float(pupil.y) + distances * sines)
    around = Circle(pupil.x, pupil.y, float(abs(radii).max()) + reach + 2 * spacing + 1)
    samples = pixels_at(grey, grid, around.box(), spacing)

    labels = labels_at(segmentation, grid)
    hidden = (labels != Label.IRIS.value) & (labels != Label.PUPIL.value)
    slopes = (samples[1:] - samples[:-1]) @ _SECTOR_MEANS
    clear = slopes.sum(axis=0) > np.maximum(_MIN_STEP, _MIN_AGREEMENT * abs(slopes).sum(axis=0))
    clear &= hidden.any(axis=0) @ _SECTOR_MEANS == 0
    return slopes.compress(clear, axis=1), _WAVES.compress(clear, axis=1)
