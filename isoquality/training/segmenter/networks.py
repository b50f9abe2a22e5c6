"""The two networks and their losses. Widths are multiples of 16, which suits vector units."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from isoquality.segmentation.neural.inputs import CROP_RADIUS
from isoquality.training.layers import convolution


def _layer(
    inputs: int, outputs: int, size: int = 3, stride: int = 1, spacing: int = 1
) -> nn.Module:
    return convolution(inputs, outputs, size, stride, spacing * (size - 1) // 2, spacing)


class _Residual(nn.Module):
    def __init__(self, width: int, spacing: int = 1) -> None:
        super().__init__()
        self.layer = _layer(width, width, spacing=spacing)

    def forward(self, features: Tensor) -> Tensor:
        return features + self.layer(features)  # type: ignore[no-any-return]


def _stage(inputs: int, outputs: int, *spacings: int) -> nn.Module:
    return nn.Sequential(
        _layer(inputs, outputs, stride=2), *(_Residual(outputs, s) for s in spacings)
    )


class _Upsample(nn.Module):
    """Double the resolution, and add the skip connection at that resolution."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.narrow, self.mix = nn.Conv2d(inputs, outputs, 1), _layer(outputs, outputs)

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        doubled = functional.interpolate(self.narrow(coarse), scale_factor=2.0)
        return self.mix(doubled + fine)  # type: ignore[no-any-return]


class Locator(nn.Module):
    """Any size in multiples of 16 → heat, offsets and log radius for each 8×8 cell."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(_layer(1, 16, 4, 2), _stage(16, 32), _stage(32, 48, 1))
        self.coarse = _stage(48, 64, 1, 2, 1)
        self.rise, self.head = _Upsample(64, 48), nn.Conv2d(48, 4, 3, padding=1)

    def forward(self, image: Tensor) -> Tensor:
        fine = self.fine(image)
        return self.head(self.rise(self.coarse(fine), fine)).float()  # type: ignore[no-any-return]

    def loss(self, image: Tensor, target: Tensor) -> Tensor:
        output, heat = self(image), target[:, 0]
        wrongness = (output[:, 0].sigmoid() - heat).abs().detach()
        missed = functional.binary_cross_entropy_with_logits(output[:, 0], heat, reduction="none")
        weight = heat.square() / heat.square().sum((1, 2), keepdim=True).clamp(min=1)
        misplaced = (output[:, 1:] - target[:, 1:]).abs().sum(1) * weight
        return (0.5 * missed * wrongness + misplaced).sum() / len(image)  # type: ignore[no-any-return]


class Refiner(nn.Module):
    """A crop → logits of shapes and of occluders, then presence and expected IoU."""

    def __init__(self) -> None:
        super().__init__()
        self.stages = nn.ModuleList(
            [_layer(1, 16, 6, 2), _stage(16, 32, 1), _stage(32, 64, 1), _stage(64, 96, 1, 2)]
        )
        self.detail = _layer(16, 16)
        self.rises = nn.ModuleList([_Upsample(96, 64), _Upsample(64, 32), _Upsample(32, 16)])
        self.shapes, self.occluders = nn.Conv2d(16, 3, 1), nn.Conv2d(16, 8, 1)
        self.verdict = nn.Sequential(
            _layer(96, 48, 1), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(48, 2)
        )

    def logits(self, image: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        levels = [self.detail(self.stages[0](image))]
        for stage in self.stages[1:]:
            levels.append(stage(levels[-1]))
        features = levels.pop()
        verdict = self.verdict(features)
        for rise in self.rises:
            features = rise(features, levels.pop())
        # The gain lets logits grow steep within a short training.
        occluders = (
            2 * functional.pixel_shuffle(self.occluders(features).float().contiguous(), 2) - 3
        )
        return 3 * self.shapes(features).float().contiguous(), occluders, 3 * verdict.float()

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        shapes, occluders, verdict = self.logits(image)
        return shapes, occluders, verdict.sigmoid()

    def loss(
        self, image: Tensor, shapes: Tensor, weights: Tensor, occluders: Tensor, presence: Tensor
    ) -> Tensor:
        entropy = functional.binary_cross_entropy_with_logits
        shape_logits, occluder_logits, verdict = self.logits(image)
        covers, open_eye = shape_logits.sigmoid(), occluders[:, 2:]
        pixels = entropy(shape_logits, shapes, weights) * 3
        pixels += entropy(occluder_logits, occluders[:, :2], open_eye) * 5
        # Results report the circles, so they have their own loss term.
        misplaced = (_circles(covers[:, :2]) - _circles(shapes[:, :2])).abs()
        circles = (misplaced * weights[:, :2, :1, 0]).mean() / CROP_RADIUS
        with torch.no_grad():
            counted = weights[:, 2] > 0
            ours = _usable(covers, occluder_logits.sigmoid()) & counted
            truth = _usable(shapes, occluders[:, :2]) & counted
            overlap = (ours & truth).sum((1, 2)) / (ours | truth).sum((1, 2)).clamp(min=1)
        judged = entropy(verdict[:, 0], presence[:, 0], presence[:, 1])
        judged += 2 * entropy(verdict[:, 1], overlap, presence[:, 0])
        return pixels + 2 * circles + 0.15 * judged


def _circles(covers: Tensor) -> Tensor:
    """Centroid and equal-area radius of each disc, in crop pixels."""
    across, down = covers.sum(2), covers.sum(3)
    area = across.sum(2) + 1e-2
    x, y = (
        (side * torch.arange(side.shape[2], device=side.device)).sum(2) / area
        for side in (across, down)
    )
    return 2 * torch.stack([x, y, (area / torch.pi).sqrt()], dim=2)


def _usable(shapes: Tensor, occluders: Tensor) -> Tensor:
    iris, pupil, opening = (shapes > 0.5).unbind(1)
    return iris & ~pupil & opening & (occluders[:, :, ::2, ::2].amax(1) < 0.5)
