"""Continue training both networks on a camera's captures, labelled by the networks themselves."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import torch
from numpy.random import Generator

from isoquality._util.progress import Progress
from isoquality.imaging.image import Image
from isoquality.models import Models
from isoquality.segmentation.limbus import refine_limbus
from isoquality.segmentation.neural import NeuralSegmenter
from isoquality.segmentation.neural.inputs import CROP, FRAME
from isoquality.training.adapt.weights import load_weights
from isoquality.training.segmenter import recipe
from isoquality.training.segmenter.batches import ExamplePool, locator_sample, refiner_sample
from isoquality.training.segmenter.example import Example, with_estimated_occluders
from isoquality.training.segmenter.fitting import fit
from isoquality.training.segmenter.networks import Locator, Refiner
from isoquality.training.segmenter.self_labelling import consistent_label

_RATE = 6e-4
_LOCATOR_SHARE = 0.2  # of the refiner's steps, and of its time
_OWN_WEIGHT = 1.3  # against all the rendered pools, which keep the networks from forgetting


def labelled(images: Iterable[Image], models: Path) -> Iterator[Example]:
    """The labels on which an image and its mirror image agree, moved onto the edges that show."""
    segmenter = NeuralSegmenter(Models(models))
    for image in images:
        found = segmenter.find(image.grey)
        if found and (example := consistent_label(segmenter, image.grey, found[0].iris)):
            assert example.iris is not None
            limbus = refine_limbus(image.grey, example.iris, found[0].visible)
            yield with_estimated_occluders(replace(example, iris=limbus).compact())


def load_networks(models: Path) -> tuple[Locator, Refiner]:
    locator, refiner = Locator(), Refiner()
    load_weights(locator, models / "iris-locator.onnx", (1, 1, *FRAME.shape))
    load_weights(refiner, models / "iris-refiner.onnx", (1, 1, *CROP.shape))
    return locator, refiner


def tune(
    networks: tuple[Locator, Refiner],
    own: Sequence[Example],
    rendered: Sequence[ExamplePool],
    steps: int,
    rng: Generator,
    progress: Progress,
    seconds: float = math.inf,
) -> None:
    """Train in place, on a GPU if torch has one."""
    pools = [ExamplePool(own, _OWN_WEIGHT * sum(pool.weight for pool in rendered)), *rendered]
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    device = accelerator.type if accelerator else "cpu"
    locator, refiner = networks
    plan = (locator, locator_sample, _LOCATOR_SHARE), (refiner, refiner_sample, 1.0)
    with recipe.denormals_as_zero():
        for network, sampler, share in plan:
            count, limit = math.ceil(share * steps), share * seconds
            fit(
                network, pools, sampler, count, rng, progress,
                peak_rate=_RATE, device=device, seconds=limit,
            )  # fmt: skip
