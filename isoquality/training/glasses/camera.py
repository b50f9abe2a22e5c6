"""Augmentations that simulate other cameras."""

from functools import cache

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from isoquality.glasses.region import HEIGHT, WIDTH, shrunk
from isoquality.imaging.geometry import Pixels
from isoquality.synthetic.fields import log_uniform


def through_another_camera(pixels: Pixels, rng: Generator) -> Pixels:
    """Randomise lighting, exposure, tone curve, blur, noise and compression."""
    if rng.random() < 0.7:
        pixels = _relit(pixels, rng)
    optics = rng.random()
    if optics < 0.27:
        pixels = np.asarray(cv2.GaussianBlur(pixels, (0, 0), log_uniform(rng, 0.5, 2.0)))
    elif optics < 0.38:  # a small picture, enlarged
        scale = rng.uniform(0.22, 0.5)
        small = cv2.resize(cv2.blur(pixels, (3, 3)), None, fx=scale, fy=scale)
        pixels = np.asarray(cv2.resize(small, pixels.shape[::-1]))
    elif optics < 0.62:
        soft, amount = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.7, 2)), rng.uniform(0.3, 1.8)
        pixels = np.asarray(cv2.addWeighted(pixels, 1 + amount, soft, -amount, 0))
    if rng.random() < 0.85:
        pixels = _exposed(pixels, rng)
    if rng.random() < 0.6:
        pixels = _noisy(pixels, rng)
    if rng.random() < 0.15:
        quality = int(rng.integers(35, 90))
        encoded = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
        pixels = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_GRAYSCALE))
    return pixels


def with_saturated_skin(pixels: Pixels, rng: Generator, *, mildly: bool) -> Pixels:
    """Clip up to two thirds of the picture, which leaves islands that resemble glare."""
    if rng.random() < 0.6:
        lamp = cv2.resize(rng.normal(0, 0.18, (3, 4)), (20, 15), interpolation=cv2.INTER_CUBIC)
        pixels = scaled_by(pixels, 0.8 * np.exp(lamp))
    clipped = rng.uniform(3, 35 if mildly else 65)
    white = float(np.percentile(pixels[::8, ::8], 100 - clipped)) + 1
    curve = (np.arange(256) / white) ** log_uniform(rng, 0.8, 1.8)
    return np.asarray(cv2.LUT(pixels, (255 * curve.clip(0, 1)).astype(np.uint8)))


def with_dark_surround(pixels: Pixels, rng: Generator) -> Pixels:
    """Shadow beyond a curved outline: an eyecup, a round aperture, hair or the edge of the face."""
    axes = np.array([WIDTH, HEIGHT]) * rng.uniform(0.9, 1.5, 2)
    centre = np.array([WIDTH, HEIGHT]) * rng.normal(0.5, rng.choice([0.02, 0.14]), 2)
    outline = centre.tolist(), axes.tolist(), rng.normal(0, 15)
    lit = cv2.ellipse(
        np.full_like(pixels, 60 * rng.random() ** 2), outline, (255,), -1, cv2.LINE_AA
    )
    if rng.random() < 0.35:  # a part of the eyecup that catches some light
        ring = (centre + rng.normal(0, 25, 2)).tolist(), (axes * rng.uniform(1.05, 1.3)).tolist(), 0
        shade, width = rng.uniform(20, 90), int(rng.integers(2, 12))
        lit = cv2.max(lit, cv2.ellipse(np.zeros_like(pixels), ring, (shade,), width))
    softness = int(log_uniform(rng, 1, 20))
    return np.asarray(cv2.multiply(pixels, cv2.blur(lit, (softness, softness)), scale=1 / 255))


def with_padding(pixels: Pixels, rng: Generator, *, thin: bool) -> Pixels:
    """Bars over the sides, of kinds that `find_picture` leaves: slanted, noisy or lettered."""
    pixels, level = pixels.copy(), rng.choice([0, 128, rng.uniform(0, 255)])
    slant = rng.normal(0, 0.25) if not thin and rng.random() < 0.4 else 0
    line = int(rng.integers(1, 4)) if rng.random() < 0.4 else 0
    for side in rng.permutation(4)[: rng.integers(1, 5)]:
        half = (WIDTH, HEIGHT)[side % 2] / 2
        inwards = -np.exp(1j * (side * np.pi / 2 + slant))
        edge = complex(WIDTH, HEIGHT) / 2 - inwards * half * rng.uniform(0.94 if thin else 0.68, 1)
        corners = edge + inwards * WIDTH * np.array([1j, -1j, -1 - 1j, -1 + 1j])
        outline = np.column_stack([corners.real, corners.imag]).round().astype(np.int32)
        cv2.fillConvexPoly(pixels, outline, (level,))
        if line:
            cv2.polylines(pixels, [outline], True, (0,), line)
    if rng.random() < 0.2:
        origin = int(rng.integers(WIDTH // 2)), int(rng.choice([16, HEIGHT - 6]))
        text, size = str(rng.integers(10**15)), rng.uniform(0.3, 0.6)
        cv2.putText(pixels, text, origin, cv2.FONT_HERSHEY_SIMPLEX, size, (255,), 1, cv2.LINE_AA)
    return _noisy(pixels, rng) if rng.random() < 0.5 else pixels


def scaled_by(pixels: Pixels, gain: NDArray[np.floating]) -> Pixels:
    """Multiply by a coarse map of gains below 4."""
    coarse = cv2.convertScaleAbs(gain, alpha=64).astype(np.uint16) * 256
    fine = cv2.resize(coarse, pixels.shape[::-1])
    return np.asarray(cv2.multiply(pixels, fine, scale=1 / (64 * 256), dtype=cv2.CV_8U))


def _relit(pixels: Pixels, rng: Generator) -> Pixels:
    """Remove the original vignetting, and apply random lighting."""
    light = cv2.GaussianBlur(shrunk(pixels, 8).astype(np.float32), (0, 0), 5) + 8
    lamp = cv2.resize(rng.normal(0, rng.uniform(0, 0.25), (2, 3)), light.shape[::-1])
    gain = (light.mean() / light) ** rng.uniform(0, 1) * np.exp(cv2.blur(lamp, (9, 9)))
    lit = scaled_by(pixels, gain.clip(0, 3.9))
    # Saturated pixels stay saturated.
    return np.asarray(cv2.max(lit, cv2.threshold(pixels, 245, 0, cv2.THRESH_TOZERO)[1]))


def _exposed(pixels: Pixels, rng: Generator) -> Pixels:
    """Set a random exposure, from dim to overexposed, with hard or soft saturation."""
    skin = float(np.percentile(pixels[::8, ::8], 65)) + 1
    level = rng.uniform(0.2, 0.8) if rng.random() < 0.65 else rng.uniform(0.7, 1.05)
    curve = level * (np.arange(256) / skin) ** log_uniform(rng, 0.55, 1.7)
    knee = rng.uniform(0.6, 0.99)
    shoulder = knee + (1 - knee) * np.tanh((curve - knee) / (1 - knee))
    black, white = rng.uniform(-15, 35), min(255, rng.uniform(225, 300))
    table = black + (white - black) * np.where(curve > knee, shoulder, curve)
    if rng.random() < 0.7 and skin < 225:  # glare is far above white, and stays saturated
        table[245:] = white
    return np.asarray(cv2.LUT(pixels, table.clip(0, 255).round().astype(np.uint8)))


@cache
def _noise_textures() -> list[NDArray[np.float32]]:
    """White noise, coarse grain, and noise with scan lines, each larger than a view."""
    rng = np.random.default_rng(0)
    white = rng.standard_normal((2 * HEIGHT, 2 * WIDTH), np.float32)
    lines = white + 0.6 * rng.standard_normal((2 * HEIGHT, 1), np.float32)
    grains = [np.asarray(cv2.GaussianBlur(white, (0, 0), sigma)) for sigma in (0.6, 1.1)]
    return [texture / texture.std() for texture in (white, lines, *grains)]


def _noisy(pixels: Pixels, rng: Generator) -> Pixels:
    textures = _noise_textures()
    top, left = rng.integers(HEIGHT), rng.integers(WIDTH)
    noise = textures[rng.integers(len(textures))][top : top + HEIGHT, left : left + WIDTH]
    sigma = log_uniform(rng, 0.5, 5)
    return np.asarray(cv2.addWeighted(pixels, 1, noise, sigma, 0, dtype=cv2.CV_8U))
