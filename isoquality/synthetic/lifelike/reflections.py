"""Light that the wet eye mirrors, besides the lamps' own glints."""

import numpy as np

from isoquality.imaging.geometry import Box, Floats
from isoquality.imaging.outline import Outline
from isoquality.synthetic.anatomy import Face
from isoquality.synthetic.eye import Eye
from isoquality.synthetic.fields import bump, smooth_noise, step
from isoquality.synthetic.optics import defocus

# A reflection hides the iris if it adds this share of the iris's level, and this many grey levels.
_HIDING_SHARE, _HIDING_LEVELS = 0.35, 20.0


def room(
    eye: Eye, limbus: Outline, lashes: Floats, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """The grey levels that windows, screens and the sky add on the cornea, and what they hide."""
    light = np.zeros_like(lashes)
    box, radius = eye.iris.box(1.05).within(Box.of(light)), eye.iris.radius
    # Near-infrared cameras filter most of the room out; a dark iris shows it most.
    chance = 0.75 if eye.iris_level < 0.42 * eye.sclera_level else 0.16
    if not eye.glints or not min(box.shape) or rng.random() > chance:
        return light, light
    y, x = (
        (axis - at).astype(np.float32) / radius
        for axis, at in zip(np.ogrid[box.slices], (eye.iris.y, eye.iris.x), strict=True)
    )
    bulge = 1 + 0.35 * (x * x + y * y)  # the cornea is a convex mirror
    seen = np.zeros(box.shape, np.float32)
    for _ in range(rng.integers(1, 4)):
        across, down = x * bulge - rng.normal(0, 0.45), y * bulge - rng.normal(-0.1, 0.3)
        wide, tall = np.exp(rng.uniform(-3, -0.8, 2)).tolist()
        shape = step(np.minimum(wide - abs(across), tall - abs(down)), rng.uniform(0.02, 0.08))
        if rng.random() < 0.5:  # glazing bars
            bars = np.minimum(abs(np.sin(across * rng.uniform(8, 25))), abs(np.sin(down * 12)))
            shape *= step(bars - 0.25, 0.3)
        if rng.random() < 0.5:  # things in front of the window
            shape *= step(smooth_noise(rng, box.shape, 0.15 * radius) + 0.6, 1.0)
        seen += shape * np.exp(rng.uniform(np.log(6), np.log(200)))
    seen += rng.uniform(0, 8) * step(smooth_noise(rng, box.shape, 0.4 * radius) - y, 1.0)
    # The lashes show in silhouette against it.
    silhouette = np.roll(lashes, round(rng.uniform(0.15, 0.4) * radius), 0)[box.slices]
    light[box.slices] = seen * (1 - 0.8 * silhouette) * step(limbus.depth(box), 0.1 * radius)
    return light, step(light / max(_HIDING_SHARE * eye.iris_level, _HIDING_LEVELS) - 1, 0.4)


def bloom(shine: Floats, radius: float, rng: np.random.Generator) -> Floats:
    """The halo that a camera's lens puts around each glint."""
    return defocus(shine, radius * rng.uniform(0.02, 0.06)) * np.float32(rng.uniform(0, 0.15))


def tears(eye: Eye, face: Face, rng: np.random.Generator) -> Floats:
    """From 0 to 1: short glints on the meniscus of each lid, and specks in the inner corner."""
    radius, shape = eye.iris.radius, face.u.shape
    specks = smooth_noise(rng, shape, 0.05 * radius)
    found = (
        np.clip(specks - rng.uniform(1.2, 3), 0, 1) * bump(face.across + 0.85, 0.13) * face.opening
    )
    for distance, chance in ((face.above_lower, 0.75), (face.below_upper, 0.35)):
        if rng.random() < chance:
            places = rng.normal(0, 0.5, rng.integers(1, 4)).tolist()
            along = sum(bump(face.u - at, rng.uniform(0.03, 0.16)) for at in places)
            line = bump(
                distance - rng.uniform(-0.03, 0.02) + 0.008 * specks, rng.uniform(0.008, 0.022)
            )
            found += line * along * np.clip(0.9 + 0.5 * specks, 0, 1.3)
    return np.asarray(np.minimum(found, 1) * min(eye.shading, 1) * bool(eye.glints), np.float32)
