"""The print of a patterned lens: one to three inks, each a design passed through a screen."""

from collections.abc import Iterator
from functools import lru_cache

import cv2
import numpy as np
from numpy.random import Generator

from isoquality.imaging.geometry import Floats, Reals
from isoquality.synthetic.fields import log_uniform, smooth_noise, step
from isoquality.synthetic.lenses.screens import PLATE_RADIUS, SCREENS, plate, polar_noise

_FINEST, _COARSEST = 0.034, 0.075  # a screen's pitch, in radii of the print: 0.2 to 0.45 mm
_DOT_SCREENS = ("grid", "rings", "stipple")

# Where an ink lies, from 0 to 1, and its brightness relative to the iris in near infrared.
Ink = tuple[Reals, Reals | float]


@lru_cache(maxsize=16)
def lens_print(style: str, seed: int) -> Floats:
    """Two planes on the plate: the share of light that the inks stop, and what they send back."""
    rng = np.random.default_rng([seed, 0x1E25])
    inks = {"rim": _rim_only, "inkjet": _inkjet, "costume": _costume}.get(style)
    cover, light = np.zeros((2, *plate().x.shape), np.float32)
    opacity = rng.uniform(0.55, 1)
    for lies, brightness in inks(rng) if inks else _layered(rng, style):
        opaque = lies * opacity * rng.uniform(0.8, 1)
        cover += (1 - cover) * opaque
        light += (brightness - light) * opaque
    return np.asarray(cv2.merge([cover, light]), np.float32)


def _layered(rng: Generator, screen: str) -> Iterator[Ink]:
    """A body colour, often with a starburst around the pupil and a dark one at the rim."""
    pitch, clear = _pitch(rng), rng.uniform(0.38, 0.66)
    body = _band(rng, clear, 1.0) * _streaked(rng, rng.uniform(0.25, 0.65))
    yield _screened(rng, body, screen, pitch), _brightness(rng)
    if rng.random() < 0.4:
        burst = _band(rng, clear, clear + rng.uniform(0.12, 0.3), ragged_outside=True)
        yield _screened(rng, burst * rng.uniform(0.3, 0.7), screen, pitch), _brightness(rng)
    if rng.random() < 0.65:
        rim = _band(rng, rng.uniform(0.7, 0.93), 1.0) * rng.uniform(0.4, 1.2)
        yield _screened(rng, rim, screen, pitch), rng.uniform(0.1, 0.7)


def _rim_only(rng: Generator) -> Iterator[Ink]:
    """A lens that only enlarges the iris: a dark ring that breaks up towards the pupil."""
    screen = str(rng.choice([*_DOT_SCREENS, "spokes"]))
    fade = step(plate().radius - rng.uniform(0.72, 0.85), rng.uniform(0.2, 0.45))
    density = _band(rng, 0.6, 1.0) * fade * rng.uniform(0.7, 1.3)
    yield _screened(rng, density, screen, _pitch(rng)), rng.uniform(0.08, 0.55)


def _inkjet(rng: Generator) -> Iterator[Ink]:
    """A picture of fibres, dithered in dark ink over a pale backing."""
    band = _band(rng, rng.uniform(0.38, 0.6), 1.0)
    yield step(band - 0.5, 0.3), rng.uniform(0.9, 1.7)
    fibres = 0.4 + 0.18 * (polar_noise(rng, 5, 150) + polar_noise(rng, 10, 50))
    picture = band * (fibres + rng.uniform(0, 0.6) * step(plate().radius - 0.9, 0.15))
    yield _screened(rng, picture, "stipple", rng.uniform(0.03, 0.05)), rng.uniform(0.15, 0.6)


def _costume(rng: Generator) -> Iterator[Ink]:
    """Solid ink with a bold figure: rays, circles, a spiral or a lattice."""
    radius, turns = plate().radius, plate().turns
    band = step(radius - rng.uniform(0.36, 0.55), 0.01) * step(1 - radius, 0.01)
    ground = _brightness(rng)
    yield band, ground
    rays, circles = [(1, 0), (0, 1), (1, 1)][rng.integers(3)]
    around, outwards = rays * int(rng.integers(5, 30)) * turns, circles * rng.uniform(4, 9) * radius
    figure = np.cos(2 * np.pi * (around + outwards))
    if rng.random() < 0.3:
        figure = np.maximum(figure, np.cos(2 * np.pi * (around - outwards)))
    lines = np.maximum(step(figure - rng.uniform(0, 0.8), 0.2), step(radius - 0.93, 0.01))
    yield band * lines, ground * rng.uniform(0.1, 0.5) if ground > 1 else rng.uniform(1.1, 2)


def _pitch(rng: Generator) -> float:
    return log_uniform(rng, _FINEST, _COARSEST)


def _brightness(rng: Generator) -> float:
    """Carbon and iron oxides are dark in near infrared, and titanium dioxide is bright."""
    return rng.uniform(0.2, 0.72) if rng.random() < 0.55 else rng.uniform(1.28, 1.9)


def _band(rng: Generator, inner: float, outer: float, *, ragged_outside: bool = False) -> Floats:
    """A ring whose inner border fades or is jagged."""
    teeth = polar_noise(rng, 0.5, rng.uniform(25, 130))
    inside = plate().radius - inner + rng.uniform(0, 0.06) * teeth
    outside = outer - plate().radius + rng.uniform(0, 0.08 if ragged_outside else 0.012) * teeth
    return step(inside, rng.uniform(0.02, 0.22)) * step(outside, rng.uniform(0.01, 0.09))


def _streaked(rng: Generator, density: float) -> Floats:
    """A density that imitates the iris's fibres."""
    streaks = polar_noise(rng, rng.uniform(1.5, 8), rng.uniform(40, 190))
    return np.asarray(density + rng.uniform(0, 0.28) * streaks, np.float32)


def _screened(rng: Generator, density: Reals, screen: str, pitch: float) -> Floats:
    thresholds = SCREENS[screen](rng, pitch)
    if rng.random() < 0.5:  # dots of uneven size, some missing
        uneven = smooth_noise(rng, thresholds.shape, PLATE_RADIUS * pitch)
        thresholds = thresholds + rng.uniform(0.05, 0.3) * uneven
    return step(density - thresholds, 0.2) * np.clip(8 * density, 0, 1)
