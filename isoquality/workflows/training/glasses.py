"""`train glasses` and `evaluate glasses`."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from isoquality._util.progress import Progress, no_progress
from isoquality._util.settings import choice
from isoquality.glasses import DETECTORS, DetectorName
from isoquality.models import Models
from isoquality.output.glasses import check_sheet_path, write_contact_sheet
from isoquality.training.glasses import evaluation
from isoquality.training.glasses.fitting import Training, train
from isoquality.training.glasses.labels import read_labels

_log = logging.getLogger(__name__)


class GlassesEvaluation(NamedTuple):
    """The accuracy of each method by sensor, and the images that any detector got wrong."""

    accuracies: dict[str, list[evaluation.Accuracy]]
    errors: list[evaluation.Prediction]


def train_glasses(
    labels: Path,
    output: Path,
    *,
    images: Path | None = None,
    detectors: Iterable[str] | None = None,
    steps: int | None = None,
    seed: int = 0,
    whole_frames: bool = False,
    start: Path | None = None,
    progress: Progress = no_progress,
) -> list[DetectorName]:
    """Train `detectors`, by default all three, into the folder `output`. Returns their names.

    With `start`, a `glasses-cnn.onnx`, the cnn continues from those weights.
    """
    wanted = {choice(name, DETECTORS, "detector") for name in detectors or DETECTORS}
    chosen = [name for name in DETECTORS if name in wanted]
    training = Training(chosen, steps, seed, progress, start)
    train(read_labels(labels, images), output, training, whole_frames=whole_frames)
    return chosen


def evaluate_glasses(
    labels: Path,
    *,
    images: Path | None = None,
    models: str | Path | None = None,
    folds: int = 4,
    steps: int | None = None,
    seed: int = 0,
    errors: Path | None = None,
    progress: Progress = no_progress,
) -> GlassesEvaluation:
    """Measure `models` (a folder, "shipped" or "open"), or else cross-validate by subject.

    With `errors`, a contact sheet of the misclassified images is written to that PNG file.
    """
    listed = read_labels(labels, images)
    if errors:
        check_sheet_path(errors, [labels, *(label.path for label in listed)])
    if models:
        loaded = Models(None if models == "shipped" else models)
        predictions = evaluation.predict(listed, loaded, progress)
    else:
        _log.info(evaluation.describe_folds(listed, folds))
        training = Training(steps=steps, seed=seed, progress=progress)
        predictions = evaluation.cross_validate(listed, folds, training)
    wrong = evaluation.errors_of(predictions)
    if errors:
        write_contact_sheet(wrong, errors)
    return GlassesEvaluation(evaluation.accuracies_by_sensor(predictions), wrong)
