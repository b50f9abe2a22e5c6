"""A shipped ONNX file → its torch network, with the batch norms still folded in."""

from pathlib import Path

import onnx
import torch
from torch import nn

from isoquality.errors import ModelError


def load_weights(network: nn.Module, path: Path, shape: tuple[int, ...]) -> None:
    """Make `network`, which takes inputs of `shape`, compute what the file does."""
    layers: list[nn.Conv2d | nn.Linear] = []
    hooks = []
    for module in list(network.modules()):
        for name, child in module.named_children():
            if isinstance(child, nn.BatchNorm2d):
                setattr(module, name, nn.Identity())
            elif isinstance(child, nn.Conv2d | nn.Linear):
                hooks.append(child.register_forward_hook(lambda one, *_: layers.append(one)))
    # Folding loses the layers' names, but the file keeps the order in which they run.
    with torch.no_grad():
        network(torch.zeros(shape))
    for hook in hooks:
        hook.remove()

    graph = onnx.load_from_string(path.read_bytes()).graph
    arrays = {one.name: onnx.numpy_helper.to_array(one) for one in graph.initializer}
    nodes = (node for node in graph.node if node.op_type in ("Conv", "Gemm"))
    stored = [[arrays[name] for name in node.input[1:] if name in arrays] for node in nodes]
    wanted = [[layer.weight.shape, layer.weight.shape[:1]] for layer in layers]
    if [[array.shape for array in pair] for pair in stored] != wanted:
        raise ModelError(f"{path}: not a network that this release's `train segmenter` writes")
    for layer, pair in zip(layers, stored, strict=True):
        layer.weight, layer.bias = (nn.Parameter(torch.tensor(array)) for array in pair)
