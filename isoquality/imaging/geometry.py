"""Circles and boxes. Coordinates are 0-based pixel centres; y grows downwards."""

from dataclasses import dataclass
from math import ceil, floor
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
Floats = NDArray[np.float32]
Reals = NDArray[np.floating]  # of any precision


class Box(NamedTuple):
    """Columns `left` to `right` and rows `top` to `bottom`, the last of each excluded."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.bottom - self.top, self.right - self.left

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def within(self, other: "Box") -> "Box":
        """The part that lies inside `other`, which may be empty."""
        left, top, right, bottom = self
        low_x, low_y, high_x, high_y = other
        if low_x <= left <= right <= high_x and low_y <= top <= bottom <= high_y:
            return self
        left, top = min(max(left, low_x), high_x), min(max(top, low_y), high_y)
        return Box(left, top, max(left, min(right, high_x)), max(top, min(bottom, high_y)))

    def relative_to(self, other: "Box") -> "Box":
        """The same pixels, counted from the corner of `other`."""
        x, y = other.left, other.top
        return Box(self.left - x, self.top - y, self.right - x, self.bottom - y)

    @staticmethod
    def of(image: NDArray[np.generic]) -> "Box":
        return Box(0, 0, image.shape[1], image.shape[0])


@dataclass(frozen=True, slots=True)
class Circle:
    """A circle in image coordinates, in which (0, 0) is the centre of the top-left pixel.

    Attributes
    ----------
    x : float
        Column of the centre, in pixels.
    y : float
        Row of the centre, in pixels. It grows downwards.
    radius : float
        Radius, in pixels.
    """

    x: float
    y: float
    radius: float

    def box(self, scale: float = 1.0) -> Box:
        """Find the bounding box.

        Parameters
        ----------
        scale : float, optional
            Factor on the radius.

        Returns
        -------
        box : Box
            The pixels that enclose the circle. It may extend beyond the image.
        """
        reach = self.radius * scale
        x, y = self.x, self.y
        return Box(floor(x - reach), floor(y - reach), ceil(x + reach) + 1, ceil(y + reach) + 1)

    def squared_distances(self, box: Box) -> Floats:
        """Compute the squared distance from the centre to each pixel of a box.

        Parameters
        ----------
        box : Box
            The pixels to measure.

        Returns
        -------
        distances : ndarray of float32
            An array of the box's shape.
        """
        across = np.square(np.arange(box.left, box.right) - self.x).astype(np.float32)
        down = np.square(np.arange(box.top, box.bottom) - self.y).astype(np.float32)
        return np.asarray(down[:, None] + across)

    def disc(self, box: Box, scale: float = 1.0) -> NDArray[np.bool_]:
        """Mark the pixels of a box that the circle covers.

        Parameters
        ----------
        box : Box
            The pixels to test.
        scale : float, optional
            Factor on the radius.

        Returns
        -------
        inside : ndarray of bool
            True where a pixel's centre lies in or on the circle.
        """
        across = np.arange(box.left, box.right, 1.0) - self.x
        down = np.arange(box.top, box.bottom, 1.0) - self.y
        room = ((self.radius * scale) ** 2 - down * down).astype(np.float32)
        return np.asarray((across * across).astype(np.float32) <= room[:, None])


def shrink(pixels: Pixels, factor: int) -> Pixels:
    """Means of `factor` × `factor` blocks; what is left over at the right and bottom is dropped."""
    if factor <= 1:
        return pixels
    height, width = pixels.shape[0] // factor, pixels.shape[1] // factor
    whole = pixels[: height * factor, : width * factor]
    return np.asarray(cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA), np.uint8)


def solve(matrix: Reals, vector: Reals) -> Reals:
    """A small linear system, with less overhead than numpy's; zeros if it is singular."""
    return np.asarray(cv2.solve(matrix, vector[:, None])[1][:, 0])


def fit_circle(x: NDArray[np.floating], y: NDArray[np.floating]) -> Circle:
    """The least-squares circle through points (Kåsa's algebraic fit)."""
    mean_x, mean_y = float(x.sum()) / len(x), float(y.sum()) / len(y)
    design = np.array([x - mean_x, y - mean_y, np.ones(len(x))], np.float64)
    squares = design[0] ** 2 + design[1] ** 2
    a, b, c = solve(design @ design.T, design @ squares).tolist()
    return Circle(mean_x + a / 2, mean_y + b / 2, max(c + (a * a + b * b) / 4, 0.0) ** 0.5)
