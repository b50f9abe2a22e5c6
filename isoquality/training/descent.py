"""Gradient descent for a small convolutional network."""

import logging
import math
import time
from collections.abc import Callable

import numpy as np
import torch

from isoquality._util.progress import Progress

RATE = 6e-3
_LOG_EVERY = 250

_log = logging.getLogger(__name__)


def descend(
    network: torch.nn.Module,
    next_loss: Callable[[], torch.Tensor],
    steps: int,
    name: str,
    progress: Progress,
    peak_rate: float = RATE,
    *,
    device: str = "cpu",
    seconds: float = math.inf,
) -> None:
    """Muon on the inner kernels, which converges in fewer steps than Adam; AdamW on the rest.

    `next_loss` gives the network's loss on a new batch, and is run in bfloat16 if the CPU has it.
    If the steps would take more than `seconds`, the same schedule runs in fewer.
    """
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    kernels = [p for p in network.parameters() if p.ndim == 4 and min(p.shape[:2]) >= 16]
    others = [p for p in network.parameters() if all(p is not kernel for kernel in kernels)]
    # Muon takes matrices. These are views, so its updates reach the kernels.
    matrices = [_flat(kernel.detach()) for kernel in kernels]
    optimisers: tuple[torch.optim.Optimizer, ...] = (
        torch.optim.Muon(matrices, RATE, weight_decay=0.03, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, RATE, betas=(0.9, 0.98), weight_decay=0.0),
    )
    # A processor without bfloat16 emulates it, many times slower than it does float32.
    in_bfloat16 = device == "cpu" and any(
        has for name, has in torch.cpu.get_capabilities().items() if "bf16" in name
    )
    losses, start = [], time.monotonic()
    for number in progress(range(steps), steps, f"Training the {name}"):
        if (done := max(number / steps, (time.monotonic() - start) / seconds)) >= 1:
            _log.info("%s: stopped at its time limit, after %d steps", name, number)
            break
        rate = peak_rate * min((number + 1) / 60, 1.0, (1 - done) / 0.8)
        with torch.autocast("cpu", torch.bfloat16, enabled=in_bfloat16):
            loss = next_loss()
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
        if (number + 1) % _LOG_EVERY == 0:
            recent = np.mean(losses[-_LOG_EVERY:])
            _log.info("%s: step %d of %d, loss %.4f", name, number + 1, steps, recent)
    network.cpu()


def _flat(kernel: torch.Tensor) -> torch.Tensor:
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)
