"""The bsif detector: histograms of binarised filter responses (Struck 2017, section 3.3).

The filters are independent components of patches of eye images (Kannala and Rahtu's method).
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from isoquality.glasses.model_arrays import checked_arrays
from isoquality.glasses.region import EyeRegion, cell_means
from isoquality.imaging.geometry import Floats, Pixels
from isoquality.models import Models

MODEL = "glasses-bsif"


class Bank(NamedTuple):
    """Filters that read cells of `across` × `down` pixels. Wide cells favour horizontal lines."""

    name: str
    across: int
    down: int
    shape: tuple[int, int, int]  # filters, which are the bits of a code; rows; columns

    def cells(self, pixels: Pixels) -> Floats:
        return cell_means(pixels, self.across, self.down)


BANKS = (Bank("coarse", 4, 2, (10, 5, 5)), Bank("fine", 8, 1, (9, 7, 3)))
FEATURES = sum(2 ** bank.shape[0] for bank in BANKS)
_BITS, _ONES = 2 ** np.arange(16, dtype=np.float32), np.ones(16, np.float32)


def features(pixels: Pixels, filters: Sequence[Floats]) -> Floats:
    """The square root of each bank's histogram, which gives weight to a rim's rare codes."""
    banks = zip(BANKS, filters, strict=True)
    shares = np.concatenate([histogram(bank.cells(pixels), own) for bank, own in banks])
    return np.asarray(np.sqrt(shares), np.float32)


def histogram(cells: Floats, filters: Floats) -> Floats:
    """The share of each code. Bit i is set where filter i responds above 0.

    A cell is weighted by the strength of its responses, up to a limit: on flat skin the code is
    only the sensor's noise, which differs between cameras.
    """
    columns = np.ascontiguousarray(cells.T)
    responses = np.empty((len(filters), *columns.shape), np.float32)
    for kernel, response in zip(filters.transpose(0, 2, 1).copy(), responses, strict=True):
        cv2.filter2D(columns, -1, kernel, response)
    responses = responses.reshape(len(filters), -1)
    codes = _BITS[: len(filters)] @ cv2.threshold(responses, 0, 1, cv2.THRESH_BINARY)[1]
    strength = _ONES[: len(filters)] @ np.abs(responses, out=responses)
    weights = strength / (strength + (2 * cv2.mean(strength[None])[0] + 1))
    counts = np.bincount(codes.astype(np.intp), weights, 2 ** len(filters))
    # The extra count keeps a blank frame's rounding errors from filling the histogram.
    return np.asarray(counts / (counts.sum() + 1), np.float32)


class BsifDetector:
    """A linear support vector machine on `features`."""

    def __init__(self, models: Models) -> None:
        banks = {bank.name: bank.shape for bank in BANKS}
        self._weights, self._bias, *self._filters = checked_arrays(
            models, MODEL, weights=(FEATURES,), bias=(), **banks
        )

    def __call__(self, region: EyeRegion) -> float:
        return float(self._weights @ features(region.pixels, self._filters) + self._bias)
