"""Tell whether an eye mirrors a window, a screen or a blind.

Such a reflection may be no stronger than the iris's pattern, so its contrast does not give it
away. Its edges do: they run in two directions at right angles, and on across the pupil, while an
iris's edges turn with the ring.
"""

import cv2
import numpy as np

from isoquality.imaging.geometry import Pixels
from isoquality.segmentation import Label, Segmentation
from isoquality.segmentation.edges import median
from isoquality.segmentation.rubber_sheet import Grid, labels_at, pixels_at

_SIDE = 128  # samples across the iris
_X, _Y = np.meshgrid(*[np.linspace(-1, 1, _SIDE, dtype=np.float32)] * 2)
_RING = np.exp(4j * np.arctan2(_Y, _X))[::2, ::2].ravel()
_GLINT = 50  # grey levels above the pupil
_MARGIN = np.ones((3, 3), np.uint8)
# A large reflection crosses the pupil. If that is plain, straight edges are more likely lashes.
_PLAIN_PUPIL, _MIN_PUPIL, _WEIGHT_IF_PLAIN = 11, 30, 0.5  # grey levels, samples and a factor
_CAP = 0.85  # the quantile at which gradients are capped, so that one lash decides nothing


def straightness(grey: Pixels, segmentation: Segmentation) -> float:
    """The share of edge energy that lies along two fixed axes; mostly under 0.1 in a clear eye."""
    iris = segmentation.iris
    x, y = _X * float(iris.radius) + float(iris.x), _Y * float(iris.radius) + float(iris.y)
    sampled = pixels_at(grey, Grid(x, y), iris.box(), 2 * iris.radius / _SIDE)
    pixels = cv2.GaussianBlur(sampled, (5, 5), 0.8)
    labels, levels = labels_at(segmentation, Grid(x[::2, ::2], y[::2, ::2])), pixels[::2, ::2]
    ring, pupil = labels == Label.IRIS.value, labels == Label.PUPIL.value
    if pupil.any():
        pupil &= levels < median(levels[pupil]) + _GLINT
    on_ring, on_pupil = (cv2.erode(each.view(np.uint8), _MARGIN) for each in (ring, pupil))
    places = np.flatnonzero(np.logical_or(on_ring, on_pupil))
    if len(places) < _SIDE:
        return 0.0
    across, down = (cv2.Scharr(pixels, -1, *axis)[::2, ::2] for axis in ((1, 0), (0, 1)))
    squares = np.square(across.take(places) + 1j * down.take(places))
    energy, rank = abs(squares) + 1e-3, int(_CAP * len(places))
    weights = np.minimum(energy, np.partition(energy, rank)[rank])
    # Four times an angle is the same along both axes.
    axes, turning = np.square(squares / energy) * (weights / weights.sum()), _RING[places]
    # Lids leave part of a ring, whose own edges would not cancel.
    own = np.vdot(turning, axes).real * (weights @ turning) / weights.sum()
    dark = np.sort(levels[on_pupil > 0])
    tail = len(dark) // 7
    plain = len(dark) > _MIN_PUPIL and dark[-1 - tail] - dark[tail] < _PLAIN_PUPIL
    return float(abs(axes.sum() - own)) * (_WEIGHT_IF_PLAIN if plain else 1)
