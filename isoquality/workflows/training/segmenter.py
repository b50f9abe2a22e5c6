"""`train segmenter` and `evaluate segmentation`."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from isoquality._util.extras import needs_extra
from isoquality._util.files import check_output_folder
from isoquality._util.parameters import parameter
from isoquality._util.progress import Progress, no_progress
from isoquality.errors import SettingsError
from isoquality.models import Models
from isoquality.segmentation import load_segmenter
from isoquality.training.segmenter import truth
from isoquality.training.segmenter.evaluation import Figure, evaluate


def train_segmenter(
    output: Path,
    folder: Path | None = None,
    *,
    data: Path | None = None,
    interval_circles: Path | None = None,
    steps: int = 30000,
    seed: int = 0,
    progress: Progress = no_progress,
) -> None:
    """Train on rendered eyes, the labelled images in `folder` and the public sets in `data`."""
    check_output_folder(output)
    with needs_extra("train"):
        from isoquality.training.segmenter import recipe

    recipe.train_segmenter(
        output,
        own=folder,
        public=data,
        interval_circles=interval_circles,
        steps=steps,
        seed=seed,
        progress=progress,
    )


def evaluate_segmentation(
    folder: Path | None = None,
    *,
    sets: Iterable[str] = (),
    data: Path | None = None,
    interval_circles: Path | None = None,
    segmenter: str = "neural",
    models: str | Path | None = None,
    count: int = 1000,
) -> Iterator[tuple[str, list[Figure]]]:
    """The name and accuracy figures of `folder` and of each set, computed one at a time."""
    chosen = {str(folder): truth.own(folder)} if folder else {}
    chosen |= {name: truth.named(name, data, interval_circles, count) for name in sets}
    if not chosen:
        raise SettingsError(f"nothing to evaluate: give a folder or {parameter('sets')}")
    segment = load_segmenter(segmenter, Models(models))
    return ((name, evaluate(segment, truths, name)) for name, truths in chosen.items())
