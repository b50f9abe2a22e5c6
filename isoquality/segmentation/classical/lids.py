"""The eyelids, as polynomials across the whole eye opening (Krupička 2017, 4.2.3).

Both lids are found by one routine, which sees the lower one upside down.
"""

from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.polynomial.polynomial import polyfit, polyval
from numpy.typing import NDArray

from isoquality.imaging.geometry import Box, Circle, Floats, Reals
from isoquality.segmentation.classical.operator import gradients
from isoquality.segmentation.classical.patch import (
    Flags,
    Patch,
    log_of,
    offsets,
    sample,
    smoothed,
)

UPPER, LOWER = -1, 1  # which way each lid lies from the iris, in y
SPAN = 1.5  # iris radii each side of the centre over which a lid is searched for
TILTS = np.linspace(-0.36, 0.36, 13)
CURVATURES = {UPPER: np.linspace(0.08, 0.33, 8), LOWER: np.linspace(0.02, 0.23, 8)}
MIN_HEIGHTS, MAX_HEIGHT = {UPPER: 0.0, LOWER: 0.25}, 1.4
_STEP, _ALONG = 0.02, np.linspace(-SPAN, SPAN, 49)
RAYS = 41
LIMBUS_WEIGHT = 6  # weight of a visible limbus pixel as evidence against a lid there
FAINT_LIMBUS = 0.3  # a limbus fainter than this is evidence for a lid
# Pixels from the skin down to the upper lid's margin. A dark iris and dark lashes show no edge.
LASH_LINE_IN_COLOUR, LASH_LINE_IN_GREY = 6, 2


@dataclass(frozen=True)
class Lids:
    """The coefficients of each lid's y in terms of x, both in iris radii from its centre."""

    upper: NDArray[np.floating]
    lower: NDArray[np.floating]
    evidence: float  # mean edge strength along the fainter lid

    def opening(self, x: NDArray[np.floating], y: NDArray[np.floating], margin: float = 0) -> Flags:
        """Which points lie between the lids, and over `margin` from both."""
        top, bottom = polyval(x, self.upper) + margin, polyval(x, self.lower) - margin
        return np.asarray((y > top.astype(y.dtype)) & (y < bottom.astype(y.dtype)))


def find_lids(patch: Patch, iris: Circle, pupil: Circle, *, by_rays: bool) -> Lids:
    """Fit both lids in a patch without reflections: cubics with `by_rays`, otherwise parabolas."""
    box = Box.of(patch.red)
    x, y = offsets(iris, box)
    distance = np.sqrt(x * x + y * y) + np.float32(1e-6)
    from_pupil = np.sqrt(pupil.squared_distances(box)) - pupil.radius
    across, down = gradients(patch.luma, 1.3)

    on_limbus = np.abs(distance - 1) * iris.radius < 2
    size = np.hypot(across[on_limbus], down[on_limbus]) + np.float32(1e-6)
    cosine = np.maximum((across * x + down * y)[on_limbus], 0) / (size * distance[on_limbus])
    open_eye = np.zeros_like(distance)
    open_eye[on_limbus] = LIMBUS_WEIGHT * (cosine**5 * _capped(size, 0.008) - FAINT_LIMBUS)
    if by_rays:
        open_eye -= _lower_lid_by_statistics(patch, (distance < 0.92) & (from_pupil > 2) & (y > 0))

    lids, evidence, brightening = [], [], _capped(down, 0.05)
    reddening = None
    if patch.in_colour:
        redness = smoothed(log_of(patch.red) - log_of(patch.pixels[..., 1]), 1.5)
        reddening = _capped(np.gradient(redness, axis=0), 0.01)
    for side in (UPPER, LOWER):
        edges = _lid_edges(side * brightening, reddening, side, distance < 1)
        edges[np.abs(from_pupil) < 3] = 0
        # All that lies between the centre and a lid should look like an open eye.
        passed = np.cumsum((open_eye * (side * y > 0))[::side], axis=0)[::side] / iris.radius
        lid = _best_parabola(edges + passed, iris, side)
        lids.append(_fit_to_rays(edges, iris, lid, side) if by_rays else lid)
        evidence.append(_mean_along(edges, iris, lid))
    return Lids(lids[0], lids[1], min(evidence))


def _capped(gradient: Floats, half: float) -> Floats:
    return np.asarray(gradient / (np.abs(gradient) + half), np.float32)


def _lid_edges(brightening: Floats, reddening: Floats | None, side: int, on_iris: Flags) -> Floats:
    """How much each pixel looks like this lid's margin, given the gradient towards the lid."""
    # The sclera borders on darker lashes and shadow; the iris on those or on brighter skin.
    if side == UPPER:
        lash_line = LASH_LINE_IN_GREY if reddening is None else LASH_LINE_IN_COLOUR
        over_iris = np.maximum(-brightening, 1.3 * np.roll(brightening, lash_line, axis=0))
        over_sclera = -brightening
    else:
        over_iris = np.maximum(brightening, -0.5 * brightening)
        over_sclera = np.abs(brightening)
    if reddening is not None:
        over_sclera = 0.7 * over_sclera + 0.3 * side * reddening
    return np.where(on_iris, over_iris, over_sclera)


def _lower_lid_by_statistics(patch: Patch, lower_half: Flags) -> Flags:
    """Where the iris's lower half varies by over a quarter of its mean, the bright part is lid."""
    if not lower_half.any():
        return lower_half
    mean, deviation = patch.red[lower_half].mean(), patch.red[lower_half].std()
    return np.asarray(lower_half & (deviation > mean / 4) & (patch.red > mean + deviation / 2))


def _best_parabola(evidence: Floats, iris: Circle, side: int) -> NDArray[np.floating]:
    shapes, bends, depths = _parabolas(side)
    columns, rows = np.meshgrid(_ALONG, side * depths, indexing="ij")
    sampled = sample(evidence, iris.x + iris.radius * columns, iris.y + iris.radius * rows)
    # A parabola's points at all heights are a run of each sampled column.
    runs = sliding_window_view(sampled, round((MAX_HEIGHT - MIN_HEIGHTS[side]) / _STEP), axis=1)
    scores = runs[np.arange(len(_ALONG))[:, None], bends].mean(axis=0) - 0.3 * shapes[:, :1] ** 2
    shape, height = np.unravel_index(scores.argmax(), scores.shape)
    return np.array([side * (MIN_HEIGHTS[side] + height * _STEP), *shapes[shape]])


@cache
def _parabolas(side: int) -> tuple[Reals, NDArray[np.intp], Reals]:
    """Each tilt and curvature; its points at the least height, as indices; and what they index."""
    shapes = np.array(list(product(TILTS, -side * CURVATURES[side])))
    bends = np.rint(side * np.stack([_ALONG, _ALONG**2], axis=1) @ shapes.T / _STEP).astype(np.intp)
    depths = MIN_HEIGHTS[side] + _STEP * np.arange(
        bends.min(), bends.max() + round((MAX_HEIGHT - MIN_HEIGHTS[side]) / _STEP)
    )
    return shapes, bends - bends.min(), depths


def _mean_along(values: Floats, iris: Circle, parabola: Reals) -> float:
    x, y = _ALONG[None], polyval(_ALONG[None], parabola)
    return float(sample(values, iris.x + iris.radius * x, iris.y + iris.radius * y).mean())


def _fit_to_rays(
    edges: Floats, iris: Circle, parabola: NDArray[np.floating], side: int
) -> NDArray[np.floating]:
    """A cubic through the strongest edge of each ray near the parabola, weak ones left out."""
    x = np.linspace(-SPAN, SPAN, RAYS)
    y = polyval(x, parabola)
    # The rays fan out from a point beyond the other lid, so that none runs along this one.
    across, down = x, y + 2 * side
    steps = np.linspace(-0.1, 0.1, 21) / np.hypot(across, down)[:, None]
    ray_x, ray_y = x[:, None] + across[:, None] * steps, y[:, None] + down[:, None] * steps
    found = sample(edges, iris.x + iris.radius * ray_x, iris.y + iris.radius * ray_y)
    peaks = np.arange(RAYS), (found - 10 * (ray_y - y[:, None]) ** 2).argmax(axis=1)
    strong = found[peaks] > 0.5 * found[peaks].max()
    # The parabola's own points, lightly weighted, hold the ends where no ray finds an edge.
    weights = np.concatenate([strong, np.full(RAYS, 0.4)])
    return np.asarray(polyfit([*ray_x[peaks], *x], [*ray_y[peaks], *y], 3, w=weights))
