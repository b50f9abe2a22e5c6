"""`train lenses` and `evaluate lenses`."""

from pathlib import Path

from isoquality._util.extras import needs_extra
from isoquality._util.files import (
    check_output_file,
    refuse_overwriting,
    require_writable,
    write_atomically,
)
from isoquality._util.parameters import parameter
from isoquality._util.progress import Progress, no_progress
from isoquality.assessment.assessor import Assessor
from isoquality.assessment.loaded_models import NO_MODELS, ModelsChoice, SegmenterChoice
from isoquality.detectors.lenses import MODEL
from isoquality.errors import SettingsError, TableError
from isoquality.output.lenses import scores_csv
from isoquality.training.lenses import STEPS, evaluation
from isoquality.training.lenses.labels import read_labels
from isoquality.training.lenses.own import usable_eyes


def train_lenses(
    output: Path,
    labels: Path | None = None,
    *,
    images: Path | None = None,
    steps: int = STEPS,
    seed: int = 0,
    segmenter: SegmenterChoice = None,
    models: ModelsChoice = None,
    progress: Progress = no_progress,
) -> str:
    """Train on rendered eyes and on the images in `labels`. Returns a summary of the data.

    `segmenter` and `models` only locate and measure the irises of those images.
    """
    listed = read_labels(labels, images) if labels else []
    with needs_extra("train"):
        from isoquality.training.lenses import recipe
    require_writable(output)

    own = []
    if listed:
        assessor = Assessor(segmenter=segmenter, models=models)
        own = list(usable_eyes(progress(listed, len(listed), "Segmenting"), assessor))
        if all(eye.label.printed for eye in own):
            raise TableError(
                f"{labels}: training needs live eyes in which a print would show, and there is "
                "none; `evaluate lenses` says why it abstains"
            )
    recipe.train_lenses(output, own, steps, seed, progress)
    summary = f"{output / MODEL}.onnx: trained on rendered eyes"
    if not listed:
        return f"{summary} alone"
    printed = sum(eye.label.printed for eye in own)
    return (
        f"{summary} and your images: {len(own) - printed:,} live, {printed:,} with lenses, "
        f"{len(listed) - len(own):,} left out because a print would not show"
    )


def evaluate_lenses(
    labels: Path,
    *,
    images: Path | None = None,
    scores: Path | None = None,
    segmenter: SegmenterChoice = None,
    models: ModelsChoice = None,
    progress: Progress = no_progress,
) -> list[evaluation.Count]:
    """Count the detector's answers. With `scores`, also write a file for `report-attacks`."""
    if models == NO_MODELS:
        raise SettingsError(f"with {parameter('models', NO_MODELS)} there is no lens detector")
    listed = read_labels(labels, images)
    assessor = Assessor(segmenter=segmenter, models=models)
    if scores:
        check_output_file(scores)
        refuse_overwriting([scores], [labels, *assessor.input_files, *(one.path for one in listed)])
    predictions = [
        evaluation.predict(label, assessor) for label in progress(listed, len(listed), "Assessing")
    ]
    if scores:
        write_atomically(scores, scores_csv(predictions).encode(), private=False)
    return evaluation.counts(predictions)
