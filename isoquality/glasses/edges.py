"""The paper's frame-edge score (Struck 2017, section 3.1.2), on a region of half VGA size."""

import cv2
import numpy as np

from isoquality.glasses.components import Components
from isoquality.glasses.region import EyeRegion, outside_eye, shrunk
from isoquality.imaging.histogram import histogram

_EDGE_SHARE = 0.03  # share of the pixels that count as edge
_SAMPLING = 8  # step between the columns from which the threshold is estimated
_MARGIN = 0.1  # of the left, right and bottom sides, where a frame's edge must begin or end
_MIN_LENGTH = 4 / 3  # iris radii: the paper's 120 pixels on an iris of radius 90
_CELL = 2  # pooling 2×2 pixels closes the gaps that the paper closes by dilation
_SQUARE = np.ones((_CELL, _CELL), np.uint8)


def edge_score(region: EyeRegion) -> float:
    """Width over height of the flattest long edge outside the eye that reaches a margin."""
    darkening = cv2.subtract(region.pixels[:-1], region.pixels[1:])
    counts = histogram(darkening[:, ::_SAMPLING].astype(np.uint8)).cumsum()
    level = int(counts.searchsorted((1 - _EDGE_SHARE) * counts[-1]))
    strong = cv2.threshold(darkening, level, 255, cv2.THRESH_BINARY)[1]
    cells = shrunk(np.asarray(cv2.dilate(strong, _SQUARE)), _CELL)
    cells = np.minimum(cells, outside_eye(region, _CELL, _CELL))
    edges = Components.of(cells)
    (left, width), (top, height) = edges.span(edges.columns), edges.span(edges.rows)
    rows, columns = cells.shape
    at_margin = (
        (left < _MARGIN * columns)
        | (left + width > (1 - _MARGIN) * columns)
        | (top + height > (1 - _MARGIN) * rows)
    )
    long = width * _CELL >= _MIN_LENGTH * region.iris.radius
    return float((width / height)[at_margin & long].max(initial=0))
