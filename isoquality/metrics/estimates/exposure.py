"""Why a picture uses few grey levels."""

from typing import Literal

import numpy as np

from isoquality.imaging.geometry import Pixels
from isoquality.imaging.histogram import histogram
from isoquality.metrics.estimates.compression import blockiness
from isoquality.metrics.iso.grey_scale import entropy

Exposure = Literal["dark", "bright", "padded", "compressed", "flat"]

_WHITE, _MAX_CLIPPED = 250, 0.1  # a grey level, and the share of pixels that may reach it
_DARK, _BRIGHT = 96, 160  # nine pixels in ten lie below the first, or above the second
_MIN_PADDING = 0.05  # share of the pixels at one level
_SPIKE = 5  # times as many pixels as at the levels near it
_ENOUGH_BITS = 6
_BLOCKY = 1.7


def exposure(grey: Pixels) -> Exposure:
    """The likeliest cause, given that the entropy is low; "flat" if none stands out."""
    counts = histogram(grey)
    if counts[_WHITE:].sum() > _MAX_CLIPPED * grey.size:
        return "bright"
    level, rest = int(counts.argmax()), counts.copy()
    rest[max(0, level - 1) : level + 2] = 0  # JPEG spreads a bar over a few levels
    nearby = rest[max(0, level - 4) : level + 5].max()
    spike = rest.any() and counts[level] > max(_MIN_PADDING * grey.size, _SPIKE * nearby)
    if spike and (entropy(rest) or 0) >= _ENOUGH_BITS:
        return "padded"
    low, high = counts.cumsum().searchsorted(np.multiply((0.1, 0.9), grey.size))
    if high < _DARK:
        return "dark"
    if (blockiness(grey) or 0) > _BLOCKY:
        return "compressed"
    return "bright" if low > _BRIGHT else "padded" if spike else "flat"
