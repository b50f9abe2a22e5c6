"""Pair each drawn print with a camera that resolves it.

A print that is blurred away looks like a smooth iris with a limbal ring. A network that is told to
find those flags live eyes.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from isoquality.detectors.lenses.strip import SPACING, cut_strip
from isoquality.imaging.geometry import Circle, Floats
from isoquality.synthetic.lenses import Lens, random_lens
from isoquality.synthetic.lenses.printing import lens_print
from isoquality.synthetic.lenses.screens import PLATE_RADIUS
from isoquality.synthetic.optics import defocus
from isoquality.training.lenses.camera import Quality

_MIN_CONTRAST = 0.028  # RMS of the print's detail after blur, as a share of the iris's grey level
_EASE = {"grid": 0.65, "rings": 0.8, "costume": 0}  # regular prints show at a lower contrast
_TRIES = 8  # cameras for one print
_OUTER_ROWS = slice(18, 54)


def visible_prints(styles: Sequence[str], rng: Generator) -> Iterator[tuple[Lens, Quality]]:
    """One design after another, each worn in new ways for as long as cameras are found for it."""
    while True:
        design = random_lens(rng, styles)
        strip, failures = _on_a_blank_iris(design), 0
        while failures < _TRIES:
            quality = Quality.random(rng)
            needed = max(_MIN_CONTRAST, quality.noise) * _EASE.get(design.style, 1)
            if _contrast(strip, quality.blur) >= needed:
                yield replace(random_lens(rng), style=design.style, seed=design.seed), quality
            else:
                failures += 1


def _on_a_blank_iris(lens: Lens) -> Floats:
    cover, ink = cv2.split(lens_print(lens.style, lens.seed))
    middle = (len(cover) - 1) / 2
    grey = np.asarray(cv2.convertScaleAbs(1 - cover + ink, alpha=100), np.uint8)
    return cut_strip(grey, Circle(middle, middle, PLATE_RADIUS)) / np.float32(100)


def _contrast(strip: Floats, blur: float) -> float:
    """Of detail along the circles: a plain ring has none."""
    seen = defocus(strip, blur / SPACING)[_OUTER_ROWS]
    return float((seen - cv2.blur(seen, (9, 1))).std())
