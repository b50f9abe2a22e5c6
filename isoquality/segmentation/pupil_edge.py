"""The pupil's true edge, to a fraction of a pixel, from a rough outline."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isoquality.geometry import Pixels, fit_circle
from isoquality.outline import ANGLES, RAYS, Outline
from isoquality.segmentation.edges import Visible, find_steps

_AGREEMENT = 0.5
_LEAST_CLEAR_SHARE = 0.3  # of the rays in view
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
    shift, clear, seen = find_steps(grey, rough, reach, visible, _AGREEMENT)
    if clear.sum() <= _LEAST_CLEAR_SHARE * seen.sum():
        return TracedPupil(rough, np.zeros_like(seen))
    bridged = np.interp(ANGLES, ANGLES[clear], shift[clear], period=2 * np.pi)
    traced = rough.centre + (rough.radii + bridged) * RAYS
    fitted = traced[clear] if clear.mean() >= _FREE_FIT_SHARE else traced
    circle = fit_circle(fitted.real, fitted.imag)
    around = Outline.through(traced, complex(circle.x, circle.y))
    return TracedPupil(Outline(circle, around.radii), clear)
