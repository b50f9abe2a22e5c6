"""Train the cnn detector."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
import torch
from numpy.random import Generator
from torch import nn

from isoquality._util.progress import Progress
from isoquality.errors import ModelError
from isoquality.glasses.cnn import MODEL, network_input
from isoquality.glasses.region import HEIGHT, WIDTH
from isoquality.training.descent import descend
from isoquality.training.export import export_network
from isoquality.training.glasses.examples import Example
from isoquality.training.glasses.replay import Replay
from isoquality.training.layers import convolution

_BATCH = 32
_RATE, _RATE_CONTINUING = 5e-3, 1.5e-3
# Of the two outputs, without an open eye and with one. Without, the first is hardly read.
_LOSS_WEIGHTS = (0.1, 0.5), (1.0, 0.5)
_LABEL_SMOOTHING = 0.004  # some variations lose the last trace of their glasses


class Layer(NamedTuple):
    outputs: int
    stride: int
    size: int = 3


# The last layers see the whole eye, as a line or a reflection is told by where it lies.
_LAYERS = Layer(16, 4, 8), *map(Layer, (32, 48, 48, 64, 64, 96, 96), (2, 2, 1, 2, 1, 2, 1))


def new_network(layers: Sequence[Layer] = _LAYERS) -> nn.Sequential:
    """A CNN that gives the log-odds of glasses and of an open eye.

    It pools by the maximum, so that one piece of frame anywhere is enough.
    """
    network, inputs = nn.Sequential(), 1
    for outputs, stride, size in layers:
        network.extend(convolution(inputs, outputs, size, stride, (size - stride + 1) // 2))
        inputs = outputs
    return network + nn.Sequential(nn.AdaptiveMaxPool2d(1), nn.Flatten(), nn.Linear(inputs, 2))


def train_cnn(
    examples: Sequence[Example],
    steps: int,
    rng: Generator,
    folder: Path,
    progress: Progress,
    start: Path | None = None,
) -> None:
    """Train from random weights, or from those in the file `start`."""
    torch.manual_seed(int(rng.integers(2**31)))
    views = Replay(examples, rng)
    network = load_network(start, _batch(views.draw(4 * _BATCH))[0]) if start else new_network()

    def next_loss() -> torch.Tensor:
        batch, targets = _batch(views.draw(_BATCH))
        weights = torch.tensor(_LOSS_WEIGHTS)[(targets[:, 1] > 0.5).long()]
        losses = nn.functional.binary_cross_entropy_with_logits(
            network(batch).float(), targets, weights, reduction="none"
        ).sum(dim=1)
        views.report(losses.detach().numpy())
        return losses.mean()

    descend(network, next_loss, steps, "cnn", progress, _RATE_CONTINUING if start else _RATE)
    path = folder / f"{MODEL}.onnx"
    export_network(network, (1, 1, HEIGHT, WIDTH), path, {2: "height", 3: "width"})


@torch.no_grad()
def load_network(path: Path, sample: torch.Tensor) -> nn.Sequential:
    """A network with the layers and the function of an exported one.

    The normalisations, which were folded away, are restored from the activations on `sample`.
    An output that the file lacks stays random.
    """
    graph = onnx.load_from_string(path.read_bytes()).graph
    stored = {one.name: torch.tensor(onnx.numpy_helper.to_array(one)) for one in graph.initializer}
    layers = [
        [stored.get(name, torch.empty(0)) for name in node.input[1:]]
        for node in graph.node
        if node.op_type in ("Conv", "Gemm")
    ]
    refusal = ModelError(f"{path}: cannot continue from a network with other layers")
    kinds = [node.op_type for node in graph.node]
    if kinds[:-3] != ["Conv", "Relu"] * (len(layers) - 1) or kinds[-2:] != ["Flatten", "Gemm"]:
        raise refusal
    strides = [onnx.helper.get_node_attr_value(node, "strides")[0] for node in graph.node[:-3:2]]
    pairs = zip(layers, strides, strict=False)
    network = new_network([Layer(len(w), stride, w.shape[-1]) for (w, *_), stride in pairs])
    convolutions = [one for one in network.modules() if isinstance(one, nn.Conv2d)]
    norms = [one for one in network.modules() if isinstance(one, nn.BatchNorm2d)]
    expected = [(one.weight.shape, one.weight.shape[:1]) for one in convolutions]
    if [tuple(part.shape for part in layer) for layer in layers[:-1]] != expected or len(
        layers[-1][0]
    ) > 2:
        raise refusal
    for layer, norm, (weight, bias) in zip(convolutions, norms, layers, strict=False):
        # Filters of unit length, as the learning rate assumes.
        length = weight.flatten(1).norm(dim=1).clamp(min=1e-6)
        layer.weight.copy_(weight / length[:, None, None, None])
        responses = layer(sample)
        variance, mean = torch.var_mean(responses, dim=(0, 2, 3))
        norm.load_state_dict(
            norm.state_dict()
            | {"running_mean": mean, "running_var": variance}
            | {"weight": length * (variance + norm.eps).sqrt(), "bias": bias + length * mean}
        )
        sample = norm.eval()(responses).relu()
    for own, trained in zip(network[-1].parameters(), layers[-1], strict=True):
        own[: len(trained)] = trained
    return network.train()


def _batch(views: Sequence[Example]) -> tuple[torch.Tensor, torch.Tensor]:
    """The network's input, with channels last, and its targets."""
    pixels = torch.from_numpy(np.stack([network_input(view.pixels) for view in views]))
    targets = torch.tensor([(view.glasses, view.eye) for view in views]).float()
    smoothed = targets.clamp(_LABEL_SMOOTHING, 1 - _LABEL_SMOOTHING)
    return pixels[..., None].permute(0, 3, 1, 2), smoothed
