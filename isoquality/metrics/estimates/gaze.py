"""The direction of gaze relative to the camera, from pupil foreshortening and glint offset.

Foreshortening has no sign, and is slight near frontal. The pupil's offset from the lamps'
reflection has a sign, but depends on where the lamps stand. The estimate is the posterior mean
over a grid of directions, given both.
"""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from isoquality.imaging.geometry import Box, Floats, Pixels, Reals, solve
from isoquality.imaging.outline import oval_waves
from isoquality.metrics.regions import Region
from isoquality.segmentation import Segmentation

_DEGREES = np.arange(-48, 49, 3, dtype=np.float32)
_AZIMUTH, _ELEVATION = (np.radians(axis) for axis in np.meshgrid(_DEGREES, _DEGREES))
# The eye's axis as the image shows it, x + iy.
_AXIS = np.sin(_AZIMUTH) * np.cos(_ELEVATION) - 1j * np.sin(_ELEVATION)
# The pupil's second harmonic, (1 − cos θ) / (1 + cos θ), which is least along the axis.
_OVAL = -(_AXIS**2) / (1 + np.cos(_AZIMUTH) * np.cos(_ELEVATION)) ** 2
_LEVER = 0.7  # iris radii from the pupil to the cornea's centre of curvature: 4.2 mm over 5.9
_OVAL_SPREAD = 0.013  # of frontal pupils, in each component
_LAMP_SPREAD = 0.1  # iris radii by which lamps beside the lens move the reflection
_STRAY_LAMP = 0.01  # the weight left to a gaze that the reflection contradicts
_PRIOR = np.exp(-0.5 * (abs(_AXIS) / 0.3) ** 2)
_GLINT_REACH = 0.75  # iris radii from the pupil's centre
_GLINT_LEVEL = 235
_MAX_GLINT = 0.05  # of the area searched; more is glare
_MIN_EDGE = 0.7  # share of the pupil's edge that must be seen
_MAX_MISFIT = 0.02  # RMS departure from an ellipse, in pupil radii
_MAX_UNCERTAINTY = 11.0  # degrees, one standard deviation


class Gaze(NamedTuple):
    """Degrees: azimuth is positive towards the image's right, elevation upwards."""

    azimuth: float | None = None
    elevation: float | None = None


class PupilOval(NamedTuple):
    """The edge's second harmonic, and its RMS departure from that oval, both in pupil radii."""

    harmonic: complex
    misfit: float


def gaze(grey: Pixels, segmentation: Segmentation, oval: PupilOval | None) -> Gaze:
    if oval is None or oval.misfit > _MAX_MISFIT:
        return Gaze()
    misfit = abs(_OVAL - oval.harmonic) ** 2 / (2 * _OVAL_SPREAD**2)
    weights = _PRIOR * np.exp(misfit.min() - misfit)
    offset = _pupil_from_glint(grey, segmentation)
    if offset is not None:
        weights *= _STRAY_LAMP + np.exp(-0.5 * (abs(_LEVER * _AXIS - offset) / _LAMP_SPREAD) ** 2)
    weights /= weights.sum()

    def posterior_mean(shares: Floats) -> float | None:
        mean = float(shares @ _DEGREES)
        return mean if shares @ (_DEGREES - mean) ** 2 <= _MAX_UNCERTAINTY**2 else None

    return Gaze(posterior_mean(weights.sum(axis=0)), posterior_mean(weights.sum(axis=1)))


def pupil_oval(segmentation: Segmentation) -> PupilOval | None:
    """None if too much of the edge is hidden."""
    edge = segmentation.pupil_edge
    if edge is None:
        return None
    seen = np.isfinite(edge)
    if np.count_nonzero(seen) < max(16, _MIN_EDGE * len(edge)):
        return None
    design = _oval_waves(len(edge)).compress(seen, axis=1)
    radii = edge[seen].astype(np.float64) / segmentation.pupil.radius
    fit = solve(design @ design.T, design @ radii)
    residuals = radii - fit @ design
    return PupilOval(complex(fit[3], fit[4]), float(residuals @ residuals / len(radii)) ** 0.5)


@lru_cache(maxsize=8)
def _oval_waves(count: int) -> Reals:
    return oval_waves(np.exp(2j * np.pi * np.arange(count) / count)).T.copy()


def _pupil_from_glint(grey: Pixels, segmentation: Segmentation) -> complex | None:
    iris, pupil = segmentation.iris, segmentation.pupil
    scale = _GLINT_REACH * iris.radius / pupil.radius
    box = pupil.box(scale).within(Box.of(grey))
    bright = (grey[box.slices] >= _GLINT_LEVEL) & pupil.disc(box, scale)
    if not 0 < np.count_nonzero(bright) <= _MAX_GLINT * bright.size:
        return None
    return pupil_from(bright, box, segmentation)


def pupil_from(glints: Region, box: Box, segmentation: Segmentation) -> complex:
    """From the middle of the glints in a box to the pupil's centre, in iris radii."""
    iris, pupil = segmentation.iris, segmentation.pupil
    moments = cv2.moments(glints.view(np.uint8))
    x, y = (moments[name] / moments["m00"] for name in ("m10", "m01"))
    return complex(pupil.x - box.left - x, pupil.y - box.top - y) / iris.radius
