"""Move a rough limbus onto the image's own edge, as far as that edge can be trusted."""

import numpy as np

from isoquality.geometry import Circle, Pixels
from isoquality.outline import OVAL_WAVES, Outline
from isoquality.segmentation.edges import Visible, find_steps, median

_REACH = 0.07  # iris radii
_AGREEMENT = 0.5
_LEAST_RAYS = 24
# Errors of the rough outline, in radii: size, x, y and the two ways of being oval.
_ROUGHNESS = np.array([0.008, 0.006, 0.012, 0.006, 0.004])
_RAYS_ALIKE = 4  # neighbouring rays err together, so this many count as one
_LEAST_SCATTER = 0.001  # radii


def refine_limbus(grey: Pixels, rough: Outline, visible: Visible | None = None) -> Outline:
    """The likeliest oval, given the rough outline and the edge points that are in view."""
    circle = rough.circle
    shift, clear, _ = find_steps(grey, rough, max(2.5, _REACH * circle.radius), visible, _AGREEMENT)
    if clear.sum() < _LEAST_RAYS:
        return rough
    waves, edge = OVAL_WAVES[clear], (rough.radii + shift)[clear] / circle.radius
    believed = OVAL_WAVES.T @ rough.radii / circle.radius / np.square(OVAL_WAVES).sum(axis=0)
    surprise, change = edge - waves @ believed, np.zeros(len(believed))
    for _ in range(3):  # each pass gives stray points less weight
        residuals = np.abs(surprise - waves @ change)
        scatter = max(1.48 * median(residuals), _LEAST_SCATTER)
        weighted = waves.T / (_RAYS_ALIKE * (scatter**2 + (residuals / 2) ** 2))
        change = np.linalg.solve(weighted @ waves + np.diag(_ROUGHNESS**-2), weighted @ surprise)
    size, right, down, *oval = ((believed + change) * circle.radius).tolist()
    radii = size + OVAL_WAVES[:, 3:] @ oval
    return Outline(Circle(circle.x + right, circle.y + down, size), radii)
