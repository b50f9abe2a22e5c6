"""Draw what a bare face shows and a frame resembles: folds, hair, gloss and things beside it."""

import cv2
import numpy as np
from numpy.random import Generator

from isoquality.imaging.geometry import Circle, Pixels
from isoquality.imaging.view import Points
from isoquality.synthetic.fields import log_uniform
from isoquality.training.glasses.paint import ALONG, band, darkened, softened, strokes, taper


def with_folds(pixels: Pixels, iris: Circle, lids: Points, rng: Generator) -> Pixels:
    """Creases and bags. Unlike a rim, they follow a lid, waver, and fade towards their ends."""
    radius = iris.radius
    shade, ridge = np.zeros_like(pixels), np.zeros_like(pixels)
    for _ in range(rng.integers(1, 5)):
        lid, outwards = (lids[0], -1) if rng.random() < 0.65 else (lids[1], 1)
        middle, distance = lid.real.mean(), rng.uniform(0.15, 1.1)
        waver = np.cumsum(rng.normal(0, 0.015, len(lid))) + rng.normal(0, 0.2) * (ALONG - 0.5)
        rise = outwards * distance * taper(rng) ** 0.5 + waver
        fold = lid + (lid.real - middle) * rng.uniform(0, 0.3) + 1j * radius * rise
        band(shade, fold, radius * rng.uniform(0.02, 0.14) * taper(rng), rng.uniform(40, 190))
        band(ridge, fold, -radius * rng.uniform(0.05, 0.25) * taper(rng), rng.uniform(0, 60))
    softness = radius * log_uniform(rng, 0.015, 0.08)
    lit = cv2.add(pixels, cv2.multiply(pixels, softened(ridge, 2 * softness), scale=1 / 255))
    return darkened(np.asarray(lit), softened(shade, softness), rng.uniform(0.4, 0.9))


def with_fringe(pixels: Pixels, rng: Generator) -> Pixels:
    """Hair from above or from a side: a few strands, or locks that hide the skin."""
    height, width = pixels.shape
    paint = np.zeros_like(pixels)
    start = complex(rng.uniform(-0.1, 1.1) * width, -10)
    heading = np.pi / 2 + rng.normal(0, 0.55)
    for _ in range(rng.integers(1, 5)):
        count = int(log_uniform(rng, 1, 90))
        roots = start + rng.normal(0, 45) + rng.normal(0, rng.uniform(4, 35), count)
        length = height * rng.uniform(0.2, 0.9) * rng.uniform(0.4, 1, count)
        reach = length * np.exp(1j * rng.normal(rng.normal(heading, 0.15), 0.07, count))
        strokes(paint, roots, reach, rng.uniform(-0.4, 0.3), 1, rng.uniform(150, 255))
    return darkened(pixels, softened(paint, log_uniform(rng, 0.5, 2.5)), rng.uniform(0.5, 1))


def with_gloss(pixels: Pixels, iris: Circle, rng: Generator) -> Pixels:
    """A patch of oily or wet skin. Unlike glare on a lens, it has the skin's grain and no edge."""
    height, width = pixels.shape
    centre = complex(iris.x, iris.y) + iris.radius * complex(rng.normal(0, 1.6), rng.normal(1, 1.3))
    across = (np.arange(width, dtype=np.float32) - centre.real) / rng.uniform(0.3, 1.8)
    down = (np.arange(height, dtype=np.float32) - centre.imag) / rng.uniform(0.2, 0.9)
    patch = np.outer(*(np.exp(-np.square(one / iris.radius).clip(0, 30)) for one in (down, across)))
    cells = int(height / rng.uniform(1.5, 3)), int(width / rng.uniform(2, 7))
    grain = cv2.resize(rng.random(cells, np.float32) ** 3, (width, height))
    light = patch * (grain + rng.uniform(0, 0.5))
    return np.asarray(cv2.add(pixels, cv2.convertScaleAbs(light, alpha=log_uniform(rng, 40, 400))))


def with_background(pixels: Pixels, behind: Pixels, iris: Circle, rng: Generator) -> Pixels:
    """The picture `behind`, beyond the edge of the face or the opening of a headset."""
    outwards = np.exp(1j * rng.normal(rng.choice([0, np.pi, np.pi / 2, -np.pi / 2]), 0.35))
    distance = rng.uniform(2, 3.2) + 0.7 * abs(outwards.real)
    along = 14 * ALONG - 7
    bend = rng.uniform(-0.03, 0.12) * along**2 + rng.normal(0, rng.choice([0, 0.12]), len(along))
    edge = np.append(distance - bend + 1j * along, [20 + 20j, 20 - 20j])
    outline = complex(iris.x, iris.y) + iris.radius * outwards * edge
    corners = np.column_stack([outline.real, outline.imag]).astype(np.int32)
    beyond = np.zeros_like(pixels)
    cv2.fillPoly(beyond, [corners], (255,))
    beyond = softened(beyond, log_uniform(rng, 0.8, 6))
    # The camera is focused on the eye, and its lamps hardly reach further.
    seen = cv2.multiply(softened(behind, rng.uniform(1, 5)), beyond, scale=rng.random() ** 2 / 255)
    return np.asarray(cv2.add(darkened(pixels, beyond, 1), seen))
