"""SHARPNESS, clause 6.2.10."""

import cv2
import numpy as np

from isoquality.geometry import Pixels
from isoquality.metrics.regions import require_grey

HALF_POWER = 1_800_000  # the standard's c: the power that scores 50
_STRIDE = 4
_SIZE = 9
# The top-left quarter of the standard's 9×9 Laplacian of Gaussian, which is symmetric.
_QUARTER = (
    (0, 1, 1, 2, 2),
    (1, 2, 4, 5, 5),
    (1, 4, 5, 3, 0),
    (2, 5, 3, -12, -24),
    (2, 5, 0, -24, -40),
)
_STRIP_PIXELS = 400_000  # keeps the intermediate arrays in the processor's cache


def sharpness(grey: Pixels) -> float | None:
    """The whole image's power in the standard's band, 0 to 100; None below 9×9 pixels.

    The standard sets no limit, and usable images score about 5 to 30. Gain, lashes and noise all
    raise it, so judge focus by `focus`.
    """
    power = sharpness_power(grey)
    return None if power is None else 100 * power**2 / (power**2 + HALF_POWER**2)


def sharpness_power(grey: Pixels) -> float | None:
    """The mean squared response at every fourth row and column, of windows inside the image."""
    require_grey(grey)
    if min(grey.shape) < _SIZE:
        return None
    rows, columns = ((length - _SIZE) // _STRIDE + 1 for length in grey.shape)
    step = max(1, _STRIP_PIXELS // (_STRIDE * grey.shape[1]))
    total = sum(
        _squared_responses(grey[_STRIDE * row :], min(step, rows - row), columns)
        for row in range(0, rows, step)
    )
    return float(total / (rows * columns))


def _squared_responses(grey: Pixels, rows: int, columns: int) -> float:
    """Add up the pixels that share a coefficient, and multiply only then."""
    height, width = _STRIDE * (rows + 1) + 1, _STRIDE * (columns + 2)
    strip = grey[:height, :width]
    if strip.shape[1] < width:  # pad to whole groups of four; the padding is never read
        strip = np.pad(strip, ((0, 0), (0, width - strip.shape[1])))
    phases = cv2.split(strip.reshape(height, -1, _STRIDE))

    # Every sum is a whole number below 2**24, so float32 is exact.
    responses = np.zeros((rows, columns), np.float32)
    for x, weights in enumerate(_QUARTER):
        left, right = (phases[n % _STRIDE][:, n // _STRIDE :][:, :columns] for n in (x, 8 - x))
        pairs = cv2.add(left, right, dtype=cv2.CV_16U)
        for y, weight in enumerate(weights):
            if weight:
                fours = pairs[y::_STRIDE][:rows] + pairs[8 - y :: _STRIDE][:rows]
                counted = (1 + (x == 4)) * (1 + (y == 4))  # the middle lines mirror themselves
                responses += fours * np.float32(weight / counted)
    return float(cv2.norm(responses, cv2.NORM_L2SQR))
