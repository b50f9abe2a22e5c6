"""Estimate how far an eye is turned from upright, from the lids, lashes and corners around it."""

from math import atan2, degrees

import cv2
import numpy as np

from isoquality.errors import ModelError
from isoquality.imaging.geometry import Box, Circle, Floats, Pixels, shrink
from isoquality.models import Models
from isoquality.segmentation.neural.inputs import level_for, standardise

MODEL = "eye-roll"
RINGS, RAYS = 32, 128  # the polar view's rows and columns; the network scores one angle per ray
REACH = 3.0  # iris radii to the outermost ring
MAX_ERROR = 15  # degrees; docs/metrics.md gives the share of estimates within it
ANGLES = (np.arange(RAYS) * 360 / RAYS + 180) % 360 - 180  # of each score, degrees clockwise

_SAMPLED_RADIUS = 16.0  # pixels; larger irises are reduced to about this before sampling
_RADII = np.linspace(0.4**0.5, REACH**0.5, RINGS) ** 2  # closer together near the lids
_DIRECTIONS = np.exp(1j * np.radians(ANGLES))
_COS_SIN = np.array([_DIRECTIONS.real, _DIRECTIONS.imag], np.float32)
_X = np.outer(_RADII, _DIRECTIONS.real).astype(np.float32)
_Y = np.outer(_RADII, _DIRECTIONS.imag).astype(np.float32)

_PEAK_HALF_WIDTH = 20  # degrees
_NEAR = (
    np.cos(np.radians(ANGLES[:, None] - ANGLES)) > np.cos(np.radians(_PEAK_HALF_WIDTH))
).astype(np.float32)
_OPPOSITE = np.roll(np.arange(RAYS), RAYS // 2)
_UPPER_HALF = (abs(ANGLES) <= 90).astype(np.float32)
_MIN_AXIS = 0.8  # probability of a peak and its opposite together
# Bounds on the upright peak's share of that. Calling an eye inverted rejects it, so needs more.
_MAX_INVERTED, _MIN_UPRIGHT = 0.15, 0.7
_LEVEL = 25  # degrees


def polar_view(grey: Pixels, iris: Circle) -> Pixels:
    """Rings around the iris, black outside the image. Turning the eye shifts the columns."""
    box = iris.box(REACH + 0.2).within(Box.of(grey))
    level = level_for(iris.radius / _SAMPLED_RADIUS)
    factor = 2**level
    if min(box.shape) < factor:
        return np.zeros((RINGS, RAYS), np.uint8)
    x, y = (iris.x - box.left + 0.5) / factor - 0.5, (iris.y - box.top + 0.5) / factor - 0.5
    radius = float(iris.radius / factor)
    reduced = grey[box.slices]
    for _ in range(level):  # OpenCV halves much faster than it reduces by other factors
        reduced = shrink(reduced, 2)
    columns, rows = _X * radius + float(x), _Y * radius + float(y)
    return np.asarray(cv2.remap(reduced, columns, rows, cv2.INTER_LINEAR))


class RollEstimator:
    """Estimates the roll of a segmented eye. Safe to share between threads."""

    def __init__(self, models: Models) -> None:
        self._network = models.network(MODEL)
        try:
            self(np.zeros((RAYS, RAYS), np.uint8), Circle(0, 0, _SAMPLED_RADIUS))
        except Exception as error:  # onnxruntime's errors share no base class
            raise ModelError(f"{MODEL}.onnx: not a roll network: {error}") from error

    def __call__(self, grey: Pixels, iris: Circle) -> float | None:
        """Degrees clockwise from upright, −180 to 180; None if unsure."""
        (logits,) = self._network(standardise(polar_view(grey, iris)))
        return most_likely_roll(logits[0])


def most_likely_roll(logits: Floats) -> float | None:
    """The mean of the strongest peak among the angles' probabilities; None without a clear one.

    The line through the eye's corners is easier to see than which of its sides is up.
    """
    probability = np.exp(logits - logits.max())
    probability /= probability.sum()
    peaks = _NEAR @ probability
    axes = peaks + peaks[_OPPOSITE]
    nearer = int((axes * _UPPER_HALF).argmax())  # the axis's end nearer upright
    if axes[nearer] < _MIN_AXIS:
        return None
    share = peaks[nearer] / axes[nearer]
    # A slanting eye is turned, whichever side is up. A level one may be upright or inverted.
    if abs(ANGLES[nearer]) < _LEVEL and _MAX_INVERTED < share < _MIN_UPRIGHT:
        return None
    best = nearer if share > _MAX_INVERTED else _OPPOSITE[nearer]
    x, y = (_COS_SIN @ (_NEAR[best] * probability)).tolist()
    return degrees(atan2(y, x))


def roll_difference(one: float, other: float) -> float:
    """`one` − `other` the short way round, −180 to 180 degrees."""
    return (one - other + 180) % 360 - 180
