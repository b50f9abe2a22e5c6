"""The training recipe: rounds of fitting, with pseudo-labelling in between."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

from isoquality._util.files import write_atomically
from isoquality._util.parameters import parameter
from isoquality._util.progress import Progress, no_progress
from isoquality.errors import ImageError, SettingsError
from isoquality.imaging.image import load_image
from isoquality.models import Models
from isoquality.segmentation.neural import NeuralSegmenter
from isoquality.segmentation.neural.inputs import CROP, FRAME
from isoquality.training.export import export_network
from isoquality.training.public_sets import images_of
from isoquality.training.segmenter import scenes, sources
from isoquality.training.segmenter.batches import ExamplePool, locator_sample, refiner_sample
from isoquality.training.segmenter.example import Example
from isoquality.training.segmenter.fitting import fit
from isoquality.training.segmenter.interval import interval_example, read_circles
from isoquality.training.segmenter.masks import example_from_labels, labelled_images
from isoquality.training.segmenter.networks import Locator, Refiner
from isoquality.training.segmenter.self_labelling import box_labelled, hard_negatives, self_labelled

_ROUNDS = (0.08, 0.15, 0.77)  # shares of the steps
_LOCATOR_STEPS = 0.3  # of the refiner's
_MAX_RENDERED = 8000

_log = logging.getLogger(__name__)


@contextmanager
def denormals_as_zero() -> Iterator[None]:
    """Saturated sigmoids would slow every step. Left on, this would alter the host's arithmetic."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


@denormals_as_zero()
def train_segmenter(
    output: Path,
    *,
    own: Path | None,
    public: Path | None,
    interval_circles: Path | None,
    steps: int,
    seed: int = 0,
    progress: Progress = no_progress,
) -> None:
    """Fit both networks on rendered eyes, the `public` sets and one's `own` labelled images."""
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    labelled = [ExamplePool(_own_examples(own), 0.6)] if own else []
    if public:
        labelled += public_pools(public, interval_circles)
    eyes, *drawn_scenes = rendered_pools(min(2 * steps, _MAX_RENDERED), rng)
    labelled += [eyes, *drawn_scenes]
    _log.info("%d labelled examples", sum(len(pool.examples) for pool in labelled))

    locator, refiner = Locator(), Refiner()
    guessed: list[ExamplePool] = []
    with TemporaryDirectory() as scratch:
        for number, share in enumerate(_ROUNDS if public else (1.0,)):
            if number and public:
                guessed.clear()  # frees the last round's images first
                guessed += self_labelled_pools(public, NeuralSegmenter(Models(scratch)))
                _log.info("%d model-labelled examples", sum(len(pool.examples) for pool in guessed))
            pools, count = labelled + guessed, max(1, round(steps * share))
            fit(
                locator, pools, locator_sample, max(1, round(count * _LOCATOR_STEPS)), rng, progress
            )
            export(locator, refiner, Path(scratch))
            mistaken = _mistaken_places(drawn_scenes, NeuralSegmenter(Models(scratch)))
            fit(refiner, [*pools, mistaken], refiner_sample, count, rng, progress)
            export(locator, refiner, Path(scratch))
            for path in Path(scratch).iterdir():
                write_atomically(output / path.name, path.read_bytes(), private=False)


def export(locator: Locator, refiner: Refiner, folder: Path) -> None:
    free = {2: "height", 3: "width"}
    export_network(locator, (1, 1, *FRAME.shape), folder / "iris-locator.onnx", free)
    export_network(refiner, (1, 1, *CROP.shape), folder / "iris-refiner.onnx")


def _own_examples(folder: Path) -> list[Example]:
    examples = []
    for image, labels in labelled_images(folder):
        example = example_from_labels(image.grey, labels)
        if example is None:
            raise ImageError(
                f"{image.name}: its mask must show the iris bordering both sclera and pupil"
            )
        examples.append(example)
    return examples


def rendered_pools(count: int, rng: np.random.Generator) -> list[ExamplePool]:
    return [
        ExamplePool(list(sources.rendered_examples(count, rng)), 0.34, alteration_rate=0.35),
        ExamplePool(list(scenes.face_examples(count // 40 + 1, rng)), 0.02, alteration_rate=0),
        ExamplePool(list(scenes.landscape_examples(count // 25 + 1, rng)), 0.012),
        ExamplePool(list(scenes.clutter_examples(count // 15 + 1, rng)), 0.008),
        ExamplePool(list(scenes.round_object_examples(count // 15 + 1, rng)), 0.008),
    ]


def _mistaken_places(pools: list[ExamplePool], segmenter: NeuralSegmenter) -> ExamplePool:
    """Where the locator errs in drawn scenes, the refiner must learn to answer no."""
    pictures = (example for pool in pools for example in pool.examples)
    return ExamplePool([e for each in pictures for e in hard_negatives(segmenter, each, 4)], 0.015)


def public_pools(root: Path, interval_circles: Path | None) -> list[ExamplePool]:
    paths = images_of(root, "casia-interval", "train")
    if not paths or interval_circles is None:
        raise SettingsError(
            f"{root}: training needs casia-interval here, and {parameter('interval_circles')}"
        )
    circles = read_circles(interval_circles)
    interval = (interval_example(root, p, circles[p.name]) for p in paths if p.name in circles)
    faces = [sources.scene_example(*each) for each in sources.portraits(root, held_out=False)]
    return [
        ExamplePool([example for example in interval if example], 0.26),
        ExamplePool(list(sources.eyedataset_examples(root, "eyedataset-synthetic")), 0.01),
        ExamplePool(list(sources.eyedataset_examples(root, "eyedataset-real")), 0.008),
        ExamplePool(
            list(map(sources.unlabelled_example, sources.mrl_images(root, "train", is_open=False))),
            0.015,
        ),
        ExamplePool(list(map(sources.unlabelled_example, sources.photographs(root))), 0.015),
        ExamplePool(faces, 0.02),
    ]


def self_labelled_pools(root: Path, segmenter: NeuralSegmenter) -> list[ExamplePool]:
    # Three images in five: an eye's images are much alike, and all of them would fill memory.
    thousand = [p for k, p in enumerate(images_of(root, "casia-thousand", "train")) if k % 5 < 3]
    boxes = sources.ubiris_boxes(root)
    ubiris = (p for p in images_of(root, "ubiris-v2", "train") if p.stem in boxes)
    close_ups = [(load_image(path), [boxes[path.stem]]) for path in ubiris]
    older = sorted(root.glob("ubiris-v1/*/*"))
    faces = list(sources.portraits(root, held_out=False))
    scenes = [sources.scene_example(*each) for each in faces]
    scenes += map(sources.unlabelled_example, sources.photographs(root))
    return [
        ExamplePool(
            [
                hard_negative
                for scene in scenes
                for hard_negative in hard_negatives(segmenter, scene)
            ],
            0.04,
        ),
        ExamplePool(list(self_labelled(segmenter, thousand, by_eye=True)), 0.25),
        ExamplePool(
            list(self_labelled(segmenter, sources.mrl_images(root, "train", True)[::2], False)),
            0.015,
        ),
        ExamplePool(list(self_labelled(segmenter, older, by_eye=False)), 0.01),
        ExamplePool([e for each in close_ups for e in box_labelled(segmenter, *each)], 0.045),
        ExamplePool([e for each in faces for e in box_labelled(segmenter, *each)], 0.02),
    ]
