"""Pictures of things other than an eye."""

import cv2
import numpy as np
from numpy.random import Generator

from isoquality.glasses.region import HEIGHT, WIDTH, shrunk
from isoquality.imaging.geometry import Pixels


def no_eye(rng: Generator) -> Pixels:
    """From a blank frame, through soft blotches, to pure noise."""
    cells = int(rng.choice([1, 2, 4, 12, 60, HEIGHT]))
    field = rng.normal(rng.uniform(0, 255), rng.uniform(0, 70), (cells, cells))
    large = cv2.resize(field, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
    return large.clip(0, 255).astype(np.uint8)


def scene(rng: Generator) -> Pixels:
    """A scene without a person: overlapping shapes of many sizes."""
    picture = no_eye(rng)
    _draw_things(picture, rng)
    for _ in range(rng.integers(0, 4)):
        # Shrunk and repeated, the picture so far becomes foliage, a fence or a crowd.
        factor = int(rng.choice([2, 4, 8]))
        texture = np.tile(shrunk(picture, factor), (factor, factor))
        where = cv2.resize(rng.random((3, 3), np.float32), (WIDTH, HEIGHT)) < rng.uniform(0.3, 0.9)
        picture = np.where(where, texture, picture)
        _draw_things(picture, rng)
    return np.asarray(cv2.GaussianBlur(picture, (0, 0), np.exp(rng.uniform(-1, 0.5))))


def _draw_things(picture: Pixels, rng: Generator) -> None:
    count, tilt = int(np.exp(rng.uniform(1.5, 4.5))), rng.choice([0, rng.uniform(0, 180)])
    centres = rng.uniform(0, (WIDTH, HEIGHT), (count, 2)).tolist()
    sizes = np.exp(rng.uniform(1, 4.6, (count, 1)) + rng.normal(0, 1, (count, 2))).tolist()
    behind = picture.copy()
    for centre, size in zip(centres, sizes, strict=True):
        shape, shade = (centre, size, rng.normal(tilt, 10)), (rng.uniform(-20, 280),)
        if rng.random() < 0.5:
            cv2.ellipse(picture, shape, shade, -1)
        else:
            cv2.fillConvexPoly(picture, cv2.boxPoints(shape).astype(np.int32), shade)
    opacity = rng.uniform(0.5, 1)
    cv2.addWeighted(picture, opacity, behind, 1 - opacity, 0, dst=picture)


def bottles(rng: Generator) -> Pixels:
    """Glossy cylinders and balls, whose rims and highlights are those of a lens."""
    picture = scene(rng) if rng.random() < 0.3 else no_eye(rng)
    y, x = np.ogrid[:HEIGHT, :WIDTH]
    for _ in range(rng.integers(1, 5)):
        angle = rng.choice([0, np.pi / 2, rng.uniform(0, np.pi)])
        at = (x - rng.uniform(0, WIDTH) + 1j * (y - rng.uniform(0, HEIGHT))) * np.exp(1j * angle)
        across, along = at.real / rng.uniform(20, 110), at.imag / rng.uniform(50, 220)
        level = np.hypot(across, np.abs(along) ** rng.choice([1, 4]))
        body = rng.uniform(10, 200) * (1 - rng.uniform(-0.5, 0.9) * level.clip(0, 1) ** 6)
        streak = np.hypot((across - rng.uniform(-0.7, 0.7)) / rng.uniform(0.04, 0.3), 2 * along)
        surface = body + rng.uniform(0, 0.7) * picture + 400 * np.exp(-(streak.clip(0, 3) ** 2))
        picture = np.where(level < 1, surface.clip(0, 255), picture).astype(np.uint8)
    return np.asarray(cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.6, 3)))
