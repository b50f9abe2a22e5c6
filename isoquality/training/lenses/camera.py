"""A random iris camera. Much of what it adds is fine and regular, as a print is."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from isoquality.imaging.geometry import Floats, Pixels, Reals
from isoquality.synthetic.fields import log_uniform
from isoquality.synthetic.optics import defocus, smear

_NOISE_SIDE = 1024


class Quality(NamedTuple):
    """What decides whether a print can be seen."""

    blur: float  # σ in iris radii
    noise: float  # σ as a share of the iris's grey level

    @classmethod
    def random(cls, rng: Generator, max_blur: float = 0.022) -> "Quality":
        return cls(log_uniform(rng, 0.005, max_blur), log_uniform(rng, 0.004, 0.06))


def photograph(
    scene: Reals, radius: float, level: float, quality: Quality, rng: Generator
) -> Pixels:
    """`radius` and `level` are the iris's size and grey level in `scene`."""
    image = defocus(scene, max(0.35, quality.blur * radius))
    if rng.random() < 0.08:
        image = smear(image, radius * rng.uniform(0.015, 0.05), rng.uniform(0, 180))
    exposed = log_uniform(rng, 35, 165)
    image = image * (exposed / level)
    if rng.random() < 0.12:
        image = _interlaced(image, rng)
    noise: Reals = _noise(image.shape, rng)
    if rng.random() < 0.25:
        noise = noise + _fixed_pattern(image.shape, rng)
    if rng.random() < 0.5:  # shot noise, which leaves the pupil smooth
        noise = noise * np.sqrt(np.maximum(image, 0) / exposed + 0.1)
    pixels = _toned(image + exposed * quality.noise * noise, exposed, rng)
    if rng.random() < 0.1:
        pixels = np.asarray(cv2.medianBlur(pixels, 3), np.uint8)
    if rng.random() < 0.4:
        pixels = _sharpened(pixels, rng)
    if rng.random() < 0.06 and radius > 90:
        pixels = _enlarged(pixels, rng)
    if rng.random() < 0.25:
        coded = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(40, 95))])
        pixels = np.asarray(cv2.imdecode(coded[1], cv2.IMREAD_GRAYSCALE), np.uint8)
    return pixels


@cache
def _noise_fields() -> list[Floats]:
    """White noise, coarser grain, and the streaks of analogue video."""
    white = np.random.default_rng(0).standard_normal((_NOISE_SIDE, _NOISE_SIDE), np.float32)
    sigmas = ((0.1, 0.1), (0.1, 0.1), (0.5, 0.5), (0.7, 0.7), (1.0, 0.1))
    fields = (cv2.GaussianBlur(white, (7, 7), across, sigmaY=down) for across, down in sigmas)
    # Coarse grain is what is left of white noise after smoothing, so it is weaker.
    return [np.asarray(field / field.std() ** 0.5, np.float32) for field in fields]


def _noise(shape: tuple[int, ...], rng: Generator) -> Floats:
    fields = _noise_fields()
    top, left = (rng.integers(_NOISE_SIDE - side) for side in shape)
    return fields[rng.integers(len(fields))][top : top + shape[0], left : left + shape[1]]


def _fixed_pattern(shape: tuple[int, ...], rng: Generator) -> Reals:
    """Uneven rows and columns, the cells of a colour filter, or electrical interference."""
    rows, columns = (np.arange(side, dtype=np.float32) for side in shape)
    kind = rng.random()
    if kind < 0.5:
        down, across = (rng.random() * rng.standard_normal(side, np.float32) for side in shape)
        return np.asarray(down[:, None] + across)
    if kind < 0.8:
        cell = rng.standard_normal((2, 2), np.float32)
        return np.tile(cell, (shape[0] // 2 + 1, shape[1] // 2 + 1))[: shape[0], : shape[1]]
    return np.asarray(np.cos(rng.uniform(-2, 2) * rows[:, None] + rng.uniform(-2, 2) * columns))


def _interlaced(image: Floats, rng: Generator) -> Floats:
    """The second field is a copy of the first, or comes later."""
    fields = image.copy()
    if rng.random() < 0.3:
        fields[1::2] = image[:-1:2]
    else:
        fields[1::2] = np.roll(image[1::2], rng.integers(-3, 4), axis=1) * rng.uniform(0.95, 1.05)
    return fields


def _toned(image: Reals, level: float, rng: Generator) -> Pixels:
    """A tone curve about the iris's level. Some cameras stretch the contrast a great deal."""
    curve = level * (np.arange(256) / level) ** log_uniform(rng, 0.6, 1.5)
    curve = level + (curve - level) * rng.uniform(0.75, 1.25)
    if rng.random() < 0.08:  # few grey levels
        curve = np.rint(curve / (stride := rng.uniform(2, 5))) * stride
    levels = cv2.convertScaleAbs(np.maximum(image, 0))
    return np.asarray(cv2.LUT(levels, np.rint(curve.clip(0, 255)).astype(np.uint8)), np.uint8)


def _sharpened(pixels: Pixels, rng: Generator) -> Pixels:
    sigma, amount = log_uniform(rng, 0.7, 3), log_uniform(rng, 0.3, 2.5)
    soft = cv2.GaussianBlur(pixels, (0, 0), sigma, sigmaY=0.1 if rng.random() < 0.2 else sigma)
    return np.asarray(cv2.addWeighted(pixels, 1 + amount, soft, -amount, 0), np.uint8)


def _enlarged(pixels: Pixels, rng: Generator) -> Pixels:
    """A smaller picture, scaled up by the camera."""
    scale = rng.uniform(0.55, 0.8)
    method = cv2.INTER_NEAREST_EXACT if rng.random() < 0.3 else cv2.INTER_CUBIC
    small = cv2.resize(pixels, None, fx=scale, fy=scale)
    return np.asarray(cv2.resize(small, pixels.shape[::-1], interpolation=method), np.uint8)
