"""The image as the methods see it: at any scale, and at a standard exposure if in colour."""

import cv2
import numpy as np

from isoquality.imaging.geometry import Box, Pixels, shrink
from isoquality.imaging.image import Image
from isoquality.imaging.view import View
from isoquality.segmentation.classical.patch import Patch

WHITE = 220  # the level to which the brightest part of a dim picture is raised
MAX_GAIN = 4  # more would turn noise into edges
MAX_VEIL = 60  # grey levels of haze that are removed; a higher black is the subject's own


class Scene:
    """Cuts patches from an image. `pixels` is H×W×C, with one channel or red, green and blue."""

    def __init__(self, image: Image) -> None:
        self.pixels = image.grey[..., None] if image.rgb is None else image.rgb
        self.in_colour = image.rgb is not None
        self._halves = [self.pixels]
        self._levels = _standard_levels(self.pixels) if self.in_colour else None

    def patch(self, box: Box, zoom: float) -> Patch:
        """`box` with `zoom` pixels per image pixel. Beyond the frame, the border is repeated."""
        halvings = 0
        while zoom * 2**halvings < 0.6 and min(self._halves[halvings].shape[:2]) > 1:
            halvings += 1
            if halvings == len(self._halves):
                self._halves.append(shrink(self._halves[-1], 2))
        factor, corner = 2**halvings, 0.5 / zoom - 0.5
        x, y = box.left + corner, box.top + corner
        height, width = int(box.shape[0] * zoom), int(box.shape[1] * zoom)
        left, top = (x + 0.5) / factor - 0.5, (y + 0.5) / factor - 0.5
        of_half = View(left, top, 1, width, height, view_pixels=zoom * factor)
        pixels = of_half.resample(self._halves[halvings], border=cv2.BORDER_REPLICATE)
        if self._levels is not None:
            pixels = np.asarray(cv2.LUT(pixels, self._levels), np.uint8)
        return Patch(np.atleast_3d(pixels), View(x, y, 1, width, height, view_pixels=zoom))


def _standard_levels(rgb: Pixels) -> Pixels:
    """A table for each channel that removes haze and brightens a dim picture."""
    step = max(1, max(rgb.shape[:2]) // 64)
    ordered = np.sort(rgb[::step, ::step].reshape(-1, 3), axis=0, kind="stable")
    tail = len(ordered) // 200
    black = np.minimum(0.8 * ordered[tail], MAX_VEIL)
    gain = np.clip(WHITE / max(1, (ordered[-1 - 4 * tail] - black).max()), 1, MAX_GAIN)
    levels = (np.arange(256)[:, None, None] - black) * gain
    return np.asarray(np.rint(levels).clip(0, 255), np.uint8)
