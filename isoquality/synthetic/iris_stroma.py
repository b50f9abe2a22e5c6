"""Iris patterns in full detail, from smooth brown irises to pale ones that show every fibre.

`iris_texture` is enough for matching. These are for telling a live iris from a printed one.
"""

import cv2
import numpy as np
from numpy.random import Generator

from isoquality.imaging.geometry import Floats, Reals
from isoquality.synthetic.fields import bump, log_uniform, step

RINGS, ANGLES = 80, 576
_DEPTH = np.linspace(0, 1, RINGS, dtype=np.float32)[:, None]


def random_stroma(rng: Generator) -> Floats:
    """Log brightness around 0, from the pupil (first row) to the limbus, once around."""
    collarette = rng.uniform(0.18, 0.48) + rng.uniform(0.02, 0.07) * _noise(rng, 1, 20, 60)
    beyond = _DEPTH - collarette
    # Pigment hides the outer stroma of a brown iris.
    outer = rng.uniform(0.1, 0.6) if rng.random() < 0.45 else rng.uniform(0.6, 1.2)
    bare = outer + (1 - outer) * bump(beyond, rng.uniform(0.2, 0.45))
    woven = _swayed(rng, _fibres(rng, beyond) * bare + _crypts(rng, beyond))
    mottle = log_uniform(rng, 0.004, 0.035) * _noise(rng, rng.uniform(18, 50), 130, 330)
    mottle += log_uniform(rng, 0.01, 0.07) * _noise(rng, rng.uniform(7, 16), 45, 110)
    patches = log_uniform(rng, 0.01, 0.08) * _noise(rng, rng.uniform(2, 6), 8, 36)
    zones = rng.uniform(0, 0.2) * bump(beyond, rng.uniform(0.03, 0.14))
    zones += rng.uniform(-0.3, 0.2) * step(-beyond, rng.uniform(0.05, 0.3))
    zones += rng.uniform(-0.45, 0.15) * _DEPTH ** rng.uniform(1, 4)
    relief = log_uniform(rng, 0.15, 0.5) if rng.random() < 0.25 else rng.uniform(0.5, 1.15)
    pattern = relief * (woven + mottle * bare + _furrows(rng) + _spots(rng))
    pattern += patches + zones + _borders(rng)
    return np.asarray(pattern, np.float32)


def _noise(rng: Generator, rings: float, fewest: int, most: int) -> Floats:
    """Noise of about unit variance, with `fewest` to `most` features around the iris."""
    cells = rng.standard_normal((round(rings), rng.integers(fewest, most)), np.float32)
    cells[:, -1] = cells[:, 0]  # no seam
    return np.asarray(cv2.resize(cells, (ANGLES, RINGS), interpolation=cv2.INTER_CUBIC))


def _fibres(rng: Generator, beyond: Reals) -> Reals:
    fine = _noise(rng, rng.uniform(3, 12), 150, 380)
    bundles = _noise(rng, rng.uniform(3, 9), 50, 140)
    fibres = log_uniform(rng, 0.008, 0.1) * fine + log_uniform(rng, 0.01, 0.09) * bundles
    if rng.random() < 0.2:  # a pale iris: thin, bright fibres as far as the root
        threads = bump(_noise(rng, rng.uniform(2, 7), 90, 220), rng.uniform(0.4, 0.8))
        fibres += rng.uniform(0.1, 0.35) * (threads - 0.5) * step(beyond, 0.3)
    if rng.random() < 0.45:  # trabeculae: bright strands that branch around dark gaps
        strands = bump(_noise(rng, rng.uniform(3, 8), 40, 130), rng.uniform(0.25, 0.6))
        fibres += log_uniform(rng, 0.05, 0.32) * (strands - 0.35)
    pupillary = _noise(rng, rng.uniform(3, 12), 90, 220) * step(-beyond, 0.1)
    return fibres + log_uniform(rng, 0.01, 0.11) * pupillary


def _crypts(rng: Generator, beyond: Reals) -> Reals:
    """Pits with raised borders, large and small, mostly along the collarette."""
    pits = np.zeros((RINGS, ANGLES), np.float32)
    for rings, fewest, most in ((rng.uniform(5, 10), 30, 80), (rng.uniform(10, 24), 80, 200)):
        where = bump(beyond - rng.uniform(-0.1, 0.2), rng.uniform(0.15, 0.45))
        depth = _noise(rng, rings, fewest, most) + 1.6 * where - rng.uniform(2.15, 3.5)
        floor = step(depth, rng.uniform(0.25, 0.9))
        pits += rng.uniform(0.1, 0.48) * (rng.uniform(0, 0.4) * bump(depth + 0.5, 0.35) - floor)
    return pits


def _swayed(rng: Generator, pattern: Reals) -> Floats:
    """Fibres wave and curl, the more so when the pupil is wide."""
    sway = rng.uniform(0.5, 4) * _noise(rng, rng.uniform(3, 7), 15, 60)
    sway += rng.uniform(0, 1.2) * _noise(rng, rng.uniform(10, 24), 50, 140)
    grid = np.indices(pattern.shape, np.float32)
    swayed = cv2.remap(pattern, grid[1] + sway, grid[0], cv2.INTER_LINEAR, None, cv2.BORDER_WRAP)
    return np.asarray(swayed, np.float32)


def _furrows(rng: Generator) -> Reals | float:
    """Arcs of contraction folds in the outer half."""
    if rng.random() < 0.45:
        return 0.0
    folds = np.maximum(_noise(rng, rng.uniform(18, 50), 6, 36) - rng.uniform(0.1, 1.1), 0)
    folds *= 1 + rng.uniform(0, 0.5) * _noise(rng, 6, 80, 260)  # broken where fibres cross them
    lit = folds - rng.random() * np.roll(folds, 2, axis=0)
    return np.asarray(rng.uniform(-0.3, 0.35) * lit * bump(_DEPTH - 0.72, rng.uniform(0.15, 0.3)))


def _spots(rng: Generator) -> Reals | float:
    """Freckles anywhere, and a ring of pale nodules or small dark crypts near the root."""
    spots: Reals | float = 0.0
    if rng.random() < 0.35:
        freckles = step(_noise(rng, rng.uniform(8, 20), 50, 130) - rng.uniform(1.6, 2.5), 0.7)
        spots = rng.uniform(-0.5, 0.25) * freckles
    if rng.random() < 0.3:
        ring = bump(_DEPTH - rng.uniform(0.68, 0.92), rng.uniform(0.05, 0.14))
        nodules = step(_noise(rng, rng.uniform(8, 16), 60, 160) - rng.uniform(0.3, 1.3), 1.2)
        spots = spots + rng.uniform(-0.25, 0.4) * ring * nodules
    return spots


def _borders(rng: Generator) -> Reals:
    """The pupil's beaded ruff; a natural limbal ring, or the pale arc of age."""
    beads = 1 + 0.4 * _noise(rng, 1, 50, 130)
    ruff = rng.uniform(-0.6, 0.2) * beads * bump(_DEPTH, rng.uniform(0.015, 0.06))
    ring = rng.uniform(0.15, 0.65) if rng.random() < 0.4 else rng.uniform(-0.2, 0.2)
    uneven = 1 + 0.2 * _noise(rng, 1, 5, 14)
    return ruff - ring * uneven * bump(_DEPTH - rng.uniform(0.88, 1), rng.uniform(0.08, 0.3))
