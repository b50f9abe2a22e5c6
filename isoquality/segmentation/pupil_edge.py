"""The pupil's true edge, to a fraction of a pixel, from a rough outline."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from isoquality.geometry import Circle, Floats, Pixels, fit_circle
from isoquality.outline import ANGLES, RAYS, Outline

Visible = Callable[[NDArray[np.complexfloating]], NDArray[np.bool_]]

_OFFSETS = np.linspace(-1, 1, 17, dtype=np.float32)
_BETWEEN = (_OFFSETS[1:] + _OFFSETS[:-1]) / 2
_PRIOR = np.exp(-0.8 * _BETWEEN**2)  # of two edges, the one nearer the rough outline
_LEAST_AGREEMENT = 0.5  # net change along a ray over its total variation; noise gives near 0
_LEAST_STEP = 4.0  # grey levels
_FREE_FIT_SHARE = 0.6  # of the edge; a shorter arc cannot fix a circle by itself


class TracedPupil(NamedTuple):
    outline: Outline  # complete: the rough outline stands in where the edge was not seen
    seen: NDArray[np.bool_]  # for each angle

    @property
    def edge(self) -> NDArray[np.floating]:
        """As `Segmentation.pupil_edge` wants it."""
        return np.where(self.seen, self.outline.radii, np.nan)


def trace_pupil(
    grey: Pixels, rough: Outline, reach: float, visible: Visible | None = None
) -> TracedPupil:
    """Find the edge within `reach` pixels of `rough`, whether the pupil is dark or bright.

    `visible` says which points (x + iy) nothing hides. Use `Outline.of_circle` for a circle.
    """
    points = rough.points
    height, width = grey.shape
    seen = (points.real > 1) & (points.real < width - 2)
    seen &= (points.imag > 1) & (points.imag < height - 2)
    if visible is not None:
        seen &= visible(points)
    if not seen.any():
        return TracedPupil(rough, seen)

    slope = np.diff(_profiles(grey, rough, reach), axis=1)
    typical = _median(slope.sum(axis=1)[seen])
    slope *= np.float32(np.sign(typical))
    step = slope.sum(axis=1)
    # A glint or a lash on the edge shows as a step unlike the others, or as a rise and a fall.
    clear = seen & (step > 0.35 * abs(typical)) & (step < 2.5 * abs(typical))
    clear &= step > _LEAST_AGREEMENT * np.abs(slope).sum(axis=1)
    if abs(typical) < _LEAST_STEP or clear.sum() < 0.3 * seen.sum():
        return TracedPupil(rough, np.zeros_like(seen))

    slope = np.maximum(slope, 0) * _PRIOR
    weights = np.maximum(slope - 0.4 * slope.max(axis=1, keepdims=True), 0) + np.float32(1e-9)
    shift = reach * (weights @ _BETWEEN) / weights.sum(axis=1)
    shift = np.interp(ANGLES, ANGLES[clear], shift[clear], period=2 * np.pi)
    traced = rough.centre + (rough.radii + shift) * RAYS
    fitted = traced[clear] if clear.mean() >= _FREE_FIT_SHARE else traced
    circle = fit_circle(fitted.real, fitted.imag)
    around = Outline.through(traced, complex(circle.x, circle.y))
    return TracedPupil(Outline(circle, around.radii), clear)


def _median(values: Floats) -> float:
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def _profiles(grey: Pixels, rough: Outline, reach: float) -> Floats:
    """Brightness across the edge: a row for each angle."""
    circle = rough.circle
    box = Circle(circle.x, circle.y, float(rough.radii.max()) + reach + 2).box()
    left, top = max(box.left, 0), max(box.top, 0)
    patch = grey[top : box.bottom, left : box.right].astype(np.float32)
    if reach > 6:  # samples lie further apart than pixels
        patch = np.asarray(cv2.blur(patch, (int(reach / 8) * 2 + 1,) * 2))
    radii = rough.radii.astype(np.float32)[:, None] + np.float32(reach) * _OFFSETS
    rays = RAYS.astype(np.complex64)[:, None]
    x, y = radii * rays.real + (circle.x - left), radii * rays.imag + (circle.y - top)
    rows = cv2.remap(
        patch,
        np.asarray(x, np.float32),
        np.asarray(y, np.float32),
        cv2.INTER_LINEAR,
        borderMode=cv2.BORDER_REPLICATE,
    )
    # Neighbouring rays share their noise away; the first and the last are neighbours too.
    wrapped = np.concatenate([rows[-2:], rows, rows[:2]])
    return np.asarray(cv2.GaussianBlur(wrapped, (3, 5), 0.6, sigmaY=1.2)[2:-2])
