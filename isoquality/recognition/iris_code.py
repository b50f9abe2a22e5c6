"""The `iris-code` comparator: phase bits of the rubber sheet, and Hamming distance (Daugman).

The constants were chosen on the training people of CASIA-Iris-Thousand.
"""

from math import pi

import cv2
import numpy as np
from numpy.typing import NDArray

from isoquality.geometry import Floats
from isoquality.image import Image
from isoquality.recognition.comparator import Comparator, Features, Indices
from isoquality.rubber_sheet import crowded_rows, grid_along, labels_at, pixels_at, pupil_radii
from isoquality.segmentation import Label, Segmentation

ROWS, COLUMNS = 16, 256  # of the code, at two bits a cell: a column is one 32-bit word
TURNS = np.arange(-14, 15)  # columns, which is ±20°
TYPICAL_BITS = 4096.0  # shared by two samples, at which the distance is the plain Hamming distance
LEAST_BITS = 128

_OUTWARDS = crowded_rows(2 * ROWS)  # two samples for each row
_EDGE_HARMONICS = 6
_MARGIN = np.ones((1, 7), np.uint8)  # columns kept clear of anything that hides the iris
_LEVEL_REACH = 16  # columns either side that give the local grey level
_OUTLIER = 3.5  # mean deviations from that level; beyond it is a lash or a glint
_FRAGILE = 0.28  # of the mean response; weaker bits flip by chance
_FAINTEST = 1e-3  # mean response in grey levels; below it the iris is blank

_WAVELENGTH, _BANDWIDTH = 10.0, 0.5  # of the log-Gabor filter: columns, and σ over frequency
_FREQUENCIES = np.maximum(np.fft.fftfreq(COLUMNS), 1e-9)
_LOG_GABOR = np.exp(-0.5 * (np.log(_FREQUENCIES * _WAVELENGTH) / np.log(_BANDWIDTH)) ** 2)
_TURNED = (np.arange(COLUMNS) - TURNS[:, None]) % COLUMNS


def encode(image: Image, segmentation: Segmentation) -> Features | None:
    pixels, usable = _sheet(image, segmentation)
    if not usable.any():
        return None
    deviation = abs(_detail(pixels, usable))
    usable &= deviation <= _OUTLIER * deviation[usable].mean()
    detail = cv2.GaussianBlur(_detail(pixels, usable), (1, 5), 0, sigmaY=0.7)

    response = np.fft.ifft(np.fft.fft(detail[::2] + detail[1::2]) * _LOG_GABOR)
    parts = np.concatenate([response.real, response.imag])
    valid = np.tile(usable[::2] & usable[1::2], (2, 1))
    if np.count_nonzero(valid) < 2 * LEAST_BITS or (usual := abs(parts[valid]).mean()) < _FAINTEST:
        return None
    valid &= abs(parts) > _FRAGILE * usual
    return {"code": _packed(parts > 0), "mask": _packed(valid)}


def _sheet(image: Image, segmentation: Segmentation) -> tuple[Floats, NDArray[np.bool_]]:
    iris, pupil = segmentation.iris, segmentation.pupil
    harmonics = np.fft.rfft(pupil_radii(segmentation, COLUMNS))[: _EDGE_HARMONICS + 1]
    grid = grid_along(pupil, np.fft.irfft(harmonics, COLUMNS).astype(np.float32), iris, _OUTWARDS)
    spacing = min((iris.radius - pupil.radius) / len(_OUTWARDS), pi * iris.radius / COLUMNS)
    usable = labels_at(segmentation, grid) == Label.IRIS.value
    usable = cv2.erode(_wrapped(usable.view(np.uint8)), _MARGIN)[:, _LEVEL_REACH:-_LEVEL_REACH] > 0
    return pixels_at(image.grey, grid, iris.box(), spacing), usable


def _detail(pixels: Floats, usable: NDArray[np.bool_]) -> Floats:
    """Each usable sample less the level around it, and 0 elsewhere, so that lids leave no edge."""

    def around(values: Floats) -> Floats:
        means = cv2.blur(_wrapped(values), (2 * _LEVEL_REACH + 1, 1))
        return np.asarray(means[:, _LEVEL_REACH:-_LEVEL_REACH], np.float32)

    weights = usable.astype(np.float32)
    level = around(pixels * weights) / np.maximum(around(weights), 1e-6)
    return np.multiply(pixels - level, weights, dtype=np.float32)


def _wrapped(sheet: cv2.typing.MatLike) -> cv2.typing.MatLike:
    return cv2.copyMakeBorder(sheet, 0, 0, _LEVEL_REACH, _LEVEL_REACH, cv2.BORDER_WRAP)


def _packed(bits: NDArray[np.bool_]) -> NDArray[np.uint8]:
    return np.packbits(bits.T).reshape(COLUMNS, -1)


def turned(bits: NDArray[np.uint8]) -> NDArray[np.uint64]:
    """A code or a mask at each of `TURNS`, a row each."""
    return np.take(bits.view(np.uint32).ravel(), _TURNED).view(np.uint64)


def words(stacked: NDArray[np.uint8]) -> NDArray[np.uint64]:
    """Codes or masks of many templates, a row each."""
    return stacked.reshape(len(stacked), -1).view(np.uint64)


def distances(probe: Features, references: Features, chosen: Indices) -> Floats:
    from isoquality.recognition.hamming import least_distances

    found: Floats = least_distances(
        turned(probe["code"]),
        turned(probe["mask"]),
        words(references["code"]),
        words(references["mask"]),
        chosen,
        TYPICAL_BITS,
        LEAST_BITS,
    )
    return found


_BITS = ((COLUMNS, 2 * ROWS // 8), np.uint8)
COMPARATORS = (Comparator("iris-code", 1, {"code": _BITS, "mask": _BITS}, encode, distances),)
