"""Specular reflections, by an adaptive threshold on the blue channel (Krupička 2017, 4.1.2)."""

import cv2
import numpy as np

from isoquality.imaging.geometry import Pixels
from isoquality.segmentation.classical.patch import Flags, Patch, dilated

ABOVE_SURROUNDINGS = 18  # grey levels over the mean of the neighbourhood
ABOVE_BACKGROUND = 40  # grey levels over what is left once small bright things are removed


def without_reflections(
    patch: Patch, size: int, within: Flags | None = None
) -> tuple[Patch, Flags]:
    """The patch with bright spots narrower than `size` filled in, and those spots.

    `size` is odd. Only spots `within` the given pixels are filled.
    """
    blue, square = np.ascontiguousarray(patch.blue), np.ones((size, size), np.uint8)
    spots = cv2.subtract(blue, cv2.blur(blue, (size + 2, size + 2))) > ABOVE_SURROUNDINGS
    # Without this second test, the sclera beside a dark iris passes the adaptive threshold.
    spots &= cv2.morphologyEx(blue, cv2.MORPH_TOPHAT, square) > ABOVE_BACKGROUND
    holes = dilated(spots if within is None else spots & within)
    return Patch(_filled(patch.pixels, holes, size), patch.view), spots


def _filled(pixels: Pixels, holes: Flags, size: int) -> Pixels:
    """Each hole takes the mean of the pixels near it that are left."""
    places = np.flatnonzero(holes)
    if not len(places):
        return pixels
    filled = pixels.copy()
    flat = filled.reshape(holes.size, -1)
    flat[places] = 0
    total, count = (
        cv2.boxFilter(values, cv2.CV_16U, (size, size), normalize=False)
        .reshape(holes.size, -1)
        .take(places, axis=0)
        for values in (filled, (~holes).view(np.uint8))
    )
    original = pixels.reshape(flat.shape).take(places, axis=0)
    flat[places] = np.where(count, total // np.maximum(count, 1), original)
    return filled
