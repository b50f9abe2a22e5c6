"""The `iris-code` comparator: phase bits of the rubber sheet, and Hamming distance (Daugman)."""

import cv2
import numpy as np

from isoquality.geometry import Floats
from isoquality.image import Image
from isoquality.recognition.comparator import Comparator, Features, Indices
from isoquality.rubber_sheet import unwrap
from isoquality.segmentation import Segmentation

ROWS, COLUMNS = 16, 256
TURNS = np.arange(-12, 13)
TYPICAL_BITS, LEAST_BITS = 4000.0, 200
_F = np.maximum(np.fft.fftfreq(COLUMNS), 1e-9)
_GABOR = np.exp(-(np.log(_F * 18) ** 2) / (2 * np.log(0.5) ** 2))


def encode(image: Image, segmentation: Segmentation) -> Features | None:
    pixels, usable = unwrap(image.grey, segmentation, (2 * ROWS, COLUMNS))
    if usable.mean() < 0.05:
        return None
    weights = usable.astype(np.float32)
    level = cv2.GaussianBlur(pixels * weights, (0, 0), 8, sigmaY=1)
    level /= cv2.GaussianBlur(weights, (0, 0), 8, sigmaY=1) + 1e-3
    detail = (pixels - level) * weights
    response = np.fft.ifft(np.fft.fft(detail[::2] + detail[1::2]) * _GABOR)
    parts = np.concatenate([response.real, response.imag])
    valid = np.tile(usable[::2] & usable[1::2], (2, 1))
    if not valid.any():
        return None
    valid &= abs(parts) > np.percentile(abs(parts)[valid], 20)
    code, mask = (np.packbits(bits.T).view(np.uint64) for bits in (parts > 0, valid))
    return {"code": code, "mask": mask}


def distances(probe: Features, references: Features, chosen: Indices) -> Floats:
    from isoquality.recognition.hamming import least_distances

    order = (np.arange(COLUMNS) - TURNS[:, None]) % COLUMNS
    code, mask = (probe[name].view(np.uint32)[order].view(np.uint64) for name in ("code", "mask"))
    found: Floats = least_distances(
        code, mask, references["code"], references["mask"], chosen, TYPICAL_BITS, LEAST_BITS
    )
    return found


_WORDS = ((128,), np.uint64)
COMPARATORS = (Comparator("iris-code", 1, {"code": _WORDS, "mask": _WORDS}, encode, distances),)
