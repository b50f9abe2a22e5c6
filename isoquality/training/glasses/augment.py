"""Augmentations that change the framing, and add lashes and glare."""

from math import cos, sin

import cv2
import numpy as np
from numpy.random import Generator

from isoquality.glasses.region import HEIGHT, WIDTH
from isoquality.imaging.geometry import Box, Circle, Pixels
from isoquality.synthetic.fields import log_uniform
from isoquality.training.glasses.camera import scaled_by

# Closer than this, real glasses often leave the picture and make its label wrong.
_ZOOM_KEEPING_GLASSES = 1.45
_CLOSEST_ZOOM = 2.2
_LARGEST_RADIUS = 100  # pixels; that of the iris in a cropped record
_DEEPEST_LASH = 60  # grey levels; a deeper dip is a gap between two glints


def reframed(
    pixels: Pixels, iris: Circle | None, rng: Generator, *, close_up: bool
) -> tuple[Pixels, Circle | None]:
    """Apply a random zoom, shift and rotation, giving a 320×240 view and the iris in it."""
    height, width = pixels.shape
    zoom = log_uniform(rng, *((1.2, _CLOSEST_ZOOM) if close_up else (0.85, _ZOOM_KEEPING_GLASSES)))
    if iris:
        zoom = min(zoom, max(1, _LARGEST_RADIUS / iris.radius))
    step = np.sqrt(height * width / (WIDTH * HEIGHT)) / zoom
    angle = rng.normal(0, 0.3 if rng.random() < 0.1 else 0.08)
    squeeze = log_uniform(rng, 0.92, 1.08)
    turn = step * np.array([[cos(angle), -sin(angle)], [sin(angle), cos(angle)]])
    turn *= [squeeze * rng.choice([-1, 1]), 1 / squeeze]
    slack = abs(1 - 1 / zoom) * (0.3 if close_up else 0.5) + 0.02
    centre = np.array([width, height]) * (0.5 + rng.uniform(-slack, slack, 2))
    matrix = np.column_stack([turn, centre - turn @ [WIDTH / 2, HEIGHT / 2]])
    # Padding gives long straight edges, which must not be mistaken for a frame.
    border = cv2.BORDER_CONSTANT if rng.random() < 0.1 else cv2.BORDER_REFLECT
    flags, padding = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, (float(rng.choice([0, 0, 128])),)
    warped = cv2.warpAffine(pixels, matrix, (WIDTH, HEIGHT), None, flags, border, padding)
    view = np.asarray(warped, np.uint8)
    if iris is None:
        return view, None
    x, y = np.linalg.solve(turn, (iris.x, iris.y) - matrix[:, 2]).tolist()
    return view, Circle(x, y, float(iris.radius / step))


def with_distractors(pixels: Pixels, eye: Circle, rng: Generator) -> Pixels:
    """Add features that resemble glasses: darker lashes, and reflections in the cornea."""
    pixels = pixels.copy()
    if rng.random() < 0.2:
        pixels = _with_darker_lines(pixels, eye, rng)
    if rng.random() < 0.12:
        pixels = _with_glare_on_cornea(pixels, eye, rng)
    if rng.random() < 0.35:
        for _ in range(rng.integers(1, 4)):
            centre = rng.normal((eye.x, eye.y), 11).astype(int).tolist()
            axes = (log_uniform(rng, 1.5, 8) * rng.uniform(0.7, 1.3, 2)).astype(int).tolist()
            cv2.ellipse(pixels, centre, axes, rng.uniform(0, 180), 0, 360, (255,), -1, cv2.LINE_AA)
    return pixels


def with_glare_over(pixels: Pixels, iris: Circle, rng: Generator) -> Pixels:
    """A round or square patch of glare that hides most of the iris, or all of it."""
    spot, radius = np.zeros_like(pixels), iris.radius
    centre = rng.normal((iris.x, iris.y), 0.2 * radius).tolist()
    shape = centre, (radius * rng.uniform(1.4, 3, 2)).tolist(), rng.normal(0, 15)
    if rng.random() < 0.6:
        cv2.ellipse(spot, shape, (255,), -1)
    else:
        cv2.fillConvexPoly(spot, cv2.boxPoints(shape).astype(np.int32), (255,))
    softness = 1 + int(radius * log_uniform(rng, 0.02, 0.7))
    return np.asarray(cv2.add(pixels, cv2.blur(spot, (softness, softness))))


def with_objects(pixels: Pixels, rng: Generator) -> Pixels:
    """For a picture without an eye: a bar, a round thing like a knob, or patches of glare."""
    if rng.random() < 0.25:
        pixels = _with_bar(pixels, rng)
    if rng.random() < 0.3:
        centre, radius = rng.normal((WIDTH / 2, HEIGHT / 2), 35).tolist(), rng.uniform(20, 75)
        knob, level = pixels.copy(), float(pixels.mean())
        for size in np.sort(rng.uniform(0.2, 1, rng.integers(1, 5)))[::-1] * 2 * radius:
            shade = (level * rng.uniform(0.05, 1),)
            cv2.ellipse(knob, (centre, (size, size), 0), shade, -1, cv2.LINE_AA)
        pixels = np.asarray(cv2.addWeighted(knob, 0.8, pixels, 0.2, 0))
    for _ in range(rng.choice([0, 1, 4], p=[0.7, 0.2, 0.1])):
        x, y = rng.uniform(0.1, 0.9, 2) * (WIDTH, HEIGHT)
        pixels = with_glare_over(pixels, Circle(x, y, log_uniform(rng, 6, 45)), rng)
    return pixels


def _with_glare_on_cornea(pixels: Pixels, iris: Circle, rng: Generator) -> Pixels:
    """The sun, a lamp or a window."""
    x, y = rng.uniform(-0.9, 0.9, 2) * iris.radius
    spot = Circle(iris.x + x, iris.y + y, iris.radius * rng.uniform(0.1, 0.5))
    pixels = with_glare_over(pixels, spot, rng) if rng.random() < 0.4 else pixels
    reach = spot.squared_distances(Box.of(pixels)) / np.float32(spot.radius * 1.3) ** 2
    bloom = cv2.convertScaleAbs(rng.uniform(60, 400) / (1 + reach ** int(rng.integers(2, 4))))
    return np.asarray(cv2.add(pixels, bloom))


def _with_bar(pixels: Pixels, rng: Generator) -> Pixels:
    rows = rng.uniform(0, HEIGHT) + rng.choice([0, 1]) * rng.normal(0, 20, 2)
    ends = (int(rng.uniform(-200, 60)), int(rows[0])), (int(rng.uniform(260, 520)), int(rows[1]))
    shade, thickness = rng.choice([10, 250, rng.uniform(0, 255)]), int(log_uniform(rng, 2, 30))
    return np.asarray(cv2.line(pixels.copy(), *ends, (shade,), thickness, cv2.LINE_AA))


def _with_darker_lines(pixels: Pixels, eye: Circle, rng: Generator) -> Pixels:
    """Darken and thicken the dark lines around the eye."""
    size = int(rng.choice([7, 11, 17]))
    lines = cv2.morphologyEx(pixels, cv2.MORPH_BLACKHAT, np.ones((size, size), np.uint8))
    lines = cv2.threshold(lines, _DEEPEST_LASH, 0, cv2.THRESH_TRUNC)[1]
    if rng.random() < 0.5:
        lines = cv2.GaussianBlur(cv2.dilate(lines, np.ones((3, 5), np.uint8)), (5, 5), 0)
    near = np.zeros((HEIGHT // 8, WIDTH // 8), np.float32)
    axes = int(rng.integers(13, 24)), int(rng.integers(6, 14))
    cv2.ellipse(near, (int(eye.x / 8), int(eye.y / 8)), axes, 0, 0, 360, (1,), -1)
    strength = cv2.blur(near, (5, 5)) * rng.uniform(0.7, 3)
    return np.asarray(cv2.subtract(pixels, scaled_by(np.asarray(lines), strength)))
