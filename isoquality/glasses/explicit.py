"""The explicit detector: measured reflections and edges (Struck 2017, sections 3.1 and 5.1.1)."""

from math import log, log1p, sqrt

import cv2
import numpy as np

from isoquality.glasses.components import Components, Counts
from isoquality.glasses.edges import edge_score
from isoquality.glasses.frame_lines import COLUMN, LONG, lines_of, trace
from isoquality.glasses.model_arrays import checked_arrays
from isoquality.glasses.reflections import blocks_of, local_brightness, reflection_score
from isoquality.glasses.region import EyeRegion, outside_eye
from isoquality.imaging.geometry import Floats
from isoquality.models import Models

MODEL = "glasses-explicit"
FEATURES = 29
REFLECTION_THRESHOLD, EDGE_THRESHOLD = 2.0, 4.5  # the paper's, sections 3.1.1 and 3.1.2

_SVM_MARGIN = 1.0  # the edge of a support vector machine's margin
_NARROW = 5.2  # iris radii across
_OVEREXPOSED = 190  # grey; glare can exceed such skin by only a third
_MAX_OVEREXPOSED_SHARE = 0.25  # of the area outside the eye


def fixed_thresholds(region: EyeRegion) -> float | None:
    """The paper's rule, needing no model: how far the higher score is past its threshold."""
    if region.is_tight_crop:
        return None
    reflection = reflection_score(blocks_of(region)) / REFLECTION_THRESHOLD
    return max(reflection, edge_score(region) / EDGE_THRESHOLD) - 1


class ExplicitDetector:
    """An RBF support vector machine on `features`."""

    def __init__(self, models: Models) -> None:
        self._mean, self._scale, self._vectors, self._weights, self._bias = checked_arrays(
            models,
            MODEL,
            mean=(FEATURES,),
            scale=(FEATURES,),
            vectors=("n", FEATURES),
            weights=("n",),
            bias=(),
        )
        self._lengths = np.square(self._vectors).sum(axis=1)

    def __call__(self, region: EyeRegion) -> float | None:
        """The decision value; None in a tight crop, near 0, or if low and a frame may be hidden."""
        if region.is_tight_crop:
            return None
        point = (features(region) - self._mean) * self._scale
        distances = self._lengths - 2 * (self._vectors @ point) + point @ point
        score = float(self._weights @ np.exp(-distances) + self._bias)
        if abs(score) < _SVM_MARGIN / 2 or (score < _SVM_MARGIN and _frame_may_be_hidden(region)):
            return None
        return score


def features(region: EyeRegion) -> Floats:
    """The paper's two scores, then local brightness, then the rims above and below the eye."""
    blocks = blocks_of(region)
    brightness = local_brightness(blocks)
    rows, columns = brightness.shape
    outside = outside_eye(region, blocks.step, blocks.step)[:rows, :columns]
    values = [
        min(reflection_score(blocks), 2 * REFLECTION_THRESHOLD),
        log1p(edge_score(region)),
        sqrt(brightness.max()),
        sqrt(cv2.minMaxLoc(brightness, outside)[1]),
        cv2.mean(blocks.means, outside)[0] / 255,
        cv2.minMaxLoc(blocks.means, outside)[1] / 255,
        float(region.iris_is_guessed),
    ]
    return np.array(values + _rim_features(region), np.float32)


def _rim_features(region: EyeRegion) -> list[float]:
    lines, outside = lines_of(region), outside_eye(region, COLUMN, 1)
    contrast = lines.texture * (100 / (cv2.meanStdDev(region.pixels)[1].item() + 4))
    columns = outside.shape[1]
    values = [log1p(cv2.mean(contrast, outside)[0]), region.iris.radius / (columns * COLUMN)]
    for strength in (lines.bright, lines.dark):
        # A rim that crosses the eye is still wider than any lid.
        values.append(trace(strength).widths().max(initial=0) / columns)
        values.append(float(cv2.minMaxLoc(strength, outside)[1]))
        found = trace(strength, outside)
        widths, heights = found.widths(), found.span(found.rows)
        above = heights[0] + heights[1] / 2 < region.iris.y
        for side in (above, ~above):
            values += _widest_line(found, widths * side, contrast)
    return values


def _widest_line(found: Components, widths: Counts, contrast: Floats) -> list[float]:
    """The widest line's width, thickness and contrast, and the total width of long lines."""
    if not np.count_nonzero(widths):
        return [0.0] * 4
    widest, columns = widths.argmax(), contrast.shape[1]
    (own,) = (found.numbers == widest).nonzero()
    along = contrast[found.rows[own], found.columns[own]]
    return [
        widths.item(widest) / columns,
        log(len(along) / widths.item(widest)),
        log1p(sum(along.tolist()) / len(along)),
        sqrt(sum(widths[widths > LONG * columns].tolist()) / columns),
    ]


def _frame_may_be_hidden(region: EyeRegion) -> bool:
    """Whether the image is too narrow, or its skin too overexposed, to show a frame."""
    if region.iris_is_guessed:
        return False
    if region.pixels.shape[1] < _NARROW * region.iris.radius:
        return True
    overexposed = (region.pixels[::8, ::8] > _OVEREXPOSED).view(np.uint8)
    return cv2.mean(overexposed, outside_eye(region, 8, 8))[0] > _MAX_OVEREXPOSED_SHARE
