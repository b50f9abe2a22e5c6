"""Whether the best circle, with its lids, is an eye at all."""

import numpy as np

from isoquality.imaging.geometry import Box
from isoquality.segmentation.classical.lids import Lids
from isoquality.segmentation.classical.patch import Patch, log_of, median_of, offsets
from isoquality.segmentation.classical.verification import VerifiedIris

MIN_IN_GREY, MIN_IN_COLOUR = 1.42, 2.15  # most other round objects stay below these
STEP = 4  # pixels between samples


def is_eye(patch: Patch, found: VerifiedIris, lids: Lids) -> bool:
    """`patch` holds the whole eye opening.

    A colour eye may show no pupil and half a limbus. Its surroundings make up for that: skin and
    sclera vary little in hue and are not green, the sclera is brighter than the iris, and the
    lids are apart.
    """
    if not patch.in_colour:
        return found.evidence + 2 * lids.evidence >= MIN_IN_GREY
    x, y = offsets(patch.view.to_view(found.iris), Box.of(patch.red))
    x, y = x[:, ::STEP], y[::STEP]
    red, green, blue = np.moveaxis(log_of(patch.pixels[::STEP, ::STEP]), 2, 0)
    distance, opening = np.sqrt(x * x + y * y), lids.opening(x, y)
    disc, around = distance < 0.9, distance > 1.1
    sclera = np.sort(blue[opening & around & (distance < 1.6)])
    if not (len(sclera) and (opening & disc).any()):
        return False
    contrast = float(sclera[4 * len(sclera) // 5]) - median_of(blue, opening & disc)
    evidence = found.evidence + 1.1 * lids.evidence + 0.65 * min(max(contrast, 0), 1)
    redness = (red - green)[around]
    evidence += 0.75 * opening[disc].mean() - 1.5 * min(redness.std(), 0.4)
    evidence -= 0.8 * np.mean(redness < -0.05)
    return bool(evidence >= MIN_IN_COLOUR)
