"""Slight motion, which sharpening and noise hide from the pupil's edge alone.

Each cue has other causes: lashes soften the edge on one side, and a long lamp makes a long glint.
Motion is reported only where the edge, the glints and the texture show it in the same direction.
"""

from math import atan2, cos, radians, sin

import cv2
import numpy as np

from isoquality.imaging.geometry import Box, Floats, Pixels
from isoquality.imaging.histogram import histogram, median
from isoquality.metrics.estimates.edge_blur import EdgeBlur
from isoquality.segmentation import Label, Segmentation

_MIN_EDGE_RATIO = 1.45
_RADIUS = 50  # the iris is resampled to this for its texture
_MIN_PIXELS = 1200
_MIN_GRAIN, _MIN_GRAIN_ALONE = 1.25, 1.4  # detail across over along; with and without the edge
_GLINT_REACH = 0.7  # iris radii from the pupil's centre
_MIN_GLINT = 40  # grey levels above its background
_GLINT_FOOT = 0.2  # of its height: a glint is outlined low, where a streak's ends still show
_NEARBY = np.ones((5, 5), np.uint8)


def motion_streak(grey: Pixels, segmentation: Segmentation, edge: EdgeBlur) -> float | None:
    """The length of the motion in percent of the iris radius; 0 unless the cues agree."""
    if edge.ratio is not None and edge.ratio < _MIN_EDGE_RATIO:
        return 0.0
    found = _grain(grey, segmentation, None if edge.angle is None else radians(edge.angle))
    if found is None:
        return None
    grain, angle = found
    if grain < (_MIN_GRAIN if edge.smear else _MIN_GRAIN_ALONE):
        return 0.0
    glint = _glint_length(grey, segmentation, angle)
    if glint is None or edge.smear is None:
        return edge.smear if glint is None else glint
    return float((glint * edge.smear) ** 0.5)


def _grain(
    grey: Pixels, segmentation: Segmentation, angle: float | None
) -> tuple[float, float] | None:
    """Fine detail across a direction over that along it; by default the smoothest direction."""
    box = segmentation.iris.box(1.1).within(Box.of(grey))
    scale = _RADIUS / segmentation.iris.radius
    if min(box.shape) * min(scale, 1) < 16:
        return None
    patch = cv2.resize(grey[box.slices], None, None, scale, scale, cv2.INTER_AREA)
    size = patch.shape[::-1]
    labels = cv2.resize(segmentation.labels(box), size, interpolation=cv2.INTER_NEAREST)
    iris = cv2.erode((labels == Label.IRIS.value).view(np.uint8), _NEARBY)
    if cv2.countNonZero(iris) < _MIN_PIXELS:
        return None
    smooth = cv2.GaussianBlur(patch.astype(np.float32), (5, 5), 0.7)
    xx, yy, xy = (cv2.Sobel(smooth, -1, *order) for order in ((2, 0), (0, 2), (1, 1)))
    if angle is None:
        weights = np.sign(xx + yy) * iris
        angle = atan2(-2 * float((weights * xy).sum()), float((weights * (yy - xx)).sum())) / 2
    x, y = cos(angle), sin(angle)
    along = x * x * xx + 2 * x * y * xy + y * y * yy
    along, across = np.abs(along), np.abs(xx + yy - along)
    # Motion smears the lashes too, so it must show in the whole patch as well as in the iris.
    ratios = (cv2.mean(across, m)[0] / (cv2.mean(along, m)[0] + 1e-6) for m in (iris, None))
    return min(ratios), angle


def _glint_length(grey: Pixels, segmentation: Segmentation, angle: float) -> float | None:
    """How much longer the glints are along a direction than across it, in quadrature."""
    glints = _glints(grey, segmentation)
    if glints is None:
        return None
    dx, dy = (cv2.Sobel(glints, -1, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
    x, y = cos(angle), sin(angle)
    # A shape's mean chord is twice its area over its total variation, however many pieces it has.
    along, across = (
        2 * float(glints.sum()) / (float(np.abs(slope).sum()) + 1e-6)
        for slope in (x * dx + y * dy, x * dy - y * dx)
    )
    return float(100 * max(0, along**2 - across**2) ** 0.5 / segmentation.iris.radius)


def _glints(grey: Pixels, segmentation: Segmentation) -> Floats | None:
    """1 in the glints and 0 outside; None if there are none."""
    pupil = segmentation.pupil
    box = pupil.box(_GLINT_REACH * segmentation.iris.radius / pupil.radius).within(Box.of(grey))
    if min(box.shape) < 8:
        return None
    window, labels = cv2.GaussianBlur(grey[box.slices], (3, 3), 0), segmentation.labels(box)
    in_pupil = pupil.disc(box, 0.85)
    dark, light = (
        median(histogram(np.asarray(window, np.uint8), region))
        for region in (in_pupil, labels == Label.IRIS.value)
    )
    if dark is None or light is None:
        return None
    searched = cv2.dilate((labels == Label.REFLECTION.value).view(np.uint8), _NEARBY)
    searched[in_pupil] = 1
    peak = cv2.minMaxLoc(window, searched)[1]
    if peak < dark + _MIN_GLINT:
        return None
    background = np.where(in_pupil, np.float32(dark), np.float32(light + _MIN_GLINT / 4))
    heights = (window - background) / np.maximum(peak - background, _MIN_GLINT)
    glints = np.asarray(np.clip(6 * (heights - _GLINT_FOOT) + 0.5, 0, 1) * searched, np.float32)
    return glints if glints.sum() >= 4 else None
