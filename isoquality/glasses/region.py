"""The region around the eye, at the fixed working size that all three detectors read."""

from dataclasses import dataclass
from math import ceil, sqrt

import cv2
import numpy as np

from isoquality.glasses.padding import find_picture
from isoquality.imaging.geometry import Box, Circle, Floats, Pixels
from isoquality.imaging.view import View

WIDTH, HEIGHT = 320, 240  # of a 4:3 view; other shapes keep the area
_SIDE_STEP = 16  # sides are multiples of this, so that the view halves exactly
_MAX_ASPECT_RATIO = 3.0
_FIELD = (11.0, 8.25)  # iris radii: a whole lens, and no more of the face
_RAGGED_BORDER = 3  # pixels of the view
_TIGHT_CROP = 4.0, 3.0  # iris radii across and down; a frame lies outside a smaller picture
_CLOSE_UP = 5.2, 3.9  # a frame often lies outside a picture that is smaller both ways
_COARSE = WIDTH * HEIGHT // 4  # pixels of the image; with fewer, a thin rim is lost
_TYPICAL_RADIUS = 46.0  # of an iris in the view of a VGA capture
# An ellipse that holds the lids, their lashes and the crease; in iris radii.
_EYE_HALF_WIDTH, _EYE_HALF_HEIGHT, _EYE_RISE = 2.5, 1.35, 0.15


@dataclass(frozen=True, eq=False)
class EyeRegion:
    """The detectors' input: `window` of the image, resized to `pixels`."""

    pixels: Pixels
    window: Box
    view: View  # maps between `pixels` and the image
    iris: Circle  # in the coordinates of `pixels`
    iris_is_guessed: bool = False  # no iris was found, so `iris` comes from `guess_iris`

    @property
    def is_tight_crop(self) -> bool:
        return any(self._sides_under(*_TIGHT_CROP))

    @property
    def is_close_up(self) -> bool:
        return all(self._sides_under(*_CLOSE_UP))

    @property
    def is_coarse(self) -> bool:
        height, width = self.window.shape
        return height * width < _COARSE

    def _sides_under(self, across: float, down: float) -> tuple[bool, bool]:
        """Whether the width and the height are known to be under so many iris radii."""
        if self.iris_is_guessed:
            return False, False
        height, width = self.pixels.shape
        return width < across * self.iris.radius, height < down * self.iris.radius


def region_of(grey: Pixels, iris: Circle | None) -> EyeRegion:
    """Cut a wide image down to the field around the iris, and scale it to the working size."""
    window = find_picture(grey)
    if iris is not None:
        window = _field_around(iris, window)
    height, width = window.shape
    stretch = sqrt(min(max(width / height, 1 / _MAX_ASPECT_RATIO), _MAX_ASPECT_RATIO))
    side = sqrt(WIDTH * HEIGHT) / _SIDE_STEP
    size = round(side * stretch) * _SIDE_STEP, round(side / stretch) * _SIDE_STEP
    pixels = _with_clean_border(_resized(grey[window.slices], size))
    view = View.of_box(window, *size)
    if iris is None:
        return EyeRegion(pixels, window, view, guess_iris(pixels), iris_is_guessed=True)
    return EyeRegion(pixels, window, view, view.to_view(iris))


def outside_eye(region: EyeRegion, across: int, down: int) -> Pixels:
    """255 outside the eye and 0 inside, for cells of `across` × `down` pixels of the region."""
    height, width = region.pixels.shape
    iris = region.iris
    mask = np.full((ceil(height / down), ceil(width / across)), 255, np.uint8)
    centre = iris.x / across, (iris.y - _EYE_RISE * iris.radius) / down
    axes = 2 * _EYE_HALF_WIDTH * iris.radius / across, 2 * _EYE_HALF_HEIGHT * iris.radius / down
    cv2.ellipse(mask, (centre, axes, 0), (0,), -1)
    return mask


def guess_iris(pixels: Pixels) -> Circle:
    """A typical iris around the spot that looks most like a pupil: dark, and not at the border."""
    step = 8
    small = shrunk(pixels, step).astype(np.float32)
    darkness = cv2.morphologyEx(cv2.blur(small, (3, 3)), cv2.MORPH_BLACKHAT, np.ones((9, 9)))
    central = np.sqrt(np.outer(np.hanning(small.shape[0]), np.hanning(small.shape[1])))
    x, y = cv2.minMaxLoc((darkness + 1) * central)[3]
    return Circle((x + 0.5) * step, (y + 0.5) * step, _TYPICAL_RADIUS)


def shrunk(pixels: Pixels, factor: int) -> Pixels:
    """Block means, for a power of two. Halving is OpenCV's fastest way to them."""
    for _ in range(factor.bit_length() - 1):
        pixels = np.asarray(cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    return pixels


def cell_means(pixels: Pixels, across: int, down: int) -> Floats:
    """Means of cells whose sides are powers of two, rounded as `cv2.blur` rounds them.

    The result is stored by columns. OpenCV filters its transpose faster, as that has longer rows.
    """
    sums = _summed_rows(cv2.transpose(_summed_rows(pixels.astype(np.uint16), down)), across)
    area = across * down
    return ((sums + (area // 2 + 1)) // area).astype(np.float32).T


def _summed_rows(rows: cv2.typing.MatLike, count: int) -> cv2.typing.MatLike:
    for _ in range(count.bit_length() - 1):
        rows = rows[:-1:2] + rows[1::2]
    return rows


def _with_clean_border(pixels: Pixels) -> Pixels:
    """Replace the outermost lines, where frame grabbers leave black or ringing artefacts."""
    side = _RAGGED_BORDER
    inner = pixels[side:-side, side:-side]
    return np.asarray(cv2.copyMakeBorder(inner, side, side, side, side, cv2.BORDER_REPLICATE))


def _field_around(iris: Circle, image: Box) -> Box:
    """The field around the iris, shifted where necessary to stay inside the image."""
    width = min(image.shape[1], max(1, round(_FIELD[0] * iris.radius)))
    height = min(image.shape[0], max(1, round(_FIELD[1] * iris.radius)))
    left = min(max(round(iris.x - width / 2), image.left), image.right - width)
    top = min(max(round(iris.y - height / 2), image.top), image.bottom - height)
    return Box(left, top, left + width, top + height)


def _resized(grey: Pixels, size: tuple[int, int]) -> Pixels:
    # At most 16 samples per output pixel, so the cost does not grow with the image.
    ratio = max(grey.shape[1] / size[0], grey.shape[0] / size[1])
    factor = 1 if ratio < 1.3 else 2 if ratio < 3 else 4
    larger = size[0] * factor, size[1] * factor
    if grey.shape != larger[::-1]:
        grey = np.asarray(cv2.resize(grey, larger, interpolation=cv2.INTER_LINEAR))
    return shrunk(grey, factor)
