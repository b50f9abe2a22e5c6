"""The pupil's true edge, to a fraction of a pixel, from a rough outline."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from isoquality.imaging.geometry import Pixels, fit_circle
from isoquality.imaging.outline import ANGLES, OVAL_WAVES, RAYS, Outline, around
from isoquality.segmentation.edges import Visible, find_steps, fit_oval

_MIN_CLEAR_SHARE = 0.3  # of the rays in view
_PRIOR_SD = np.array([0.05, 0.05, 0.08, 0.006, 0.006])  # size, x, y and two of ellipticity
_ROUND = np.array([1.0, 1, 1, 0, 0])  # keeps the terms of a circle


class TracedPupil(NamedTuple):
    outline: Outline  # complete: an oval fills in where the edge was not seen
    seen: NDArray[np.bool_]  # for each angle

    @property
    def edge(self) -> NDArray[np.floating]:
        """The radii for `Segmentation.pupil_edge`: NaN where the edge was not seen."""
        return np.where(self.seen, self.outline.radii, np.nan)


def trace_pupil(
    grey: Pixels, rough: Outline, reach: float, visible: Visible | None = None
) -> TracedPupil:
    """Find the edge within `reach` pixels of `rough`, whether the pupil is dark or bright.

    `visible` tells which points (x + iy) are unoccluded. Use `Outline.of_circle` for a circle.
    """
    shift, clear, seen = find_steps(grey, rough, reach, visible)
    if np.count_nonzero(clear) <= _MIN_CLEAR_SHARE * np.count_nonzero(seen):
        clear, radii = np.zeros_like(seen), OVAL_WAVES @ rough.oval
    else:
        # Where it is hidden, a pupil is taken to be as round as its visible part allows.
        found = rough.radii + shift
        radii = OVAL_WAVES @ fit_oval(rough.oval * _ROUND, _PRIOR_SD, found, clear)
        radii += around(ANGLES[clear], (found - radii)[clear])
    traced = rough.centre + radii * RAYS
    circle = fit_circle(traced.real, traced.imag)
    centred = Outline.through(traced, complex(circle.x, circle.y))
    return TracedPupil(Outline(circle, centred.radii), clear)
