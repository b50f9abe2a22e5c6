"""Part of an image at a working scale, and the array helpers that the stages share."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from isoquality.imaging.geometry import Box, Circle, Floats, Pixels
from isoquality.imaging.view import View
from isoquality.segmentation.edges import median

Flags = NDArray[np.bool_]

BLACK_OFFSET = 16.0  # grey levels added before a logarithm, so that noise in shadows stays small


@dataclass(frozen=True)
class Patch:
    """The pixels of `view`: H×W×C, with one channel or red, green and blue."""

    pixels: Pixels
    view: View

    @property
    def in_colour(self) -> bool:
        return bool(self.pixels.shape[2] == 3)

    @property
    def red(self) -> Pixels:
        return self.pixels[..., 0]

    @property
    def blue(self) -> Pixels:
        return self.pixels[..., -1]

    @property
    def luma(self) -> Pixels:
        if not self.in_colour:
            return self.red
        return np.asarray(cv2.cvtColor(self.pixels, cv2.COLOR_RGB2GRAY), np.uint8)

    def columns(self, box: Box) -> "Patch":
        """The part between the sides of `box`, which is in this patch's coordinates."""
        left = self.view.to_image(Circle(box.left, 0, 0)).x
        view = replace(self.view, left=left, width=box.shape[1])
        return Patch(np.ascontiguousarray(self.pixels[:, box.left : box.right]), view)


def log_of(pixels: Pixels | Floats) -> Floats:
    """Log grey levels, whose differences measure contrast at any exposure."""
    return np.log(np.add(pixels, BLACK_OFFSET, dtype=np.float32))


def smoothed(values: Floats, sigma: float) -> Floats:
    size = 2 * round(2.5 * sigma) + 1
    blurred = cv2.GaussianBlur(values, (size, size), sigma, borderType=cv2.BORDER_REPLICATE)
    return np.asarray(blurred, np.float32).reshape(values.shape)


def sample(values: Floats | Pixels, x: NDArray[np.floating], y: NDArray[np.floating]) -> Floats:
    """Bilinear samples at 2-D arrays of coordinates."""
    x, y = x.astype(np.float32), y.astype(np.float32)
    found = cv2.remap(values, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(found, np.float32)


def dilated(flags: Flags, by: int = 1) -> Flags:
    return cv2.dilate(flags.view(np.uint8), np.ones((3, 3), np.uint8), iterations=by) > 0


def touching(flags: Flags, seeds: Flags) -> Flags:
    """The connected parts of `flags` that contain a seed."""
    count, numbers = cv2.connectedComponents(flags.view(np.uint8))
    parts = np.asarray(numbers, np.int32)
    seeded = np.zeros(count, np.bool_)
    seeded[parts[flags & seeds]] = True
    return seeded.take(parts)


def offsets(circle: Circle, box: Box) -> tuple[Floats, Floats]:
    """A row of x and a column of y for the pixels of `box`, in radii from the circle's centre."""
    x = (np.arange(box.left, box.right) - circle.x) / circle.radius
    y = (np.arange(box.top, box.bottom) - circle.y) / circle.radius
    return x[None].astype(np.float32), y[:, None].astype(np.float32)


def median_of(values: Floats, where: Flags) -> float:
    """The median of the selected values; NaN, which compares false, if none is selected."""
    return median(values[where]) if where.any() else float("nan")
