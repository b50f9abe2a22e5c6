"""`train roll`: fit the network that estimates how far an eye is turned."""

from pathlib import Path

from isoquality._util.extras import needs_extra
from isoquality._util.files import check_output_folder
from isoquality._util.progress import Progress, no_progress
from isoquality.assessment.loaded_models import (
    ModelsChoice,
    SegmenterChoice,
    load_segmentation_stage,
    models_key,
)
from isoquality.errors import SettingsError
from isoquality.imaging.image import SUFFIXES
from isoquality.segmentation.roll import MODEL

STEPS = 10000


def train_roll(
    output: Path,
    folder: Path | None = None,
    *,
    data: Path | None = None,
    steps: int = STEPS,
    seed: int = 0,
    segmenter: SegmenterChoice = None,
    models: ModelsChoice = None,
    progress: Progress = no_progress,
) -> str:
    """Train on rendered eyes, the upright eyes in `folder` and the public sets in `data`.

    `segmenter` and `models` only locate the real irises. Returns a summary of the training data.
    """
    check_output_folder(output)
    own = sorted(p for p in folder.rglob("*") if p.suffix.lower() in SUFFIXES) if folder else []
    if folder and not own:
        raise SettingsError(f"{folder}: no such folder, or it holds no image")
    with needs_extra("train"):
        from isoquality.training.roll import recipe

    stage = load_segmentation_stage(segmenter, models_key(models)) if own or data else None
    segment = stage.segmenter if stage else None
    real = recipe.train_roll(output, own, data, segment, steps, seed, progress)
    return f"{output / MODEL}.onnx: trained on synthetic eyes and {real:,} real ones"
