"""Find an edge along each ray of a rough outline, and the oval that it belongs to."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from isoquality.imaging.geometry import Box, Circle, Floats, Pixels, solve
from isoquality.imaging.outline import OVAL_WAVES, RAY_COS, RAY_SIN, RAYS, Outline

Visible = Callable[[NDArray[np.complexfloating]], NDArray[np.bool_]]

_OFFSETS = np.linspace(-1, 1, 17, dtype=np.float32)[:, None]
_MIDPOINTS = (_OFFSETS[1:, 0] + _OFFSETS[:-1, 0]) / 2
_PROBES = np.array([[-0.6], [0], [0.6]])  # offsets on each ray that must be visible
# Noise is smoothed across neighbouring rays too, so two are repeated at each end.
_WRAPPED = np.arange(-2, len(RAYS) + 2) % len(RAYS)
_COS, _SIN = RAY_COS[_WRAPPED], RAY_SIN[_WRAPPED]
_SMOOTHING = cv2.getGaussianKernel(5, 1.2, cv2.CV_32F), cv2.getGaussianKernel(3, 0.7, cv2.CV_32F)
_CREST = 0.4  # of the steepest slope; the edge is the centroid of what exceeds it
_MIN_MONOTONICITY = 0.5  # net change along a ray over its total variation; noise gives near 0
_MIN_STEP = 3.0  # grey levels
_CORRELATED_RAYS = 3  # neighbouring rays have correlated errors; this many count as one
_MIN_SCATTER = 0.001  # radii
_IDENTITY = np.eye(OVAL_WAVES.shape[1])


class Steps(NamedTuple):
    """The grey-level step found on each ray."""

    shift: Floats  # pixels outwards from the rough outline
    clear: NDArray[np.bool_]  # whether the step is there, and like those of the other rays
    seen: NDArray[np.bool_]  # whether nothing hides the ray


def find_steps(
    grey: Pixels, rough: Outline, reach: float, visible: Visible | None, innermost: bool = False
) -> Steps:
    """Find the step within `reach` pixels of `rough`; with `innermost`, the first of several."""
    circle, (height, width) = rough.circle, grey.shape
    box = Circle(circle.x, circle.y, float(rough.radii.max()) + reach + 2).box()
    in_frame = box.within(Box.of(grey))
    points = rough.centre + (rough.radii + reach * _PROBES) * RAYS
    shown = visible(points.ravel()) if visible else np.ones(points.size, np.bool_)
    seen = np.logical_and.reduce(shown.reshape(points.shape))
    if in_frame != box:
        seen &= abs(points[1].real - (width - 1) / 2) < width / 2 - reach
        seen &= abs(points[1].imag - (height - 1) / 2) < height / 2 - reach
    if not np.count_nonzero(seen):
        return Steps(np.zeros(len(seen), np.float32), seen, seen)

    profiles = _profiles(grey, in_frame, rough, reach)
    slope = profiles[1:] - profiles[:-1]
    step = profiles[-1] - profiles[0]
    typical = median(step[seen])
    if typical < 0:
        slope, step, typical = -slope, -step, -typical
    # A glint or a lash on the edge shows as a step unlike the others, or as a rise and a fall.
    clear = seen & (step > 0.3 * typical) & (step < 3 * typical) & (typical >= _MIN_STEP)
    clear &= step > _MIN_MONOTONICITY * np.abs(slope).sum(axis=0)
    weights = slope - _CREST * slope.max(axis=0)
    if innermost:
        past = np.logical_or.accumulate(weights > 0) & (weights <= 0)
        weights[np.logical_or.accumulate(past)] = 0
    weights = np.maximum(weights, 1e-9)
    return Steps(np.float32(reach) * (_MIDPOINTS @ weights) / weights.sum(axis=0), clear, seen)


def fit_oval(
    expected: NDArray[np.floating],
    prior_sd: NDArray[np.floating],
    radii: NDArray[np.floating],
    clear: NDArray[np.bool_],
) -> NDArray[np.floating]:
    """Coefficients of `OVAL_WAVES`, fitted robustly to the `radii` found on `clear` rays.

    The prior has mean `expected` and standard deviation `prior_sd`, in radii. A sharp edge
    outweighs the prior; a ragged or short one hardly moves it.
    """
    radius, waves = expected[0], OVAL_WAVES.T.compress(clear, axis=1)
    deviation = (radii[clear] - expected @ waves) / radius
    precision = _IDENTITY * (_CORRELATED_RAYS / 4 / prior_sd**2)
    residuals = deviation
    for _ in range(3):  # each pass gives stray points less weight
        squares = residuals * residuals
        scatter = max(1.48 * median(squares) ** 0.5, _MIN_SCATTER)
        weighted = waves / (squares + 4 * scatter**2)  # a quarter of each inverse variance
        change = solve(weighted @ waves.T + precision, weighted @ deviation)
        residuals = deviation - change @ waves
    return np.asarray(expected + change * radius)


def median(values: NDArray[np.floating]) -> float:
    """The upper median; numpy's own is slow on short arrays."""
    ordered, middle = values.copy(), len(values) // 2
    ordered.partition(middle)
    return float(ordered[middle])


def _profiles(grey: Pixels, box: Box, rough: Outline, reach: float) -> Floats:
    """Brightness across the edge, which lies within `box`: a column for each angle."""
    patch = grey[box.slices]
    if reach > 16:  # samples lie more than two pixels apart
        patch = np.asarray(cv2.blur(patch, (int(reach / 16) * 2 + 1,) * 2))
    radii = rough.radii.astype(np.float32)[_WRAPPED] + float(reach) * _OFFSETS
    x = radii * _COS + float(rough.circle.x - box.left)
    y = radii * _SIN + float(rough.circle.y - box.top)
    samples = cv2.remap(patch, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    return np.ascontiguousarray(cv2.sepFilter2D(samples, cv2.CV_32F, *_SMOOTHING)[:, 2:-2])
