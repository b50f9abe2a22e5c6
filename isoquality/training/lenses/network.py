"""The lens network, and how it is fitted to strips."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from isoquality._util.progress import Progress
from isoquality.detectors.lenses.strip import ROWS, network_input
from isoquality.imaging.geometry import Floats, Pixels
from isoquality.training.descent import descend
from isoquality.training.layers import convolution

BATCH = 64
_EASY_WEIGHT = 0.08  # the chance of drawing a learned example, relative to a wrong one
_UNSEEN = 0.02  # the share of drawn prints that are taken to leave no trace in the picture


class LensNetwork(nn.Module):
    """Strips → a logit each. It averages over sectors, since a print goes all round."""

    def __init__(self) -> None:
        super().__init__()
        self.sectors = nn.Sequential(
            convolution(1, 16, (4, 4), (2, 2), pad=1),
            convolution(16, 32, (3, 3), (2, 2), pad=1),
            convolution(32, 48, (3, 3), (2, 2), pad=1),
            convolution(48, 48, (3, 3), (1, 2), pad=1),
            convolution(48, 32, (3, 3), (1, 1), pad=1),
            convolution(32, 64, (ROWS // 8, 1)),
        )
        self.hidden = nn.Sequential(nn.Conv2d(64, 32, 1), nn.ReLU())
        self.logit = nn.Conv2d(32, 1, 1)

    def forward(self, strips: torch.Tensor) -> torch.Tensor:
        whole = self.sectors(strips).mean(dim=(2, 3), keepdim=True)
        logits: torch.Tensor = self.logit(self.hidden(whole))
        return logits.flatten()

    def losses(self, strips: torch.Tensor, printed: torch.Tensor) -> torch.Tensor:
        """Cross-entropy, bounded for lenses: an invisible print must not make live eyes suspect."""
        logits = self(strips).float()
        missed = -torch.log(_UNSEEN + (1 - _UNSEEN) * torch.sigmoid(logits))
        return torch.where(printed, missed, nn.functional.softplus(logits))


def as_batch(strips: Sequence[Pixels | Floats]) -> Floats:
    return np.stack([network_input(np.asarray(strip, np.float32)) for strip in strips])[:, None]


def fit(
    examples: Sequence[tuple[Pixels, bool]],
    steps: int,
    rng: np.random.Generator,
    progress: Progress,
) -> LensNetwork:
    """Train from random weights. Hard examples are drawn more often, as only rare errors count."""
    torch.manual_seed(int(rng.integers(2**31)))
    network, weights = LensNetwork(), np.ones(len(examples))

    def next_loss() -> torch.Tensor:
        chosen = rng.choice(len(examples), BATCH, p=weights / weights.sum())
        strips, printed = zip(*(examples[index] for index in chosen), strict=True)
        batch = torch.from_numpy(as_batch([_varied(strip, rng) for strip in strips]))
        losses = network.losses(batch.to(memory_format=torch.channels_last), torch.tensor(printed))
        weights[chosen] = np.minimum(_EASY_WEIGHT + losses.detach().numpy(), 1)
        return losses.mean()

    descend(network, next_loss, steps, "lens detector", progress)
    return network.eval()


def _varied(strip: Pixels, rng: np.random.Generator) -> Floats:
    """Mirrored, turned and with another black level, so that a strip is not learned by heart."""
    turned = np.roll(strip[:, :: rng.choice([1, -1])], rng.integers(-8, 9), axis=1)
    return turned.astype(np.float32) + np.float32(rng.uniform(-4, 12))


def logits_of(network: LensNetwork, strips: Sequence[Pixels]) -> Floats:
    with torch.no_grad():
        batches = (as_batch(strips[at : at + BATCH]) for at in range(0, len(strips), BATCH))
        return np.concatenate([network(torch.from_numpy(batch)).numpy() for batch in batches])
