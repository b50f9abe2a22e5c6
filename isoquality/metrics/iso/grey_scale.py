"""GREY_SCALE_UTILISATION, clause 6.2.5."""

import numpy as np

from isoquality.imaging.geometry import Pixels
from isoquality.imaging.histogram import Counts, histogram
from isoquality.metrics.regions import require_grey


def entropy(counts: Counts) -> float | None:
    used = counts[counts > 0]
    if not len(used):
        return None
    shares = used / used.sum()
    return abs(float(shares @ np.log2(shares)))


def grey_scale_utilisation(grey: Pixels) -> float | None:
    """Measure the entropy of the whole image's grey levels.

    Parameters
    ----------
    grey : (H, W) ndarray of uint8
        The image.

    Returns
    -------
    float or None
        0 to 8 bits; the standard requires 6 or more. None for an empty image.

    References
    ----------
    ISO/IEC 29794-6:2015, clause 6.2.5.

    Examples
    --------
    >>> from isoquality import metrics
    >>> from isoquality.synthetic import Eye, render
    >>> eye = render(Eye())
    >>> metrics.grey_scale_utilisation(eye.pixels // 128) <= 1
    True
    """
    require_grey(grey)
    return entropy(histogram(grey))
