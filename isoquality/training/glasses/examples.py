"""Labelled views, and the random variations on which all three detectors are trained."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from isoquality.glasses.region import HEIGHT, WIDTH, guess_iris
from isoquality.imaging.geometry import Circle, Pixels
from isoquality.imaging.view import Points
from isoquality.training.glasses import augment, camera, face, makeup, scenes, wearing

RENDERED = "<rendered>"  # the sensor of the examples that no camera took

# For bare eyes, eyes behind glasses and pictures without an open eye: the share of the draws, and
# the power of a sensor's image count in proportion to which it is drawn.
_SHARES, _SENSOR_BALANCE = np.array([0.6, 0.29, 0.11]), (0.7, 0.6, 0.25)
# The share of the real and of the rendered bare eyes that are given a pair.
_DRAWN_GLASSES = 0.35, 0.62
_CLOSE_UPS = 0.25  # share of the bare eyes


@dataclass(frozen=True, eq=False)
class Example:
    pixels: Pixels  # of a view
    glasses: bool
    sensor: str
    eye: bool = True  # an open eye is there, though glare may hide it
    iris: Circle | None = None
    lids: Points | None = None  # see `makeup.lids_of`


def sampling_weights(examples: Sequence[Example]) -> NDArray[np.float64]:
    """The weight of each example in sampling, which balances classes and sensors."""
    kinds = np.array([int(one.glasses) if one.eye else 2 for one in examples])
    groups = [(kind, one.sensor) for kind, one in zip(kinds.tolist(), examples, strict=True)]
    counts = Counter(groups)
    weights = np.array([counts[group] ** (_SENSOR_BALANCE[group[0]] - 1) for group in groups])
    weights *= (_SHARES / np.bincount(kinds, weights, 3).clip(1e-9))[kinds]
    return np.asarray(weights / weights.sum())


def variation(example: Example, rng: Generator) -> Example:
    """A random 320×240 variation on the example. It may have been given glasses."""
    pixels, iris, glasses = _groomed(example, rng), example.iris, example.glasses
    close_up = not glasses and rng.random() < (_CLOSE_UPS if example.eye else 0.7)
    if close_up or pixels.shape != (HEIGHT, WIDTH) or rng.random() < 0.7:
        pixels, iris = augment.reframed(pixels, iris, rng, close_up=close_up)
    eye = iris or guess_iris(pixels)
    pixels = augment.with_distractors(pixels, eye, rng)
    if not example.eye:
        pixels = augment.with_objects(pixels, rng)
    if rng.random() < 0.15:
        pixels = face.with_fringe(pixels, rng)
    if not glasses and rng.random() < 0.1:
        pixels = face.with_background(pixels, scenes.scene(rng), eye, rng)
    if rng.random() < (0.03 if glasses else 0.09):
        pixels = camera.with_dark_surround(pixels, rng)
    if rng.random() < 0.14:
        pixels = camera.with_saturated_skin(pixels, rng, mildly=glasses)
    share = _DRAWN_GLASSES[example.sensor == RENDERED] / (1 if example.eye else 2)
    worn = wearing.with_glasses(pixels, eye, rng) if not glasses and rng.random() < share else None
    seed = int(rng.integers(2**63))
    pixels = _captured(pixels, seed)
    if worn:
        worn = worn._replace(pixels=_captured(worn.pixels, seed))
        if wearing.shows(worn, pixels, eye):
            pixels, glasses = worn.pixels, True
    if glasses and example.iris and rng.random() < 0.06:
        pixels, iris = augment.with_glare_over(pixels, eye, rng), None
    if rng.random() < 0.12:
        pixels = camera.with_padding(pixels, rng, thin=glasses)
    return Example(pixels, glasses, example.sensor, example.eye, iris)


def _captured(pixels: Pixels, seed: int) -> Pixels:
    """The picture as another camera takes it; the same seed gives the same camera."""
    rng = np.random.default_rng(seed)
    return camera.through_another_camera(pixels, rng) if rng.random() < 0.85 else pixels


def _groomed(example: Example, rng: Generator) -> Pixels:
    """Wearers get make-up too, or it would be learnt as a sign of a bare eye."""
    pixels, iris, lids = example.pixels, example.iris, example.lids
    if iris and lids is not None:
        if rng.random() < 0.3:
            pixels = face.with_folds(pixels, iris, lids, rng)
        if rng.random() < 0.12:
            pixels = makeup.with_pale_liner(pixels, iris, lids, rng)
        if rng.random() < 0.3:
            pixels = makeup.with_makeup(pixels, iris, lids, rng)
        if rng.random() < 0.2:
            pixels = makeup.with_shine(pixels, iris, lids, rng)
    if iris and rng.random() < (0.1 if example.glasses else 0.38):
        pixels = makeup.with_brow(pixels, iris, rng)
    if iris and rng.random() < 0.2:
        pixels = face.with_gloss(pixels, iris, rng)
    return pixels
