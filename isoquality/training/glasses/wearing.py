"""Put drawn glasses on a bare eye, and tell whether they show in the finished picture."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from isoquality.imaging.geometry import Circle, Floats, Pixels
from isoquality.synthetic.glasses import draw_glasses

_PLAIN_RIMS = 0.45  # share of the pairs that are denied glare, which is the easier sign
_MIN_RIM, _MIN_GLARE = 650, 150  # pixels
_BROW_ROWS = 14  # at the top, where a sliver of frame cannot be told from a brow
_CORNEAL_GLARE = 1.7  # iris radii within which a bare eye can have glare too


class Worn(NamedTuple):
    pixels: Pixels
    glare: Floats
    frame: Floats


def with_glasses(pixels: Pixels, eye: Circle, rng: Generator) -> Worn:
    # A small pair brings its rim into a close-up.
    radius = min(max(eye.radius * rng.uniform(0.82, 1.15), 24), 65)
    plain = rng.random() < _PLAIN_RIMS
    image = pixels * np.float32(1 / 255)
    drawn, glare, frame = draw_glasses(image, Circle(eye.x, eye.y, radius), rng, plain=plain)
    return Worn(np.asarray(cv2.convertScaleAbs(drawn, alpha=255)), glare, frame)


def shows(worn: Worn, bare: Pixels, eye: Circle) -> bool:
    """Whether enough rim or glare stands out. Wearers without any would teach false alarms."""
    change = cv2.subtract(worn.pixels, bare, dtype=cv2.CV_16S)
    lines = cv2.absdiff(cv2.blur(change, (3, 3)), cv2.blur(change, (17, 17)))  # without the tint
    rim = (worn.frame > 0.3) & (lines > 4 + round(0.11 * bare[::8, ::8].std()))
    if np.count_nonzero(rim[_BROW_ROWS:]) > _MIN_RIM:
        return True
    cv2.circle(change, (round(eye.x), round(eye.y)), round(_CORNEAL_GLARE * eye.radius), (0,), -1)
    return bool(np.count_nonzero((worn.glare > 0.6) & (change > 50)) > _MIN_GLARE)
