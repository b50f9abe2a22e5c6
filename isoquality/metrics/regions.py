"""Sets of pixels that are shared by the metrics."""

import numpy as np
from numpy.typing import NDArray

from isoquality.errors import ImageError
from isoquality.imaging.geometry import Pixels
from isoquality.segmentation import Label

Region = NDArray[np.bool_]

_FIRST_SEEN, _LAST_SEEN = Label.SCLERA.value, Label.PUPIL.value


def require_grey(grey: Pixels) -> None:
    if not (isinstance(grey, np.ndarray) and grey.ndim == 2 and grey.dtype == np.uint8):
        raise ImageError("the metrics are defined on 8-bit grey: pass a 2-D uint8 array")


def unoccluded(labels: Pixels) -> Region:
    """Sclera, iris and pupil alike: true edges stray across the circles, yet hide nothing."""
    return labels - _FIRST_SEEN <= _LAST_SEEN - _FIRST_SEEN  # a lower label wraps round to 255
