"""Counts of grey levels."""

import cv2
import numpy as np
from numpy.typing import NDArray

from isoquality.imaging.geometry import Pixels

Counts = NDArray[np.int64]

_EXACT_COUNT = 2**24  # OpenCV returns counts as float32
_MANY_PIXELS = 2**20  # from which counting them in pairs repays its larger table


def histogram(grey: Pixels, region: NDArray[np.bool_] | None = None) -> Counts:
    """How many pixels of `region` have each of the 256 levels."""
    if not grey.size:
        return np.zeros(256, np.int64)
    if grey.size > _EXACT_COUNT and len(grey) > 1:
        halves = np.s_[: len(grey) // 2], np.s_[len(grey) // 2 :]
        first, second = (histogram(grey[h], None if region is None else region[h]) for h in halves)
        return first + second
    if region is None and grey.size > _MANY_PIXELS and grey.shape[1] % 2 == 0:
        pairs = np.ascontiguousarray(grey).view(np.uint16)
        table = cv2.calcHist([pairs], [0], None, [2**16], [0, 2**16]).astype(np.int64)
        table = table.reshape(256, 256)
        return np.asarray(table.sum(axis=0) + table.sum(axis=1))
    mask = None if region is None else region.view(np.uint8)
    return cv2.calcHist([grey], [0], mask, [256], [0, 256]).ravel().astype(np.int64)


def median(counts: Counts) -> float | None:
    """The median level of a histogram; None if it is empty."""
    running = counts.cumsum()
    total = int(running[-1])
    if not total:
        return None
    low, high = running.searchsorted([(total + 1) // 2, total // 2 + 1]).tolist()
    return float(low + high) / 2
