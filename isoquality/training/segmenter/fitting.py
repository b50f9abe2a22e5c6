"""Fit either network to batches of examples."""

import math
from collections.abc import Sequence

import numpy as np
import torch

from isoquality._util.progress import Progress
from isoquality.training.descent import RATE, descend
from isoquality.training.segmenter.batches import ExamplePool, Sampler, batch
from isoquality.training.segmenter.networks import Locator, Refiner

_BATCH = 24


def fit(
    network: Locator | Refiner,
    pools: Sequence[ExamplePool],
    sampler: Sampler,
    steps: int,
    rng: np.random.Generator,
    progress: Progress,
    *,
    peak_rate: float = RATE,
    device: str = "cpu",
    seconds: float = math.inf,
) -> None:
    def next_loss() -> torch.Tensor:
        arrays = batch(pools, sampler, _BATCH, rng)
        return network.loss(*(torch.from_numpy(array).to(device) for array in arrays))

    name = type(network).__name__.lower()
    descend(network, next_loss, steps, name, progress, peak_rate, device=device, seconds=seconds)
