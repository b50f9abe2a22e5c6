"""Measure a segmenter on held-out captures that have no masks, and say which of two is better."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from isoquality.assessment.assessor import Assessor
from isoquality.imaging.geometry import Box, Floats
from isoquality.imaging.image import Image
from isoquality.metrics.estimates.texture import iris_detail
from isoquality.performance.options import ScoreScale
from isoquality.performance.statistics.curve import Curve, d_prime, mean_and_variance
from isoquality.segmentation import Segmentation
from isoquality.training.adapt.splitting import Numbers, encoded
from isoquality.training.score.degradations import degrade
from isoquality.training.score.examples import distances_among
from isoquality.training.segmenter.evaluation import compare, mask_figures
from isoquality.training.segmenter.example import Example, Mask
from isoquality.training.segmenter.masks import RING_LABELS
from isoquality.training.segmenter.truth import Truth

_MIN_PAIRS = 30
_CHANCE = 0.5  # the distance that a failed comparison counts as
_DISTURBANCES, _STRENGTH = ("defocus", "noise", "exposure", "motion"), 0.5


@dataclass(frozen=True)
class Trial:
    """The last two are of rendered pictures, and the others of held-out captures."""

    found: float  # the share with an iris
    steadiness: float  # IoU of the iris between the lids with that of a mirrored, degraded copy
    specks: float  # the share of the usable iris that is lashes and glints, by the pixels
    separation: float | None  # d′ of the iris code; None with too few mated pairs
    eer: float | None
    rendered_iou: float
    false_irises: float  # the share of pictures with no eye in which one is found


class Pairs(NamedTuple):
    """Each pair of captures of known eyes once, as indices. One person's two eyes are no pair."""

    mated: tuple[Numbers, Numbers]
    non_mated: tuple[Numbers, Numbers]

    @classmethod
    def of(cls, eye: Numbers, person: Numbers) -> "Pairs":
        first, second = np.triu_indices(len(eye), 1)
        mated, apart = eye[first] == eye[second], person[first] != person[second]
        return cls((first[mated], second[mated]), (first[apart], second[apart]))


def trial(
    assessor: Assessor, images: Sequence[Image], pairs: Pairs, rendered: Sequence[Example]
) -> Trial:
    found = [assessor.segment(image) for image in images]
    seen = list(zip(images, found, strict=True))
    distances = distances_among([encoded(*each) for each in seen])
    steadiness = [_steadiness(assessor, *each, number) for number, each in enumerate(seen)]
    specks = [iris_detail(image.grey, one).specks for image, one in seen if one]
    truths = [_truth(example) for example in rendered if not example.others]
    figures = [compare(assessor.segment(truth.image), truth) for truth in truths]
    return Trial(
        float(np.mean([one is not None for one in found])),
        float(np.mean(steadiness)),
        float(np.mean([share for share in specks if share is not None] or [0])) / 100,
        *matching(distances, pairs),
        float(np.mean([one["iou"] for one in figures if "iou" in one] or [0])),
        float(np.mean([one["found"] for one in figures if "iou" not in one] or [0])),
    )


def objection(before: Trial, after: Trial) -> str | None:
    """Why `after` is not to replace `before`: it must gain on the captures, and lose on nothing.

    Each change is in units of its margin, within which it counts as neither.
    """
    separation = (after.separation or 0) / before.separation - 1 if before.separation else 0
    on_captures = {
        "finds fewer irises": (after.found - before.found) / 0.001,
        "outlines them less steadily": (after.steadiness - before.steadiness) / 0.005,
        "leaves more specks in its masks": (before.specks - after.specks) / 0.0005,
        "tells eyes apart less well": separation / 0.02,
    }
    changes = on_captures | {
        "outlines rendered eyes less well": (after.rendered_iou - before.rendered_iou) / 0.015,
        "finds more irises where there are none": (before.false_irises - after.false_irises) / 0.05,
    }
    if losses := [loss for loss, change in changes.items() if change < -1]:
        return f"it {' and '.join(losses)}"
    return None if max(on_captures.values()) > 1 else "it is no better"


def _steadiness(assessor: Assessor, image: Image, found: Segmentation | None, number: int) -> float:
    if found is None:
        return 0.0
    kind, rng = _DISTURBANCES[number % len(_DISTURBANCES)], np.random.default_rng(number)
    copy = cv2.flip(degrade(image.grey, found.iris, kind, _STRENGTH, rng), 1)
    again = assessor.segment(Image(np.asarray(copy, np.uint8)))

    def ring(segmentation: Segmentation) -> Mask:
        return np.isin(segmentation.labels(Box.of(image.grey)), RING_LABELS)

    return mask_figures(ring(again)[:, ::-1], ring(found))["iou"] if again else 0.0


def matching(distances: Floats, pairs: Pairs) -> tuple[float | None, float | None]:
    """The d′ and the EER."""
    if min(len(pairs.mated[0]), len(pairs.non_mated[0])) < _MIN_PAIRS:
        return None, None
    mated, others = (
        np.sort(-np.minimum(distances[which], _CHANCE, dtype=float)) for which in pairs
    )
    eer = Curve(mated, others, ScoreScale("distance")).hull_eer()
    return d_prime(mean_and_variance(mated), mean_and_variance(others)), eer


def _truth(example: Example) -> Truth:
    image, box = Image(example.layers[..., 0].copy()), Box.of(example.layers)
    if example.iris is None or example.pupil is None:
        return Truth(image)
    ring = (example.iris.depth(box) > 0) & (example.pupil.depth(box) < 0)
    return Truth(image, ring & (example.layers[..., 1] > 127))
