"""A closed boundary that is nearly a circle, as its radius at equal angles."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from isoquality.imaging.geometry import Box, Circle, Floats, Pixels

ANGLES = np.arange(256) * (2 * np.pi / 256)  # from +x towards +y
RAYS = np.exp(1j * ANGLES)
RAY_COS, RAY_SIN = (part.astype(np.float32) for part in (RAYS.real, RAYS.imag))


def oval_waves(rays: NDArray[np.complexfloating]) -> NDArray[np.floating]:
    """Fourier basis of an oval along unit rays: size, x, y and two terms of ellipticity."""
    return np.stack([abs(rays), rays.real, rays.imag, (rays**2).real, (rays**2).imag], axis=1)


OVAL_WAVES = oval_waves(RAYS)
_OVAL_FIT = OVAL_WAVES * (1, 2, 2, 2, 2) / len(ANGLES)
# OpenCV also fills the pixels that a boundary only touches.
_SPILL = 0.5 * np.maximum(abs(RAYS.real), abs(RAYS.imag))
_TURNS = np.array([[-2 * np.pi], [0], [2 * np.pi]])


def around(angles: NDArray[np.floating], values: NDArray[np.floating]) -> NDArray[np.floating]:
    """Interpolate `values` at `angles` (one turn, from -π or from 0) onto `ANGLES`."""
    order = angles.argsort(kind="stable")
    known = values[order]
    turns = (angles[order] + _TURNS).ravel()
    return np.asarray(np.interp(ANGLES, turns, np.concatenate((known, known, known))))


@dataclass(frozen=True, eq=False)
class Outline:
    """`radii` are measured from the centre of `circle`, at `ANGLES`."""

    circle: Circle
    radii: NDArray[np.floating]

    @classmethod
    def of_circle(cls, circle: Circle) -> "Outline":
        return cls(circle, np.full(len(ANGLES), circle.radius))

    @classmethod
    def through(cls, points: NDArray[np.complexfloating], centre: complex) -> "Outline":
        """The outline through points x + iy, seen from `centre`."""
        offsets = points - centre
        radii = around(np.arctan2(offsets.imag, offsets.real), np.abs(offsets))
        return cls(Circle(centre.real, centre.imag, float(radii.sum()) / len(radii)), radii)

    @property
    def centre(self) -> complex:
        return complex(self.circle.x, self.circle.y)

    @property
    def points(self) -> NDArray[np.complexfloating]:
        return np.asarray(self.centre + self.radii * RAYS)

    @property
    def oval(self) -> NDArray[np.floating]:
        """The least-squares coefficients of `OVAL_WAVES` for the radii."""
        return np.asarray(self.radii @ _OVAL_FIT)

    def fill(self, canvas: Pixels, box: Box, value: int) -> None:
        """Set the pixels inside, on a `canvas` that shows `box`."""
        points = self.centre - complex(box.left, box.top) + (self.radii - _SPILL) * RAYS
        corners = np.rint(points.view(np.float64).reshape(-1, 2) * 256).astype(np.int32)
        cv2.fillPoly(canvas, [corners], (value,), shift=8)

    def depth(self, box: Box, step: int = 1) -> Floats:
        """How far inside each pixel of `box` lies, along its ray; negative outside.

        With a `step`, one value for the centre of each block of that size.
        """
        x, y = np.meshgrid(
            np.arange(box.left, box.right, step, dtype=np.float32)
            + float((step - 1) / 2 - self.circle.x),
            np.arange(box.top, box.bottom, step, dtype=np.float32)
            + float((step - 1) / 2 - self.circle.y),
        )
        distance, angle = cv2.cartToPolar(x, y)
        ray = angle * np.float32(len(ANGLES) / (2 * np.pi))
        radii = self.radii.astype(np.float32)[None]
        edge = cv2.remap(radii, ray, 0 * ray, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
        return np.asarray(edge - distance, np.float32)
