"""The roll network and its training loop."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from isoquality._util.progress import Progress
from isoquality.segmentation.neural.inputs import standardise
from isoquality.segmentation.roll import ANGLES, RAYS, RINGS
from isoquality.training.layers import convolution
from isoquality.training.roll.captures import capture
from isoquality.training.roll.examples import Patch

BATCH = 32
_PEAK_RATE = 5e-3
_LABEL_SPREAD = 2.5  # degrees
_SECTORS = RAYS // 4
_WRAP = 10  # columns that the unpadded convolutions consume at each end


class RollNetwork(nn.Module):
    """Polar view → a logit for each angle.

    Every layer is a convolution around the circle, so turning the eye shifts the logits, and
    what is learned at one angle holds at all.
    """

    def __init__(self) -> None:
        super().__init__()
        self.local = nn.Sequential(
            convolution(1, 16, (4, 4), (2, 2), pad=(1, 0)),
            convolution(16, 24, (3, 3), (2, 2), pad=(1, 0)),
            convolution(24, 32, (3, 3), pad=(1, 0)),
            convolution(32, 48, (3, 3), (2, 1), pad=(1, 0)),
            convolution(48, 64, (RINGS // 8, 1)),
            convolution(64, 24, (1, 1)),
        )
        self.whole = nn.Sequential(
            convolution(24, 48, (1, _SECTORS)),
            convolution(48, 48, (1, 1)),
            nn.Conv2d(48, RAYS // _SECTORS, 1),
        )

    def forward(self, views: torch.Tensor) -> torch.Tensor:
        sectors = self.local(torch.cat([views[..., -_WRAP:], views, views[..., :_WRAP]], dim=3))
        logits: torch.Tensor = self.whole(torch.cat([sectors, sectors[..., :-1]], dim=3))
        return logits.permute(0, 2, 3, 1).flatten(1)


def fit(
    patches: Sequence[Patch],
    chances: NDArray[np.float64],
    steps: int,
    rng: np.random.Generator,
    progress: Progress,
) -> RollNetwork:
    """Train from random weights, drawing each patch with its chance."""
    torch.manual_seed(int(rng.integers(2**31)))
    network: RollNetwork = RollNetwork().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    draws = rng.choice(len(patches), (steps, BATCH), p=chances / chances.sum())
    for step in progress(range(steps), steps, "Training roll"):
        done = (step + 0.5) / steps
        optimiser.param_groups[0]["lr"] = _PEAK_RATE * min(done / 0.05, (1 - done) / 0.95)
        views, rolls = zip(*(capture(patches[index], rng) for index in draws[step]), strict=True)
        batch = torch.from_numpy(np.concatenate([standardise(view) for view in views]))
        logits = network(batch.to(memory_format=torch.channels_last))
        loss = nn.functional.cross_entropy(logits, _targets(np.array(rolls)))
        optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        optimiser.step()
    return network


def _targets(rolls: NDArray[np.float64]) -> torch.Tensor:
    apart = (ANGLES - rolls[:, None] + 180) % 360 - 180
    # The floor keeps the weights clear of subnormal numbers, which are slow.
    weights = np.exp(-0.5 * (apart / _LABEL_SPREAD) ** 2) + 1e-5
    return torch.from_numpy(weights / weights.sum(axis=1, keepdims=True)).float()
