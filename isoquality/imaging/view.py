"""A rectangle of an image at another resolution, and the mapping between the two."""

from dataclasses import dataclass
from math import floor, sqrt

import cv2
import numpy as np
from numpy.typing import NDArray

from isoquality.imaging.geometry import Box, Circle, Pixels

Points = NDArray[np.complexfloating]  # x + iy


@dataclass(frozen=True)
class View:
    """A grid of `width` × `height` samples, the first at image point (`left`, `top`).

    Along a row, `view_pixels` samples span `image_pixels` of the image. Keeping both terms lets
    a caller give a scale or its reciprocal without rounding error. Along a column, the spacing
    is `aspect` times as large.
    """

    left: float
    top: float
    image_pixels: float
    width: int
    height: int
    view_pixels: float = 1.0
    aspect: float = 1.0

    @classmethod
    def of_box(cls, box: Box, width: int, height: int) -> "View":
        """The view that resizing `box` to `width` × `height` gives."""
        rows, columns = box.shape
        across, down = columns / width, rows / height
        left, top = box.left + (across - 1) / 2, box.top + (down - 1) / 2
        return cls(left, top, columns, width, height, width, down / across)

    @property
    def scale(self) -> float:
        """Image pixels per view pixel, along a row."""
        return self.image_pixels / self.view_pixels

    @property
    def box(self) -> Box:
        """The image pixels that lie between the first and the last sample."""
        last = self.to_image(Circle(self.width - 1, self.height - 1, 0))
        return Box(floor(self.left) + 1, floor(self.top) + 1, floor(last.x) + 1, floor(last.y) + 1)

    def to_image(self, circle: Circle) -> Circle:
        """A circle of the view, in image coordinates. Its area is preserved."""
        image, view = self.image_pixels, self.view_pixels
        return Circle(
            self.left + circle.x * image / view,
            self.top + circle.y * image / view * self.aspect,
            circle.radius * image / view * sqrt(self.aspect),
        )

    def to_view(self, circle: Circle) -> Circle:
        """A circle of the image, in view coordinates. Its area is preserved."""
        image, view = self.image_pixels, self.view_pixels
        return Circle(
            (circle.x - self.left) * view / image,
            (circle.y - self.top) * view / image / self.aspect,
            circle.radius * view / image / sqrt(self.aspect),
        )

    def points_to_image(self, points: Points) -> Points:
        offsets = (points.real + 1j * self.aspect * points.imag) * self.scale
        return np.asarray(offsets + complex(self.left, self.top))

    def points_to_view(self, points: Points) -> Points:
        mapped = np.asarray((points - complex(self.left, self.top)) / self.scale, np.complex64)
        mapped.imag /= self.aspect
        return mapped

    def inverse(self, box: Box) -> "View":
        """The view that resamples this view's pixels back onto `box` of the image."""
        first = self.to_view(Circle(box.left, box.top, 0))
        height, width = box.shape
        return View(
            first.x, first.y, self.view_pixels, width, height, self.image_pixels, 1 / self.aspect
        )

    def resized(self, width: int, height: int) -> "View":
        """The same area, with `width` × `height` samples."""
        across, down = self.width / width, self.height / height
        first = self.to_image(Circle((across - 1) / 2, (down - 1) / 2, 0))
        image_pixels, aspect = self.image_pixels * across, self.aspect * down / across
        return View(first.x, first.y, image_pixels, width, height, self.view_pixels, aspect)

    def resample(
        self,
        image: Pixels,
        interpolation: int = cv2.INTER_LINEAR,
        border: int = cv2.BORDER_CONSTANT,
    ) -> Pixels:
        """The view's pixels; by default bilinear, and black outside the image."""
        matrix = np.array([[self.scale, 0, self.left], [0, self.scale * self.aspect, self.top]])
        flags = interpolation | cv2.WARP_INVERSE_MAP
        size = self.width, self.height
        return np.asarray(cv2.warpAffine(image, matrix, size, None, flags, border))
