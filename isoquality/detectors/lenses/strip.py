"""What the lens network sees: a polar strip about the iris's centre.

A print does not stretch with the pupil, so the strip ignores the pupil. It leaves out the quarter
under the upper lid, and reaches past the limbus, where a print ends.
"""

from functools import cache

import cv2
import numpy as np

from isoquality.imaging.geometry import Box, Circle, Floats, Pixels, shrink
from isoquality.segmentation.rubber_sheet import Grid, directions

ROWS, COLUMNS = 64, 288
REACH = 1.14  # iris radii
_INNER = 0.3
_FULL_TURN = 384  # columns
SPACING = (REACH - _INNER) / ROWS
_DARK = 6  # grey levels added before the logarithm, which would magnify the pupil's noise
_DETAIL_GAIN, _MAX_DETAIL = 6, 0.35  # the bound keeps lashes and glints from outweighing a print
_ON_THE_IRIS = slice(24, 48)  # rows


@cache
def _unit_grid() -> Grid:
    """Two turns, so that any three quarters are one slice."""
    radii = _INNER + SPACING * (np.arange(ROWS, dtype=np.float32)[:, None] + 0.5)
    return Grid(*(radii * np.tile(wave, 2) for wave in directions(_FULL_TURN)))


def cut_strip(grey: Pixels, iris: Circle, roll: float = 0.0) -> Floats:
    """Grey levels, with rows from the centre outwards, and the lower lid in the middle column."""
    first = round((roll - 45) / 360 * _FULL_TURN) % _FULL_TURN
    box = iris.box(REACH + 0.02).within(Box.of(grey))
    if not min(box.shape):
        return np.zeros((ROWS, COLUMNS), np.float32)
    # As `pixels_at`, but with one pass over each map, for speed.
    factor = max(1, min(int(SPACING * iris.radius), *box.shape))
    window = shrink(grey[box.slices], factor).astype(np.float32)

    def in_window(plane: Floats, centre: float) -> Floats:
        unit, shift = plane[:, first : first + COLUMNS], float(centre - (factor - 1) / 2) / factor
        return np.asarray(cv2.addWeighted(unit, float(iris.radius / factor), unit, 0, shift))

    x, y = map(in_window, _unit_grid(), (iris.x - box.left, iris.y - box.top))
    return np.asarray(cv2.remap(window, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE))


def network_input(strip: Floats) -> Floats:
    """Log grey, which is independent of exposure, with the fine detail amplified."""
    detail = strip + _DARK
    cv2.log(detail, detail)
    smooth = cv2.blur(detail, (9, 7))
    cv2.subtract(detail, smooth, detail)
    detail.clip(-_MAX_DETAIL, _MAX_DETAIL, out=detail)
    level = cv2.mean(smooth[_ON_THE_IRIS])[0]
    return np.asarray(cv2.addWeighted(detail, _DETAIL_GAIN, smooth, 1, -level, detail))
