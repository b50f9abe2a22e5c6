"""Gradient descent for either network."""

from collections.abc import Callable, Sequence

import numpy as np
import torch

from isoquality.training.segmenter.batches import Sampler, Source, batch
from isoquality.training.segmenter.networks import Locator, Refiner

_BATCH = 24
_RATE = 6e-3
_REPORT_EVERY = 250


def fit(
    network: Locator | Refiner,
    sources: Sequence[Source],
    sampler: Sampler,
    steps: int,
    rng: np.random.Generator,
    report: Callable[[str], None],
) -> None:
    """Muon on the inner kernels, which converges in fewer steps than Adam; AdamW on the rest."""
    network.to(memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    kernels = [p for p in network.parameters() if p.ndim == 4 and min(p.shape[:2]) >= 16]
    others = [p for p in network.parameters() if all(p is not kernel for kernel in kernels)]
    matrices = [
        _flat(kernel.detach()) for kernel in kernels
    ]  # Muon takes matrices; these are views
    optimisers: tuple[torch.optim.Optimizer, ...] = (
        torch.optim.Muon(matrices, _RATE, weight_decay=0.03, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, _RATE, betas=(0.9, 0.98), weight_decay=0.0),
    )
    losses = []
    for number in range(steps):
        rate = _RATE * min((number + 1) / 60, 1.0, (1 - number / steps) / 0.8)
        arrays = map(torch.from_numpy, batch(sources, sampler, _BATCH, rng))
        with torch.autocast("cpu", torch.bfloat16):
            loss = network.loss(*arrays)
        network.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, error_if_nonfinite=True)
        for matrix, kernel in zip(matrices, kernels, strict=True):
            assert kernel.grad is not None
            matrix.grad = _flat(kernel.grad)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()
        losses.append(loss.item())
        if (number + 1) % _REPORT_EVERY == 0:
            name, recent = type(network).__name__.lower(), np.mean(losses[-_REPORT_EVERY:])
            report(f"{name}: step {number + 1} of {steps}, loss {recent:.4f}")


def _flat(kernel: torch.Tensor) -> torch.Tensor:
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)
