"""The building block of the networks."""

from torch import nn

Size = int | tuple[int, int]


def convolution(
    inputs: int, outputs: int, size: Size, stride: Size = 1, pad: Size = 0, spacing: Size = 1
) -> nn.Sequential:
    """A convolution, batch normalisation and ReLU. Export folds the first two into one."""
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, pad, spacing, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )
