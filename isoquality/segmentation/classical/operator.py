"""Daugman's integrodifferential operator (Krupička 2017, 2.1.2 and equations 4.15 and 4.17).

The radial derivative of a circle's mean is the mean of the outward gradient along that circle.
Each gradient is capped, and counts only if it points outwards: a faint whole circle then beats
a strong piece of one, and the value, from -1 to 1, says how much of a circle is there.
"""

from collections.abc import Callable
from math import comb
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from isoquality.imaging.geometry import Box, Circle, Floats, Pixels
from isoquality.segmentation.classical.patch import Patch, log_of, smoothed

DIRECTIONS = 32
ANGLES = (np.arange(DIRECTIONS) + 0.5) * (2 * np.pi / DIRECTIONS)
HALF_STRENGTH = 0.02  # the gradient, in log grey levels per pixel, that gives half a vote

_COS, _SIN = np.cos(ANGLES), np.sin(ANGLES)
_QUARTER_OF = (np.arange(DIRECTIONS) + 4) // 8 % 4  # right, bottom, left or top
_QUARTERS = (np.arange(4)[:, None] == _QUARTER_OF).astype(np.float32) / 8
# A vote is (x cos + y sin)⁵. Expanded by the binomial theorem, all directions are one product.
_BINOMIAL = np.array([comb(5, k) * _COS ** (5 - k) * _SIN**k for k in range(6)], np.float32).T
WHOLE_VOTE = 15  # as an integer, so that the eight votes of a quarter fit a byte
_STRIP = 8192  # pixels whose votes stay in the cache


class Arcs(NamedTuple):
    """The operator on each quarter of circles, as arrays of radius × row × column."""

    right: Floats
    bottom: Floats
    left: Floats
    top: Floats

    def whole(self) -> Floats:
        return np.asarray((self.right + self.bottom + self.left + self.top) / 4, np.float32)

    def partial(self) -> Floats:
        """Without the upper lid's quarter. The weaker side counts twice, as an iris has two."""
        weaker = np.minimum(self.left, self.right)
        return np.asarray((self.right + self.bottom + self.left + weaker) / 4, np.float32)


class Operator(NamedTuple):
    """How a method looks for the limbus: in which channels, and along which arcs."""

    channels: Callable[[Patch], Pixels]
    arcs: Callable[[Arcs], Floats]


def gradients(channels: Pixels, sigma: float) -> tuple[Floats, Floats]:
    """The x and y gradients of the log image, from the strongest channel at each pixel."""
    planes = cv2.split(channels) if channels.ndim == 3 else [channels]
    found = []
    for plane in planes:
        values = smoothed(log_of(np.asarray(plane, np.uint8)), sigma)
        found.append([cv2.Sobel(values, -1, *axis, scale=1 / 8) for axis in ((1, 0), (0, 1))])
    across, down = found[0]
    for x, y in found[1:]:
        stronger = (cv2.magnitude(x, y) > cv2.magnitude(across, down)).view(np.uint8)
        across, down = cv2.copyTo(x, stronger, across), cv2.copyTo(y, stronger, down)
    return np.asarray(across, np.float32), np.asarray(down, np.float32)


def edge_votes(channels: Pixels, sigma: float) -> Floats:
    """For each of `ANGLES`, the capped gradient in that direction."""
    across, down = gradients(channels, sigma)
    return (_BINOMIAL @ _terms(across.ravel(), down.ravel())).reshape(-1, *across.shape)


def coarse_votes(channels: Pixels, sigma: float, margin: int) -> NDArray[np.int8]:
    """`edge_votes` in whole steps, padded by `margin` zeros, for the first half of the angles.

    The other half are their negatives.
    """
    across, down = gradients(channels, sigma)
    (height, width), half = across.shape, DIRECTIONS // 2
    votes = np.zeros((half, height + 2 * margin, width + 2 * margin), np.int8)
    inner, rows = votes[:, margin:-margin, margin:-margin], max(1, _STRIP // width)
    for top in range(0, height, rows):
        terms = _terms(across[top : top + rows].ravel(), down[top : top + rows].ravel())
        exact = WHOLE_VOTE * _BINOMIAL[:half] @ terms
        inner[:, top : top + rows] = np.rint(exact, out=exact).reshape(half, -1, width)
    return votes


def _terms(across: Floats, down: Floats) -> Floats:
    """The six products of degree five of the gradient's direction, times its capped size."""
    size = np.sqrt(across * across + down * down) + np.float32(1e-6)
    x, y, strength = across / size, down / size, size / (size + np.float32(HALF_STRENGTH))
    xx, yy, x, y = x * x, y * y, x * strength, y * strength
    products = np.array([xx * xx, xx * yy, yy * yy])[:, None] * np.array([x, y])
    return np.asarray(products.reshape(6, -1))


def arcs_of(votes: Floats, centres: Box, radii: NDArray[np.floating]) -> Arcs:
    """The operator for circles about each pixel of `centres`. They must lie within `votes`."""
    (height, width), (rows, columns) = centres.shape, _points(radii)
    # Each row of `centres` is copied as one item, which is several times as fast.
    length = votes.size - width + 1
    runs = np.ndarray(length, f"V{votes.itemsize * width}", votes, strides=votes.itemsize)
    first = np.arange(DIRECTIONS)[:, None] * votes.shape[1] + centres.top + rows
    starts = (first[..., None] + np.arange(height)) * votes.shape[2] + centres.left
    sums = _QUARTERS @ runs[starts + columns[..., None]].view(np.float32).reshape(DIRECTIONS, -1)
    return Arcs(*sums.reshape(4, len(radii), height, width))


def arcs_everywhere(votes: NDArray[np.int8], margin: int, radius: float) -> Arcs:
    """The operator at one radius about every pixel, from `coarse_votes` with that `margin`."""
    half, height, stride = votes.shape
    height, flat = height - 2 * margin, votes.reshape(half, -1)
    sums = np.zeros((4, height * stride), np.int8)
    length, (rows, columns) = height * stride - 2 * margin, _points(np.array([radius]))
    quarters = list(sums[:, :length])
    starts = ((margin + rows[:, 0]) * stride + margin + columns[:, 0]).tolist()
    for index, (start, quarter) in enumerate(zip(starts, _QUARTER_OF.tolist(), strict=True)):
        total, add = quarters[quarter], np.add if index < half else np.subtract
        add(total, flat[index % half, start : start + length], total)
    inner = sums.reshape(4, height, stride)[..., : stride - 2 * margin]
    return Arcs(*np.multiply(inner, 1 / (8 * WHOLE_VOTE), dtype=np.float32))


def _points(radii: NDArray[np.floating]) -> NDArray[np.intp]:
    """The rows and the columns of circles about the origin, each as angles × radii."""
    return np.asarray(np.rint(np.multiply.outer((_SIN, _COS), radii)), np.intp)


def best_circle(values: Floats, centres: Box, radii: NDArray[np.floating]) -> tuple[float, Circle]:
    index, row, column = np.unravel_index(values.argmax(), values.shape)
    circle = Circle(float(centres.left + column), float(centres.top + row), float(radii[index]))
    return float(values[index, row, column]), circle


def around(x: float, y: float, reach: int) -> Box:
    return Circle(round(x), round(y), reach).box()
