"""Random sizes, smooth random fields and soft edges."""

from math import exp, log

import cv2
import numpy as np

from isoquality.imaging.geometry import Floats, Reals


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return exp(rng.uniform(log(low), log(high)))


def smooth_noise(rng: np.random.Generator, shape: tuple[int, ...], grain: float) -> Floats:
    """Noise of about unit variance, with features `grain` pixels wide."""
    height, width = shape[:2]
    cells = (round(height / max(grain, 1.0)) + 2, round(width / max(grain, 1.0)) + 2)
    coarse = rng.standard_normal(cells, np.float32)
    return np.asarray(cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC))


def step(distance: Reals, width: float = 1.0) -> Floats:
    """0 to 1 over `width`, passing one half where `distance` is 0."""
    return np.asarray(np.clip(distance / np.float32(width) + np.float32(0.5), 0, 1), np.float32)


def bump(distance: Reals, width: float) -> Floats:
    """1 where `distance` is 0, fading over `width`."""
    return np.asarray(np.exp(-np.minimum(np.square(distance / np.float32(width)), 30)), np.float32)


def blend(under: Reals, over: Reals | float, cover: Reals | float) -> Floats:
    return (under + (over - under) * cover).astype(np.float32, copy=False)
