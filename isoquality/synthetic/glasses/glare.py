"""Light that a lens throws back: images of the illuminators and of windows, dust and scratches."""

import cv2
import numpy as np

from isoquality.imaging.geometry import Box, Circle, Floats
from isoquality.synthetic.fields import smooth_noise, step

_HALO = 3.5  # its reach, in radii of the reflection


def draw_glare(image: Floats, glare: Floats, iris: Circle, rng: np.random.Generator) -> None:
    """Add reflections to `image`, and what they hide to `glare`, in place."""
    # Illuminators are round, or rectangular arrays of diodes.
    diodes = int(rng.integers(2, 6)) if rng.random() < 0.55 else 0
    for _ in range(rng.choice([0, 1, 2], p=[0.2, 0.6, 0.2])):
        spread = 0.35 if rng.random() < 0.25 else 1.0
        at = spread * complex(rng.uniform(-3.3, 3.3), rng.uniform(-1.8, 2.5))
        size = float(np.exp(rng.uniform(np.log(0.1), np.log(0.55))))
        # Each face of the lens gives an image; the flatter face's is larger and dimmer.
        for face in range(1 + (rng.random() < 0.4)):
            x, y = iris.x + at.real * iris.radius, iris.y + at.imag * iris.radius
            dim = rng.random() < (0.55 if face else 0.1)
            strength = rng.uniform(0.06, 0.5) if dim else rng.uniform(1, 2.5)
            _draw_lamp(image, glare, Circle(x, y, size * iris.radius), diodes, strength, rng)
            at += complex(*rng.normal(0, 0.25 + size, 2))
            size = min(size * rng.uniform(0.6, 2.2), 0.75)
    if rng.random() < 0.1:
        x, y = rng.normal((iris.x, iris.y), 1.8 * iris.radius)
        window = Circle(x, y, rng.uniform(0.7, 1.6) * iris.radius)
        _draw_lamp(image, glare, window, diodes, rng.uniform(0.04, 0.2), rng)


def _draw_lamp(
    image: Floats,
    glare: Floats,
    spot: Circle,
    diodes: int,
    strength: float,
    rng: np.random.Generator,
) -> None:
    box = spot.box(_HALO if strength >= 1 else 2).within(Box.of(image))
    if min(box.shape) <= 0:
        return
    x = (np.arange(box.left, box.right, dtype=np.float32) - float(spot.x)) / float(spot.radius)
    y = (np.arange(box.top, box.bottom, dtype=np.float32) - float(spot.y)) / float(spot.radius)
    y = y[:, None]
    stretch = float(np.exp(rng.normal(0, 0.13)))
    across, down = (x + rng.normal(0, 0.12) * y) * stretch, y / stretch
    level = np.square(across) + np.square(down)
    if diodes:
        level = np.sqrt(np.square(np.square(across)) + np.square(np.square(down)))
    level = np.sqrt(level)
    smears = smooth_noise(rng, box.shape, max(1.5, spot.radius * rng.uniform(0.08, 0.3)))
    ragged = level + rng.uniform(0, 0.09) * smears
    light = step(1 - ragged, max(1.5 / spot.radius, rng.uniform(0.08, 0.45)))
    if diodes:
        waves = np.cos(np.pi * diodes * (across + 1)) + np.cos(np.pi * diodes * (down + 1))
        light *= (1 - rng.uniform(0.05, 0.35) * (waves + 1)).clip(0)
    if strength >= 1:  # grease and dust scatter the light around it
        fade = np.square((1 - (x * x + y * y) / _HALO**2).clip(0))
        scatter = (1 + rng.uniform(0, 0.5) * smears).clip(0) / (1 + level * level)
        light += rng.uniform(0.1, 0.9) ** 2 * fade * scatter
    _add(image[box.slices], glare[box.slices], strength * light)


def draw_dirt(
    image: Floats, glare: Floats, outside: Floats, iris: Circle, rng: np.random.Generator
) -> None:
    """Add specks of dust, and now and then scratches or a smear, to the lens."""
    dirt, radius = np.zeros(image.shape, np.uint8), iris.radius
    middle = rng.normal((iris.x, iris.y), 1.5 * radius)
    for x, y in rng.normal(middle, 1.8 * radius, (rng.integers(5, 60), 2)).astype(int).tolist():
        cv2.circle(dirt, (x, y), int(radius * rng.uniform(0, 0.04)), (rng.uniform(40, 255),), -1)
    if rng.random() < 0.35:
        angle, spread = rng.uniform(0, 180), rng.choice([3, 60])
        for _ in range(rng.integers(2, 16)):
            centre = rng.normal(middle, radius).astype(int).tolist()
            axes = int(radius * rng.uniform(0.2, 1.2)), int(radius * rng.uniform(0, 0.15))
            level = (rng.uniform(40, 220),)
            cv2.ellipse(dirt, centre, axes, rng.normal(angle, spread), 20, 160, level, 1)
    soft = cv2.GaussianBlur(dirt, (0, 0), max(0.6, radius * rng.uniform(0.01, 0.03)))
    _add(image, glare, soft * np.float32(rng.uniform(0.1, 0.5) / 255) * (outside < 0))


def _add(image: Floats, glare: Floats, light: Floats) -> None:
    image += light
    np.maximum(glare, np.minimum(light, 1), out=glare)
