"""Pseudo-label eyes with the networks trained so far, keeping only consistent labels."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from math import prod
from pathlib import Path

import cv2
import numpy as np

from isoquality.imaging.geometry import Box, Circle, Pixels
from isoquality.imaging.image import Image, load_image
from isoquality.imaging.outline import Outline
from isoquality.imaging.view import View
from isoquality.segmentation.neural import NeuralSegmenter
from isoquality.segmentation.neural.inputs import CROP, Pyramid
from isoquality.segmentation.neural.prediction import IRIS, OPENING
from isoquality.training.segmenter.example import (
    Example,
    Mask,
    fit_outline,
    stack,
    with_estimated_occluders,
)
from isoquality.training.segmenter.sources import circle_in

_MIN_PRESENCE = 0.7
_MIN_AGREEMENT = 0.9  # IoU of an image's and its mirror image's visible iris
_RADIUS_SPREAD = 0.13  # among images of one eye
_MIN_BOX_OVERLAP = 0.55
_KNOWN_REACH = 1.8


def box_of(mask: Mask) -> Box:
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    return Box(x, y, x + width, y + height)


def box_overlap(one: Box, other: Box) -> float:
    """Intersection over union."""
    shared, first, second = (prod(box.shape) for box in (one.within(other), one, other))
    return float(shared / max(first + second - shared, 1))


def _visible_iris(example: Example) -> Mask:
    assert example.iris is not None
    return (example.iris.depth(Box.of(example.layers)) > 0) & (example.layers[..., 1] > 127)


def _predict(segmenter: NeuralSegmenter, grey: Pixels, near: Circle) -> Example | None:
    prediction = segmenter.refine(Pyramid(grey), near)
    if prediction.presence < _MIN_PRESENCE:
        return None
    logits = cv2.resize(prediction.shape_logits[OPENING], (CROP.right, CROP.bottom))
    opening = np.asarray(127.5 + 127.5 * np.tanh(logits / 2), np.uint8)
    layers = stack(grey, prediction.view.inverse(Box.of(grey)).resample(opening) / 255)
    return Example(
        layers, prediction.outline(IRIS), prediction.pupil(grey).outline, (), _KNOWN_REACH
    )


def consistent_label(
    segmenter: NeuralSegmenter, grey: Pixels, near: Circle, agreement: float = _MIN_AGREEMENT
) -> Example | None:
    """Average the networks' predictions for an image and its mirror image."""
    last = grey.shape[1] - 1
    direct = _predict(segmenter, grey, near)
    mirrored = _predict(segmenter, grey[:, ::-1].copy(), replace(near, x=last - near.x))
    if direct is None or mirrored is None:
        return None
    mirrored = mirrored.moved(
        mirrored.layers[:, ::-1].copy(), np.array([[-1.0, 0, last], [0, 1, 0]])
    )
    one, other = _visible_iris(direct), _visible_iris(mirrored)
    if (one & other).sum() <= agreement * (one | other).sum():
        return None

    def mean(first: Outline | None, second: Outline | None) -> Outline:
        assert first is not None and second is not None
        return fit_outline(np.mean([first.points, second.points], axis=0))

    layers = np.asarray(cv2.addWeighted(direct.layers, 0.5, mirrored.layers, 0.5, 0), np.uint8)
    # Sharpen the averaged mask, or lid edges would get softer with each round.
    layers[..., 1] = np.clip(2.0 * layers[..., 1] - 127.5, 0, 255)
    iris, pupil = mean(direct.iris, mirrored.iris), mean(direct.pupil, mirrored.pupil)
    return replace(direct, layers=layers, iris=iris, pupil=pupil)


def self_labelled(
    segmenter: NeuralSegmenter, paths: Sequence[Path], by_eye: bool
) -> Iterator[Example]:
    """Pseudo-label images. With `by_eye`, a folder is one eye, and outlying radii are dropped."""
    for _, group in groupby(paths, lambda path: path.parent if by_eye else path):
        labelled = []
        for path in group:
            grey = load_image(path).grey
            found = segmenter.find(grey)
            example = consistent_label(segmenter, grey, found[0].iris) if found else None
            if example is not None:
                labelled.append((found[0].iris.radius, example))
        usual = np.median([radius for radius, _ in labelled] or [1])
        for radius, example in labelled:
            if abs(radius / usual - 1) < _RADIUS_SPREAD:
                yield with_estimated_occluders(example.compact())


def box_labelled(segmenter: NeuralSegmenter, image: Image, boxes: list[Box]) -> Iterator[Example]:
    """The networks' labels, stretched so that each visible iris fills its known box."""
    for whole_box in boxes:
        near = circle_in(whole_box).box(9).within(Box.of(image.grey))
        box = whole_box.relative_to(near)
        example = consistent_label(segmenter, image.grey[near.slices].copy(), circle_in(box), 0.7)
        if (
            example is None
            or box_overlap(seen := box_of(_visible_iris(example)), box) < _MIN_BOX_OVERLAP
        ):
            continue
        high, wide = np.divide(box.shape, seen.shape)
        was, now = circle_in(seen), circle_in(box)
        lids = np.array([[wide, 0, now.x - wide * was.x], [0, high, now.y - high * was.y]])
        example.layers[..., 1] = cv2.warpAffine(example.layers[..., 1], lids, near.shape[::-1])
        discs = np.array([lids[0], [0, wide, now.y - wide * was.y]])
        others = tuple(circle_in(other.relative_to(near)) for other in boxes if other != whole_box)
        iris = example.moved(example.layers, discs).iris
        yield with_estimated_occluders(replace(example, iris=iris, others=others).compact())


def hard_negatives(
    segmenter: NeuralSegmenter, example: Example, scales: int = 14
) -> Iterator[Example]:
    """The locator's false proposals, at many scales, in a picture whose irises are all known."""
    height, width = example.layers.shape[:2]
    pyramid = Pyramid(example.layers[..., 0].copy())
    if example.iris:
        irises = (example.iris.circle, *example.others)
        example = replace(example, iris=None, pupil=None, others=irises)
    for scale in np.geomspace(0.8, max(height, width) / 80, scales).tolist():
        view = View(0, 0, scale, *(16 * int(side / scale / 16 + 1) for side in (width, height)))
        for place, _ in segmenter.propose(pyramid, view):
            if place.radius > 7 and not any(_matches_iris(place, iris) for iris in example.others):
                yield replace(example, hard_negative=place)


def _matches_iris(place: Circle, iris: Circle) -> bool:
    apart = abs(complex(place.x - iris.x, place.y - iris.y))
    return apart < 1.2 * iris.radius and place.radius < 2 * iris.radius
