"""The grey levels in and around circles, by which an iris differs from other round things."""

from math import log
from typing import NamedTuple

import numpy as np

from isoquality.imaging.geometry import Circle, Floats
from isoquality.imaging.view import Points
from isoquality.segmentation.classical.patch import Patch, log_of, sample

_SIDE = np.radians(np.linspace(-17, 33, 8))  # seldom behind a lid
# Left, right, below and above.
_RAYS = np.exp(1j * np.array([np.pi - _SIDE, _SIDE, *np.linspace((1, -1), (2.14, -2.14), 8).T]))
_STEPS = np.linspace(0, 1, 4)


LEFT, RIGHT, BELOW, ABOVE = range(4)
RED, GREEN, BLUE = range(3)
# Usual radii, over a picture's length. The smaller holds down to `FULL_RADIUS` in a wide view.
USUAL_SIZES, SMALLEST_USUAL, FULL_RADIUS = (0.12, 0.15), 0.05, 48


class Surroundings(NamedTuple):
    """Median log levels, as circles × (left, right, below, above) × channels."""

    pupil: Floats
    ring: Floats
    outside: Floats
    beyond: Floats
    unevenness: Floats  # of the ring's two sides in the last channel; one value for each circle

    def pupil_contrast(self) -> Floats:
        """How much darker the pupil is than the iris to its left and to its right (4.2.2)."""
        pupil = np.sort(self.pupil[..., RED])[:, 1:3].sum(axis=1) / 2
        return np.asarray(np.maximum(self.ring[:, :BELOW, RED].min(axis=1) - pupil, 0))

    def grey_likeness(self) -> Floats:
        """Up to 0.15 if the ring is even, and darker than what lies on both sides of it."""
        contrasts = (self.outside - self.ring)[:, :BELOW, 0]
        both = 0.04 * np.minimum(contrasts.sum(axis=1), 2)
        return np.asarray(
            both + 0.7 * contrasts.min(axis=1).clip(-0.2, 0.1) - 0.2 * self.unevenness
        )

    def colour_likeness(self) -> Floats:
        """Up to about 0.4 for a dark disc with sclera on one side, and skin above and below.

        It asks for no pupil, which a dark iris hides, and for no second side, which gaze hides.
        """
        contrasts = (self.outside - self.ring)[:, :BELOW, BLUE]
        sclera = self.outside[np.arange(len(contrasts)), contrasts.argmax(axis=1)]
        cheek, brow = self.beyond[:, BELOW], self.beyond[:, ABOVE]
        redness = [part[:, RED] - part[:, GREEN] for part in (sclera, cheek, brow)]
        return np.asarray(
            0.42 * (redness[1] - redness[0]).clip(-0.2, 0.3)  # the sclera is less red than skin
            + 0.11 * (sclera[:, BLUE] - 4.5)  # and bright
            + 0.18 * (cheek[:, RED] - self.ring[:, :ABOVE, RED].sum(axis=1) / 3).clip(-0.3, 0.8)
            + 0.5 * np.minimum(*redness[1:]).clip(-0.1, 0.06)  # no skin is green,
            - 0.13 * np.minimum(abs(cheek - brow)[:, RED], 1)  # and both lids are alike
        )


def surroundings(patch: Patch, irises: list[Circle], pupils: list[Circle]) -> Surroundings:
    """The circles are in the patch's coordinates."""
    (centre, radius), (inner_centre, inner_radius) = _rays_of(irises), _rays_of(pupils)
    edge, rim = inner_centre + 1.15 * inner_radius, centre + 0.9 * radius
    starts = np.array(
        [inner_centre + 0.3 * inner_radius, edge, centre + 1.08 * radius, centre + 1.4 * radius]
    )
    ends = np.array(
        [inner_centre + 0.9 * inner_radius, rim, centre + 1.3 * radius, centre + 1.7 * radius]
    )
    points = (starts[..., None] + (ends - starts)[..., None] * _STEPS).reshape(-1, 32)
    levels = log_of(sample(patch.pixels, points.real, points.imag))
    levels = np.sort(levels.reshape(4, len(irises), 4, 32, -1), axis=3)
    sides = np.sort(levels[1, :, :2, :, -1].reshape(len(irises), -1))
    pupil, ring, outside, beyond = levels[:, :, :, 16]
    return Surroundings(pupil, ring, outside, beyond, sides[:, -10] - sides[:, 9])


def _rays_of(circles: list[Circle]) -> tuple[Points, Points]:
    centres = np.array([complex(circle.x, circle.y) for circle in circles])
    return centres[:, None, None], np.multiply.outer([circle.radius for circle in circles], _RAYS)


def size_prior(radius: float, length: int) -> float:
    """The cost of an unusual radius in a colour picture of this `length`, both in pixels.

    Small circles arise by chance; eye sockets and spectacles make large ones.
    """
    least = min(USUAL_SIZES[0] * length, max(FULL_RADIUS, SMALLEST_USUAL * length))
    return -0.25 * log(max(1, least / radius, radius / (USUAL_SIZES[1] * length)))
