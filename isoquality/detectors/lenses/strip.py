"""What the lens network sees: a polar strip about the iris's centre.

A print does not stretch with the pupil, so the strip ignores the pupil. It leaves out the quarter
under the upper lid, and reaches past the limbus, where a print ends.
"""

from functools import cache

import cv2
import numpy as np

from isoquality.imaging.geometry import Circle, Floats, Pixels
from isoquality.segmentation.rubber_sheet import Grid, directions, pixels_at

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
    x, y = (plane[:, first : first + COLUMNS] * float(iris.radius) for plane in _unit_grid())
    grid = Grid(x + float(iris.x), y + float(iris.y))
    return pixels_at(grey, grid, iris.box(REACH + 0.02), SPACING * iris.radius)


def network_input(strip: Floats) -> Floats:
    """Log grey, which is independent of exposure, with the fine detail amplified."""
    logs = np.asarray(cv2.log(strip + _DARK), np.float32)
    smooth = np.asarray(cv2.blur(logs, (9, 7)), np.float32)
    detail = np.clip(logs - smooth, -_MAX_DETAIL, _MAX_DETAIL)
    return np.asarray(_DETAIL_GAIN * detail + (smooth - cv2.mean(smooth[_ON_THE_IRIS])[0]))
