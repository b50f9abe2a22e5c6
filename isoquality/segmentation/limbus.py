"""Refine a rough limbus against the edge in the full-resolution image."""

import numpy as np

from isoquality.imaging.geometry import Circle, Pixels
from isoquality.imaging.outline import OVAL_WAVES, Outline
from isoquality.segmentation.edges import Visible, find_steps, fit_oval

_REACH = 0.07  # iris radii
_MIN_RAYS = 24
_PRIOR_SD = np.array([0.015, 0.01, 0.02, 0.006, 0.004])  # size, x, y and two of ellipticity


def refine_limbus(
    grey: Pixels, rough: Outline, visible: Visible | None = None, *, masked: bool = False
) -> Outline:
    """The limbus as an oval, fitted to the points that `visible` accepts."""
    circle, oval = rough.circle, rough.oval
    reach = max(2.5, _REACH * circle.radius)
    # In a masked image the paint begins just beyond the limbus, with an edge of its own.
    shift, clear, _ = find_steps(grey, rough, reach, visible, innermost=masked)
    if np.count_nonzero(clear) >= _MIN_RAYS:
        oval = fit_oval(oval, _PRIOR_SD, rough.radii + shift, clear)
    size, right, down = oval[:3].tolist()
    radii = size + OVAL_WAVES[:, 3:] @ oval[3:]
    return Outline(Circle(circle.x + right, circle.y + down, size), radii)
