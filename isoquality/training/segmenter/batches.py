"""Examples → the inputs and targets of each network."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from isoquality.imaging.geometry import Box, Circle, Floats, Pixels, Reals
from isoquality.segmentation.neural.inputs import (
    CELL,
    CROP,
    CROP_IRIS,
    CROP_RADIUS,
    EDGE_SOFTNESS,
    FRAME,
    level_for,
    standardise,
)
from isoquality.segmentation.neural.locating import TYPICAL_RADIUS
from isoquality.synthetic.fields import blend, smooth_noise, step
from isoquality.synthetic.optics import defocus, smear
from isoquality.training.segmenter.alterations import Canvas, alter
from isoquality.training.segmenter.example import Example

Sample = tuple[Floats, ...]

_SHUT, _OPEN = 0.02, 0.09  # visible iris fractions; presence is not trained between them


@dataclass(frozen=True)
class ExamplePool:
    """Examples of one kind, and their weight in sampling a batch."""

    examples: Sequence[Example]
    weight: float
    alteration_rate: float = 1.0  # rendered eyes already vary


@dataclass(frozen=True)
class _Capture:
    """An example after the geometric transform into a network view."""

    grey: Reals
    inside: Floats  # the frame
    eye: Canvas | None
    others: tuple[Circle, ...]

    def visible_share(self) -> float:
        if self.eye is None:
            return 0.0
        disc = self.eye.iris.circle.disc(Box.of(self.grey))
        return float((self.eye.opening * self.inside)[disc].sum() / (np.pi * self.eye.radius**2))


def _capture(
    example: Example,
    anchor: Circle,
    target: Circle,
    box: Box,
    rate: float,
    rng: np.random.Generator,
) -> _Capture:
    """View `example` so that `anchor` lands on `target`, turned, mirrored and altered."""
    times = min(
        level_for(anchor.radius / target.radius), int(np.log2(min(example.layers.shape[:2]))) - 1
    )
    if times:
        example, shrink = example.halved(times), 0.5**times
        anchor = Circle(
            (anchor.x + 0.5) * shrink - 0.5, (anchor.y + 0.5) * shrink - 0.5, anchor.radius * shrink
        )
    degrees = rng.uniform(-180, 180) if rng.random() < 0.05 else rng.normal(0, 7)
    squeeze = np.exp(rng.normal(0, 0.085 if rng.random() < 0.17 else 0.015))
    linear = cv2.getRotationMatrix2D((0, 0), degrees, target.radius / anchor.radius)[:, :2]
    linear = linear * (rng.choice([-1, 1]) * squeeze, 1 / squeeze)
    matrix = np.column_stack([linear, (target.x, target.y) - linear @ (anchor.x, anchor.y)])
    size = box.shape[::-1]
    layers = cv2.warpAffine(example.layers, matrix, size, borderMode=cv2.BORDER_REPLICATE)
    inside = cv2.warpAffine(np.full(example.layers.shape[:2], 255, np.uint8), matrix, size)
    seen = example.moved(np.asarray(layers), matrix)
    grey, opening, lashes, glare = (plane * np.float32(1 / 255) for plane in cv2.split(layers))
    eye = None
    if seen.iris is not None and seen.pupil is not None:
        eye = Canvas(grey, opening, lashes, glare, seen.iris, seen.pupil)
        if eye.radius > 7:
            alter(eye, rng, rate)
    return _Capture(eye.grey if eye else grey, inside * np.float32(1 / 255), eye, seen.others)


def _cut_frame(shot: _Capture, around: Circle, rng: np.random.Generator) -> None:
    """Crop the frame near or across the iris, on one side or on all."""
    nearest = -0.2 if rng.random() < 0.5 else 1.0
    for axis, centre in ((0, around.y), (1, around.x)):
        for sign in (-1, 1):
            if rng.random() < (0.3 if nearest < 1 else 0.9):
                places = sign * (np.arange(shot.inside.shape[axis]) - centre) / around.radius
                np.moveaxis(shot.inside, axis, 0)[places > rng.uniform(nearest, 1.7)] = 0


def _look_through_eyepiece(shot: _Capture, around: Circle, rng: np.random.Generator) -> None:
    """Black out all but a disc, as a slit lamp's camera does."""
    right, down = (around.radius * rng.normal(0, 0.07, 2)).tolist()
    field = Circle(around.x + right, around.y + down, around.radius * rng.uniform(1.15, 1.8))
    shot.inside[~field.disc(Box.of(shot.inside))] = 0


def _repeat_edges(shot: _Capture) -> tuple[Reals, Floats]:
    """Fill the view by repeating the frame's outermost pixels, as some programs pad a crop."""
    left, top, width, height = cv2.boundingRect((shot.inside > 0.5).view(np.uint8))
    if not width:
        return shot.grey, shot.inside
    rows, columns = (np.arange(side) for side in shot.grey.shape)
    repeated = shot.grey[rows.clip(top, top + height - 1)][:, columns.clip(left, left + width - 1)]
    return repeated, np.ones_like(shot.inside)


def _photograph(grey: Reals, inside: Floats, radius: float, rng: np.random.Generator) -> Pixels:
    """Simulate random lighting, optics and sensor noise."""
    shape = grey.shape
    if rng.random() < 0.5:
        grey = grey * np.exp(
            rng.uniform(0, 0.3) * smooth_noise(rng, shape, rng.uniform(1, 4) * radius + 8)
        )
    if rng.random() < 0.12:  # the nose or the brow shades one side
        y, x = np.indices(shape, np.float32) - np.array(shape, np.float32)[:, None, None] / 2
        side = (x * rng.choice([-1, 1]) + y * rng.normal(0, 0.7)) / radius - rng.normal(0, 0.7)
        grey = grey * (1 - rng.uniform(0.3, 0.7) * step(side, rng.uniform(0.3, 2)))
    if rng.random() < 0.07 and radius > 20:  # enlarged from a few noisy pixels
        zoom = rng.uniform(9, 20) / radius
        small = cv2.resize(defocus(grey, 0.6 / zoom), None, fx=zoom, fy=zoom)
        small = small + rng.uniform(0, 0.015) * rng.standard_normal(small.shape, np.float32)
        grey = np.asarray(cv2.resize(small, shape[::-1]))
    elif rng.random() < 0.22:
        grey = defocus(grey, radius * rng.uniform(0.1, 0.27) ** 2)
    elif rng.random() < 0.07:
        grey = smear(grey, radius * rng.uniform(0.04, 0.25), rng.uniform(0, 180))
    elif rng.random() < 0.2:
        grey = grey + rng.uniform(0.3, 1.5) * (grey - defocus(grey, rng.uniform(0.6, 2)))
    if rng.random() < 0.8:
        grey = np.asarray(cv2.pow(np.maximum(grey, 1e-4), float(np.exp(rng.normal(0, 0.3)))))
        middle = float(grey.mean()) + 1e-3
        black = rng.uniform(-0.3, 0.35) if rng.random() < 0.5 else 0.0
        grey = (grey / middle * (1 - black) + black) * rng.uniform(0.12, 0.75)
    noise = max(rng.exponential(0.009) - 0.002, 0) * smooth_noise(
        rng, shape, rng.choice([1, 1, 1.7])
    )
    if rng.random() < 0.02:  # interlaced, with movement between the fields
        grey = grey.copy()
        grey[::2] = np.roll(grey[::2], rng.integers(1, 3), rng.integers(2))
    pixels = np.clip((grey + noise) * 255 + 0.5, 0, 255).astype(np.uint8)
    if rng.random() < 0.08:
        _, encoded = cv2.imencode(
            ".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(25, 80))]
        )
        pixels = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_GRAYSCALE))
    padding = rng.integers(256) if rng.random() < 0.08 else 0
    return np.asarray(pixels * inside + padding * (1 - inside), np.uint8)


def _random_proposal(example: Example, rng: np.random.Generator) -> Circle:
    """A random position and size, such as a false proposal might have."""
    height, width = example.layers.shape[:2]
    if height < 200 and example.iris is None:  # a close crop of a shut eye
        x, y = rng.normal(0.5, 0.07, 2).tolist()
        return Circle(x * width, y * height, width * rng.uniform(0.1, 0.3))
    radius = float(np.exp(rng.uniform(np.log(12), np.log(max(min(height, width) / 3, 13)))))
    return Circle(rng.uniform(0, width), rng.uniform(0, height), radius)


def _negative_proposal(example: Example, rng: np.random.Generator) -> Circle:
    """A proposal that misses every iris, or mistakes a whole eye for one."""
    irises = [*example.others, *([example.iris.circle] if example.iris else [])]
    for _ in range(6):
        spot = _random_proposal(example, rng)
        gaps = (abs(complex(spot.x - i.x, spot.y - i.y)) / (spot.radius + i.radius) for i in irises)
        if all(gap > 1.0 for gap in gaps):
            return spot
    return replace(irises[0], radius=irises[0].radius * rng.uniform(2.3, 4))


def _half(plane: Reals) -> Floats:
    return np.asarray(cv2.resize(plane, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))


def refiner_sample(example: Example, rate: float, rng: np.random.Generator) -> Sample:
    """The image, then the shape, occluder and presence targets, each with its weights."""
    spread = 0.17 if rng.random() < 0.15 else 0.055
    x, y, size = rng.normal(0, spread, 3).tolist()
    middle = CROP_IRIS
    target = Circle(
        middle.x + x * CROP_RADIUS, middle.y + y * CROP_RADIUS, CROP_RADIUS * np.exp(size)
    )
    if example.iris is not None and rng.random() > 0.05:
        shot = _capture(example, example.iris.circle, target, CROP, rate, rng)
    else:
        anchor = example.hard_negative or _negative_proposal(example, rng)
        shot = _capture(replace(example, iris=None, pupil=None), anchor, target, CROP, rate, rng)
    if rng.random() < 0.2:
        _cut_frame(shot, target, rng)
    elif rng.random() < 0.02:
        _look_through_eyepiece(shot, target, rng)
    grey, inside = _repeat_edges(shot) if rng.random() < 0.12 else (shot.grey, shot.inside)
    image = standardise(_photograph(grey, inside, CROP_RADIUS, rng))[0]

    shapes, weights = np.zeros((2, 3, CROP.bottom // 2, CROP.right // 2), np.float32)
    occluders = np.zeros((3, *CROP.shape), np.float32)
    share, eye = shot.visible_share(), shot.eye
    if eye is not None and share > _SHUT:
        depths = np.stack([eye.iris.depth(CROP, 2), eye.pupil.depth(CROP, 2)])
        shapes[:2] = 0.5 + 0.5 * np.tanh(depths / (2 * EDGE_SOFTNESS))
        shapes[2] = defocus(_half(eye.opening), 0.5)
        weights[:2] = min(1.0, 3 * share)
        # Lids matter most where they cross the iris.
        weights[2] = _half(shot.inside) * (0.4 + 0.8 * (depths[0] > -4))
        weights[2] *= depths[0] > (1 - example.known_reach) * eye.radius
        occluders[:] = eye.lashes, eye.glare, eye.opening * shot.inside
    presence = np.array([share >= _OPEN, not _SHUT < share < _OPEN], np.float32)
    return image, shapes, weights, np.clip(occluders, 0, 1), presence


def locator_sample(example: Example, rate: float, rng: np.random.Generator) -> Sample:
    """The image, then the heat map, offsets and log radius of each cell."""
    height, width = example.layers.shape[:2]
    if example.iris is None and not (example.others and rng.random() < 0.6):
        x, y = rng.uniform(0.25, 0.75, 2).tolist()
        anchor = Circle(x * width, y * height, min(width, height) / 2)
        radius = FRAME.bottom / 2 * np.exp(rng.uniform(-0.2, 0.4 if height < 200 else 1.8))
    else:
        anchor = (
            example.iris.circle
            if example.iris
            else example.others[rng.integers(len(example.others))]
        )
        natural = anchor.radius * np.sqrt(FRAME.right * FRAME.bottom / (width * height))
        anything = np.exp(rng.uniform(np.log(3.8), np.log(62 if example.iris else 16)))
        radius = (
            natural * np.exp(rng.normal(0.08, 0.15))
            if example.iris and rng.random() < 0.45
            else anything
        )
    x, y = np.clip(rng.normal(0.5, 0.12 if rng.random() < 0.6 else 0.3, 2), 0, 1).tolist()
    target = Circle(x * FRAME.right, y * FRAME.bottom, radius)
    shot = _capture(example, anchor, target, FRAME, rate, rng)
    grey, inside = shot.grey, shot.inside
    if shot.eye and not shot.others and rng.random() < 0.16:  # a tight crop in a padded frame
        (_cut_frame if rng.random() < 0.8 else _look_through_eyepiece)(shot, target, rng)
        if rng.random() < 0.4:
            grey, inside = _repeat_edges(shot)
    elif rng.random() < 0.7:  # image borders are seldom in view, so extend the picture
        ground = float(grey.mean()) * np.exp(
            0.25 * smooth_noise(rng, grey.shape, 2 ** rng.uniform(1, 6))
        )
        grey, inside = blend(ground, grey, defocus(inside, 1.5)), np.ones_like(inside)
    image = standardise(_photograph(grey, inside, min(radius, 30.0), rng))[0]

    irises = list(shot.others)
    if shot.eye is not None and shot.visible_share() > _SHUT:
        irises.append(shot.eye.iris.circle)
    rows, columns = (np.indices((FRAME.bottom // CELL, FRAME.right // CELL)) + 0.5) * CELL - 0.5
    targets = np.zeros((4, *rows.shape), np.float32)
    for iris in irises:
        right, down = iris.x - columns, iris.y - rows
        heat = np.exp(-(right**2 + down**2) / (2 * max(0.3 * iris.radius, 4.5) ** 2))
        heat /= max(heat.max(), 0.4)
        size = np.full_like(heat, np.log(iris.radius / TYPICAL_RADIUS))
        cells = np.stack([heat, right / iris.radius, down / iris.radius, size])
        targets = np.where(heat > targets[0], cells, targets).astype(np.float32)
    return image, targets


Sampler = Callable[[Example, float, np.random.Generator], Sample]


def batch(
    sources: Sequence[ExamplePool], sampler: Sampler, size: int, rng: np.random.Generator
) -> Sample:
    sources = [source for source in sources if source.examples]
    weights = np.array([source.weight for source in sources])
    chosen = (sources[k] for k in rng.choice(len(sources), size, p=weights / weights.sum()))
    samples = [
        sampler(s.examples[rng.integers(len(s.examples))], s.alteration_rate, rng) for s in chosen
    ]
    return tuple(np.stack(part) for part in zip(*samples, strict=True))
