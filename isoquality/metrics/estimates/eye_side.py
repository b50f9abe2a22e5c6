"""Which eye this is, as seen from in front of the person in an image that is not mirrored.

The pupil sits a little towards the nose, and the upper lashes grow thicker and lean towards the
temple. How much sclera shows on each side is no guide: it depends on the camera's position.
"""

from typing import Literal

import cv2
import numpy as np

from isoquality.imaging.geometry import Box, Pixels, shrink
from isoquality.segmentation import Segmentation

EyeSide = Literal["left", "right"]

# Log-odds of a left eye for each cue: the logistic fit that `benchmarks.estimates` prints.
WEIGHTS = (-62.9, 2.7, 8.7)
_MIN_LOG_ODDS = 3.0  # below which the side is not given
_MAX_OFFSET = 0.045  # iris radii; a turned eye gives more, so this cue never decides alone
_HALF_WIDTH, _ABOVE, _BELOW = 1.85, 1.3, 0.1  # the upper lid's surroundings, in iris radii
_RADIUS = 30  # pixels, after resampling
_MIN_HALF_WIDTH = 1.1  # that must be in the frame on both sides
_LID = np.ones((21, 1), np.uint8)  # reaches a third of a radius from the eye's opening
_MARGIN = np.ones((3, 3), np.uint8)


def eye_side(grey: Pixels, segmentation: Segmentation) -> EyeSide | None:
    """A left eye has the nose on the image's left. None when unsure."""
    odds = left_log_odds(grey, segmentation)
    return None if abs(odds) < _MIN_LOG_ODDS else "left" if odds > 0 else "right"


def left_log_odds(grey: Pixels, segmentation: Segmentation) -> float:
    """0 if too little of the eye's surroundings is in the frame."""
    if segmentation.is_turned:  # the cues lean with it, and a flip cannot be told from a half turn
        return 0
    found = cues(grey, segmentation)
    return sum(cue * weight for cue, weight in zip(found, WEIGHTS, strict=True)) if found else 0


def cues(grey: Pixels, segmentation: Segmentation) -> tuple[float, float, float] | None:
    """The pupil's offset, the balance of the lashes and their lean; mirroring negates each."""
    iris, pupil = segmentation.iris, segmentation.pupil
    x, y, radius = round(iris.x), round(iris.y), iris.radius
    reach = int(min(_HALF_WIDTH * radius, x, grey.shape[1] - 1 - x))
    box = Box(x - reach, y - round(_ABOVE * radius), x + reach + 1, y + round(_BELOW * radius))
    box = box.within(Box.of(grey))
    if reach < _MIN_HALF_WIDTH * radius or box.shape[0] < max(0.5 * radius, 8):
        return None
    size = (2 * round(reach * _RADIUS / radius), round(box.shape[0] * _RADIUS / radius))
    small = shrink(grey[box.slices], 2 * int(radius / _RADIUS / 2))
    lid = np.log(cv2.resize(small, size).astype(np.float32) + 10)
    labels = cv2.resize(segmentation.labels(box), size, interpolation=cv2.INTER_NEAREST_EXACT)
    opening = np.minimum(labels, 1)
    middle = size[0] // 2
    cv2.circle(opening, (middle, size[1] - 3), _RADIUS // 2, 1, cv2.FILLED)  # over glints
    margin = (cv2.dilate(opening, _LID) > cv2.dilate(opening, _MARGIN)).astype(np.float32)

    lashes = np.maximum(cv2.blur(lid, (9, 9)) - lid, 0) * margin
    left, right = (cv2.sumElems(half)[0] for half in (lashes[:, :middle], lashes[:, middle:]))
    across, down = cv2.Sobel(lid, -1, 1, 0) * margin, cv2.Sobel(lid, -1, 0, 1) * margin
    strength = np.sqrt(across * across + down * down) + 1e-6
    lean = -float((across * down / strength).sum() / strength.sum())
    offset = min(max((pupil.x - iris.x) / radius, -_MAX_OFFSET), _MAX_OFFSET)
    return offset, (right - left) / (right + left + 1e-6), lean
