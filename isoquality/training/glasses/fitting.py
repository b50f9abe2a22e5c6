"""Labelled images, or rendered ones alone → a model folder."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from isoquality._util.extras import needs_extra
from isoquality._util.files import require_writable
from isoquality._util.progress import Progress, no_progress
from isoquality.glasses import DETECTORS, DetectorName
from isoquality.models import Network
from isoquality.segmentation.loading import load_segmenter
from isoquality.training.glasses.examples import Example
from isoquality.training.glasses.labels import Labelled, require_both_classes
from isoquality.training.glasses.rendered import rendered_examples

_MIN_STEPS, _MAX_STEPS, _STEPS_PER_IMAGE = 1500, 16000, 2
_IMAGES_PER_RENDERED, _MAX_RENDERED = 8, 1600
_OPEN_STEPS, _OPEN_EXAMPLES, _MIN_OPEN_EXAMPLES = 9000, 4000, 16


@dataclass(frozen=True)
class Training:
    """`steps` is the length of training; by default it follows the number of images.

    `start` is a `glasses-cnn.onnx` from which the cnn continues; by default it starts from scratch.
    """

    detectors: Iterable[DetectorName] = DETECTORS
    steps: int | None = None
    seed: int = 0
    progress: Progress = no_progress
    start: Path | None = None


def train(
    labels: Sequence[Labelled], folder: Path, training: Training, *, whole_frames: bool = False
) -> None:
    """Write a model for each detector. `whole_frames` skips cutting wide images down to the eye."""
    require_both_classes(labels)
    if training.start:
        Network(training.start)  # refuses an unusable file before the long work
    require_writable(folder)
    segmenter = load_segmenter()
    chosen = training.progress(labels, len(labels), "Reading images")
    fit([label.example(segmenter, whole_frame=whole_frames) for label in chosen], folder, training)


def train_open(folder: Path, training: Training) -> None:
    """Write a model for each detector from rendered pictures alone: no file or model is read."""
    require_writable(folder)
    steps = training.steps or _OPEN_STEPS
    _fit([], min(max(steps, _MIN_OPEN_EXAMPLES), _OPEN_EXAMPLES), steps, folder, training)


def fit(examples: Sequence[Example], folder: Path, training: Training) -> None:
    """Train each detector. Its result does not depend on which others are trained."""
    steps = training.steps or min(max(_STEPS_PER_IMAGE * len(examples), _MIN_STEPS), _MAX_STEPS)
    rendered = min(len(examples) // _IMAGES_PER_RENDERED, _MAX_RENDERED)
    _fit(examples, rendered, steps, folder, training)


def _fit(
    real: Sequence[Example], rendered: int, steps: int, folder: Path, training: Training
) -> None:
    with needs_extra("train"):
        from isoquality.training.glasses.network import train_cnn
        from isoquality.training.glasses.svms import train_bsif, train_explicit
    cnn = partial(train_cnn, start=training.start)
    trainers: dict[DetectorName, Callable[..., None]]
    trainers = {"explicit": train_explicit, "bsif": train_bsif, "cnn": cnn}
    rng = np.random.default_rng(training.seed)
    examples = [*real, *rendered_examples(rendered, rng, training.progress)]
    for name in training.detectors:
        rng = np.random.default_rng([training.seed, DETECTORS.index(name) + 1])
        trainers[name](examples, steps, rng, folder, training.progress)
