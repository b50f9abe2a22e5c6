"""Halftone screens. Each is a map of thresholds from 0 to 1: ink lands where its density is higher.

All are drawn on one square plate, with lengths in radii of the print.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from isoquality.imaging.geometry import Floats, Reals
from isoquality.synthetic.fields import smooth_noise

PLATE_RADIUS = 140  # pixels to one radius of the print
_SIDE = 304
_TURN = 2 * np.pi


class Plate(NamedTuple):
    """Each pixel's coordinates about the centre of the lens."""

    x: Floats
    y: Floats
    radius: Floats
    turns: Floats  # 0 to 1


@cache
def plate() -> Plate:
    y, x = (np.indices((_SIDE, _SIDE), np.float32) - (_SIDE - 1) / 2) / PLATE_RADIUS
    return Plate(x, y, np.hypot(x, y), np.arctan2(y, x) / _TURN % 1)


def polar_noise(rng: Generator, rings: float, angles: float) -> Floats:
    """Noise with about this many features along the radius and around the lens."""
    cells = rng.standard_normal((int(rings * 1.1) + 3, int(angles)), np.float32)
    rows, columns = plate().radius * float(rings), plate().turns * int(angles)
    return (
        np.asarray(cv2.remap(cells, columns, rows, cv2.INTER_LINEAR, None, cv2.BORDER_WRAP)) * 1.4
    )


def _thresholds(noise: Reals) -> Floats:
    """Spread roughly normal values evenly over 0 to 1."""
    return np.asarray(
        0.5 + 0.5 * np.tanh(noise * (0.85 / float(noise[::5, ::5].std()))), np.float32
    )


def _wave(cycles: Reals) -> Floats:
    return np.asarray(np.cos(_TURN * cycles), np.float32)


def _axes(rng: Generator, pitch: float) -> tuple[Floats, Floats]:
    """Coordinates in cells of a lattice, at any angle, and distorted as a printing pad does."""
    angle, wander = rng.uniform(0, _TURN), rng.choice([0.02, 0.1, 0.25]).item()
    grain = PLATE_RADIUS * pitch * rng.uniform(1, 5)
    u, v = (
        plate().x * float(np.cos(towards) / pitch)
        + plate().y * float(np.sin(towards) / pitch)
        + wander * smooth_noise(rng, plate().x.shape, grain)
        for towards in (angle, angle + np.pi / 2 + rng.normal(0, 0.08))
    )
    return u, v


def grid(rng: Generator, pitch: float) -> Floats:
    u, v = _axes(rng, pitch)
    return _thresholds(_wave(u) + _wave(v))


def hexagons(rng: Generator, pitch: float) -> Floats:
    u, v = _axes(rng, pitch)
    return _thresholds(-_wave(u) - _wave(0.5 * u + 0.866 * v) - _wave(0.5 * u - 0.866 * v))


def rings(rng: Generator, pitch: float) -> Floats:
    """Dots along concentric circles."""
    outwards = plate().radius / pitch
    circle = np.floor(outwards)
    count = np.rint(_TURN * circle) if rng.random() < 0.6 else round(0.75 * _TURN / pitch)
    return _thresholds(_wave(outwards) + _wave(plate().turns * count + circle * rng.random()))


def stipple(rng: Generator, pitch: float) -> Floats:
    """Dots of one size at random places: a frequency-modulated screen."""
    if rng.random() < 0.4:
        cells = round(_SIDE / (PLATE_RADIUS * pitch * 0.6))
        levels = rng.random((cells, cells), np.float32)
        return np.asarray(cv2.resize(levels, (_SIDE, _SIDE), interpolation=cv2.INTER_NEAREST))
    noise = smooth_noise(rng, plate().x.shape, PLATE_RADIUS * pitch * 0.45)
    return _thresholds(noise - cv2.GaussianBlur(noise, (0, 0), PLATE_RADIUS * pitch * 0.4))


def islands(rng: Generator, pitch: float) -> Floats:
    """Irregular patches and worms, a little longer along the radius."""
    size = pitch * rng.uniform(0.55, 0.9)
    drawn_out = polar_noise(rng, 1 / (size * rng.uniform(1, 2.5)), 0.75 * _TURN / size)
    return _thresholds(drawn_out + 0.7 * smooth_noise(rng, drawn_out.shape, PLATE_RADIUS * size))


def spokes(rng: Generator, pitch: float) -> Floats:
    """Radial strokes, which taper where the density falls."""
    count = round(0.8 * _TURN / (pitch * rng.uniform(1, 2)))
    sway = rng.uniform(0, 0.25) * polar_noise(rng, rng.uniform(2, 12), count / 2)
    lengths = rng.uniform(0.1, 0.7) * polar_noise(rng, rng.uniform(2, 12), count)
    return _thresholds(_wave(plate().turns * count + sway) + lengths)


def dashes(rng: Generator, pitch: float) -> Floats:
    """Short slanting strokes, staggered like bricks."""
    around = plate().turns * round(0.75 * _TURN / pitch) + plate().radius * rng.uniform(-15, 15)
    along = plate().radius / (pitch * rng.uniform(2, 3.5)) + 0.5 * np.floor(around)
    return _thresholds(_wave(around) + 0.8 * _wave(along))


def mesh(rng: Generator, pitch: float) -> Floats:
    """A network of lines around clear cells."""
    return _thresholds(np.sqrt(abs(polar_noise(rng, 0.5 / pitch, 0.6 * _TURN / pitch))) - 0.8)


SCREENS: dict[str, Callable[[Generator, float], Floats]] = {
    screen.__name__: screen
    for screen in (grid, hexagons, rings, stipple, islands, spokes, dashes, mesh)
}
