"""Long, thin, smooth lines, however faint or curved: the rims of frames and of bare lenses.

This is the more sensitive edge operator that Struck 2017 calls for in section 5.1.1.
"""

from typing import NamedTuple

import cv2
import numpy as np

from isoquality.glasses.components import Components
from isoquality.glasses.region import EyeRegion, cell_means
from isoquality.imaging.geometry import Floats, Pixels

COLUMN = 4  # pixels of the region in each column of a line map
LONG = 0.2  # of the width of the region
# The kernels read a transposed map, whose rows run down the picture.
_RIDGE = np.array([[-1, -1, 1, 2, 1, -1, -1]], np.float32) / 4
_TEXTURE_WINDOW = (21, 5)
_NOISE = 0.4  # grey levels
_MAX_RESPONSE = 2.5  # so that one glint cannot pass for a line
_BORDER = 3  # rows in which the picture's own edge looks like a line
_MIN_STRENGTH = 1.15  # skin and lashes seldom reach it
_SEGMENT_COLUMNS, _MAX_RISE = 8, 7


def _segment(rise: float) -> Floats:
    """A kernel that averages along a short straight line."""
    kernel = np.zeros((_SEGMENT_COLUMNS, 2 * _MAX_RISE + 1), np.float32)
    rows = np.rint(_MAX_RISE + np.linspace(-rise, rise, _SEGMENT_COLUMNS)).astype(int)
    kernel[np.arange(_SEGMENT_COLUMNS), rows] = 1 / _SEGMENT_COLUMNS
    return kernel


_SEGMENTS = [_segment(rise) for rise in np.linspace(-_MAX_RISE, _MAX_RISE, 9)]


class Lines(NamedTuple):
    """The strength of a bright or a dark line at each cell, in units of the local `texture`."""

    bright: Floats
    dark: Floats
    texture: Floats


def lines_of(region: EyeRegion) -> Lines:
    """Lashes and brows are strong but short, so they cancel along a segment; a rim adds up."""
    ridges = cv2.filter2D(cell_means(region.pixels, COLUMN, 1).T, -1, _RIDGE)
    texture = cv2.blur(np.abs(ridges), _TEXTURE_WINDOW) + _NOISE
    relative = (ridges / texture).clip(-_MAX_RESPONSE, _MAX_RESPONSE)
    relative[:, :_BORDER] = relative[:, -_BORDER:] = 0
    bright = cv2.filter2D(relative, -1, _SEGMENTS[0])
    dark = bright.copy()
    for segment in _SEGMENTS[1:]:
        along = cv2.filter2D(relative, -1, segment)
        np.maximum(bright, along, out=bright)
        np.minimum(dark, along, out=dark)
    return Lines(
        *(np.asarray(cv2.transpose(lines), np.float32) for lines in (bright, -dark, texture))
    )


def trace(strength: Floats, within: Pixels | None = None) -> Components:
    """The connected lines of one of the two maps."""
    cells = (strength > _MIN_STRENGTH).view(np.uint8)
    return Components.of(cells if within is None else cells & within)
