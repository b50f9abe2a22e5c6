"""The refiner's output for one crop, and the `Segmentation` that it gives."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil, pi, sqrt

import cv2
import numpy as np
from numpy.typing import NDArray

from isoquality.imaging.geometry import Box, Circle, Floats, Pixels
from isoquality.imaging.image import Image
from isoquality.imaging.outline import RAY_COS, RAY_SIN, Outline
from isoquality.imaging.view import View
from isoquality.segmentation.limbus import refine_limbus
from isoquality.segmentation.neural.inputs import CROP, CROP_IRIS, EDGE_SOFTNESS
from isoquality.segmentation.pupil_edge import TracedPupil, trace_pupil
from isoquality.segmentation.result import ALL_LABELS, Label, Segmentation

IRIS, PUPIL, OPENING = range(3)
_LOGIT_LEVELS = 16  # grey levels per logit, with 0 at 127.5
# Logits of opening, lashes and glare at which the usable area of rendered eyes is unbiased.
_THRESHOLDS = (0.2, -0.3, -0.5)
_LASH_SPAN = 0.1  # iris radii either side of a pixel over which the local mean is taken
_LASH_GAIN, _LASH_BOOST = 10, 3.0  # logits per unit of relative darkness, and their cap
_RAY_STEPS = (np.arange(24, dtype=np.float32)[:, None] + 0.5) / 12  # out to twice the radius
_RAY_X, _RAY_Y = _RAY_STEPS * RAY_COS, _RAY_STEPS * RAY_SIN
_RAY_SHARES = np.full(len(_RAY_STEPS), 1 / len(_RAY_STEPS), np.float32)
_EDGE_REACH = 0.04  # iris radii within which the true pupil edge is sought
_FINEST_RADIUS = 160  # pixels; lids and lashes are drawn with the iris at least this large
_MAX_PUPIL_RATIO = 0.95
_BITS = _OPEN, _LASH, _GLARE = 4, 8, 16  # flags; the two low bits hold sclera, iris or pupil


def _label(bits: int) -> int:
    part = bits % _OPEN
    if not bits & _OPEN or (bits & (_LASH | _GLARE) and part != Label.IRIS):
        return Label.OTHER
    return Label.REFLECTION if bits & _GLARE else Label.LASH if bits & _LASH else part


def _sharpen_lashes(lashes: Pixels, grey: Pixels, radius: float) -> Pixels:
    """Lashes are finer than the crop's pixels: favour the darker pixels where some are likely."""
    around = cv2.blur(grey, (int(_LASH_SPAN * radius) * 2 + 1, 1))
    darkness = cv2.subtract(around, grey)
    cv2.divide(darkness, around, darkness, _LASH_GAIN * _LOGIT_LEVELS)
    cv2.threshold(darkness, int(_LASH_BOOST * _LOGIT_LEVELS), 0, cv2.THRESH_TRUNC, darkness)
    return np.asarray(cv2.add(lashes, darkness, darkness))


_LABEL_OF_BITS = np.array([_label(bits) for bits in range(256)], np.uint8)


def _circle_of(cover: Floats) -> Circle:
    """The circle with a soft disc's area and centroid, in crop pixels."""
    # Faint scatter far from the disc would drag its centroid.
    moments = cv2.moments(cv2.threshold(cover, 0.02, 0, cv2.THRESH_TOZERO)[1])
    area = moments["m00"]
    if area == 0:
        return Circle(CROP_IRIS.x, CROP_IRIS.y, 1.0)
    # A logistic edge adds a fixed area to any disc.
    radius = sqrt(max(4 * area / pi - (pi * EDGE_SOFTNESS) ** 2 / 3, 1.0))
    return Circle(2 * moments["m10"] / area + 0.5, 2 * moments["m01"] / area + 0.5, radius)


@dataclass(frozen=True, eq=False)
class Prediction:
    """The refiner's output for the crop `view`."""

    view: View
    shape_logits: Floats  # of iris, pupil and eye opening, at half the crop's resolution
    occluder_logits: Floats  # of lashes and glare
    presence: float  # probability that an iris is in view
    confidence: float  # the network's estimate of its mask's IoU

    @cached_property
    def _discs(self) -> list[Circle]:
        covers = 0.5 + 0.5 * np.tanh(self.shape_logits[: PUPIL + 1] * np.float32(0.5))
        return [_circle_of(cover) for cover in covers]

    @cached_property
    def iris(self) -> Circle:
        return self.view.to_image(self._discs[IRIS])

    @property
    def framing_error(self) -> float:
        """Error of the position and size that the crop assumed for the iris, in radii."""
        iris, view = self.iris, self.view
        assumed = view.to_image(CROP_IRIS)
        offset = abs(complex(iris.x - assumed.x, iris.y - assumed.y))
        return (offset + abs(iris.radius - assumed.radius)) / assumed.radius

    def outline(self, channel: int) -> Outline:
        """Where a disc's logit crosses 0, in image pixels."""
        disc = self._discs[channel]
        x = _RAY_X * (disc.radius / 2) + (disc.x / 2 - 0.25)
        y = _RAY_Y * (disc.radius / 2) + (disc.y / 2 - 0.25)
        logits = cv2.remap(self.shape_logits[channel], x, y, cv2.INTER_LINEAR, borderValue=-9.0)
        # Each sample counts for the share of its step that lies inside the edge.
        step = disc.radius / (12 * EDGE_SOFTNESS)  # in logits
        inside = _RAY_SHARES @ logits.clip(-step / 2, step / 2) / step + 0.5
        circle = self.view.to_image(disc)
        return Outline(circle, np.maximum(inside, 0.1) * (2 * circle.radius))

    @cached_property
    def layers(self) -> list[Pixels]:
        """Opening, lashes and glare at the crop's size; above 127 means yes."""
        logits = [
            cv2.resize(self.shape_logits[OPENING], (CROP.right, CROP.bottom)),
            *self.occluder_logits,
        ]
        zeros = (127.5 - _LOGIT_LEVELS * threshold for threshold in _THRESHOLDS)
        return [
            np.asarray(cv2.addWeighted(logit, _LOGIT_LEVELS, logit, 0, zero, dtype=cv2.CV_8U))
            for logit, zero in zip(logits, zeros, strict=True)
        ]

    @cached_property
    def _unoccluded(self) -> Pixels:
        opening, lashes, glare = self.layers
        clear = (opening > 128 + 2 * _LOGIT_LEVELS) & (
            np.maximum(lashes, glare) < 128 - _LOGIT_LEVELS
        )
        return np.asarray(clear).view(np.uint8)

    def visible(self, points: NDArray[np.complexfloating]) -> NDArray[np.bool_]:
        at = self.view.points_to_view(points).view(np.float32).reshape(1, -1, 2)
        return np.asarray(cv2.remap(self._unoccluded, at, None, cv2.INTER_NEAREST)[0] > 0)

    def pupil(self, grey: Pixels) -> TracedPupil:
        reach = max(2.0, _EDGE_REACH * self.iris.radius)
        return trace_pupil(grey, self.outline(PUPIL), reach, self.visible)

    def _flags(self, image: Image, box: Box, parts: Pixels, radius: float) -> Pixels:
        """The `_BITS` of each pixel of `box`. Around a very large iris, blocks share them."""
        factor = max(1, int(radius / _FINEST_RADIUS))
        height, width = (ceil(side / factor) for side in box.shape)
        seen = image.grey[box.slices]
        if factor > 1:
            seen = np.asarray(cv2.resize(seen, (width, height)))
            parts = np.asarray(cv2.resize(parts, (width, height), None, 0, 0, cv2.INTER_NEAREST))
        # Beside a bright sclera, paint or a glint, the iris itself would look as dark as a lash.
        level = cv2.mean(seen, (parts == Label.IRIS.value).view(np.uint8))[0]
        seen = np.asarray(cv2.threshold(seen, level, 0, cv2.THRESH_TRUNC)[1])
        to_image = self.view.inverse(box).resized(width, height)
        flags, lashes, glare = (to_image.resample(layer) for layer in self.layers)
        lashes = _sharpen_lashes(lashes, seen, radius / factor)
        for plane, bit in zip((flags, lashes, glare), _BITS, strict=True):
            cv2.threshold(plane, 127, bit, cv2.THRESH_BINARY, plane)
        flags |= lashes | glare
        if factor > 1:
            return np.asarray(
                cv2.resize(flags, box.shape[::-1], None, 0, 0, cv2.INTER_NEAREST_EXACT)
            )
        return flags

    def segmentation(self, image: Image, other_iris: Circle | None) -> Segmentation | None:
        grey = image.grey
        limbus = refine_limbus(grey, self.outline(IRIS), self.visible, masked=image.looks_masked)
        traced = self.pupil(grey)
        iris, pupil, box = limbus.circle, traced.outline.circle, self.view.box.within(Box.of(grey))
        if not 0 < pupil.radius < _MAX_PUPIL_RATIO * iris.radius or not min(box.shape):
            return None
        labels = np.full(box.shape, Label.SCLERA.value, np.uint8)
        limbus.fill(labels, box, Label.IRIS)
        traced.outline.fill(labels, box, Label.PUPIL)
        cv2.bitwise_or(labels, self._flags(image, box, labels, iris.radius), labels)
        cv2.LUT(labels, _LABEL_OF_BITS, labels)
        return Segmentation(
            iris,
            pupil,
            labels,
            traced.edge,
            self.confidence,
            origin=(box.left, box.top),
            other_iris=other_iris,
            provides=ALL_LABELS,
        )
