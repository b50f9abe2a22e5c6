"""The sclera, the iris's pigment, and the light that reaches them between the lids."""

import cv2
import numpy as np

from isoquality.imaging.geometry import Floats
from isoquality.synthetic.anatomy import Face
from isoquality.synthetic.eye import Eye
from isoquality.synthetic.fields import bump, smooth_noise, step
from isoquality.synthetic.iris_texture import iris_texture
from isoquality.synthetic.lifelike.traits import Traits, person_rng
from isoquality.synthetic.optics import defocus


def sclera(eye: Eye, face: Face, rng: np.random.Generator) -> Floats:
    radius, shape, across = eye.iris.radius, face.u.shape, face.across
    wander = smooth_noise(rng, shape, 0.35 * radius)
    veins = bump(wander + 0.3 * smooth_noise(rng, shape, 0.1 * radius), 0.12)
    turned = np.clip(across - rng.normal(0, 0.2), -1.1, 1.1)  # away from the lamp
    dimming = rng.uniform(0.05, 0.42) * turned * turned + rng.uniform(0, 0.025) * wander
    dimming += rng.exponential(0.04) * veins * np.minimum(abs(across), 1)
    # The half-moon fold and the caruncle fill the inner corner.
    fold = rng.uniform(-0.85, -0.65) - across + 0.02 * wander - 0.2 * np.square(face.v - 0.3)
    dimming += rng.uniform(-0.05, 0.2) * step(fold, 0.06) + rng.uniform(0, 0.12) * bump(fold, 0.03)
    # Pigment, or the cornea's rim, can ring the iris.
    ring = np.hypot(face.u, face.v) - 1
    dimming += rng.uniform(-0.04, 0.06) * bump(ring, rng.uniform(0.06, 0.2))
    return np.asarray(eye.sclera_level * np.maximum(1 - eye.shading * dimming, 0.15), np.float32)


def iris_pattern(eye: Eye, traits: Traits, rng: np.random.Generator) -> Floats:
    """The person's texture with its rings and spots, lit from one side."""
    texture, own = iris_texture(eye.identity), person_rng(eye.identity, 0)
    rings, angles = texture.shape
    depth = np.linspace(0, 1, rings, dtype=np.float32)[:, None]
    angle = np.linspace(0, 2 * np.pi, angles, endpoint=False, dtype=np.float32)
    detail = texture - texture.mean(1, keepdims=True)
    smooth_rim = 1 - own.uniform(0, 0.85) * step(depth - 0.55, 0.35)  # as in most dark irises
    pattern = eye.texture * detail * smooth_rim + own.uniform(0, 1) * (texture - detail)
    pattern += own.normal(0.02, 0.13) * (0.6 - depth)
    pattern -= own.uniform(-0.02, 0.16) * bump(depth - own.uniform(0.8, 0.97), 0.17)
    pattern -= own.uniform(0, 0.3) * bump(depth, own.uniform(0.02, 0.06))  # the pupil's ruff
    spots = np.clip(smooth_noise(own, texture.shape, 12) - own.uniform(1.7, 3.5), 0, 0.5)
    pattern -= eye.texture * spots
    # The cornea's rim clouds over at the top and bottom, the more so with age.
    clouded = bump(1 - depth, own.uniform(0.08, 0.3)) * (0.05 + np.sin(angle) ** 4)
    pattern += own.uniform(0, 0.1 + 0.3 * traits.age) * clouded * _sclera_lead(eye)
    # The cornea gathers light on the side away from the lamp.
    lit = np.cos(angle - rng.normal(np.pi / 2, 0.9)) * (0.4 + 0.6 * depth)
    return np.asarray(pattern + eye.shading * rng.uniform(0, 0.16) * lit, np.float32)


def _sclera_lead(eye: Eye) -> float:
    """How much brighter than the iris the sclera is, as a share of the iris's level."""
    return min(max(eye.sclera_level / max(eye.iris_level, 1) - 1, 0.2), 1.5)


def light_under_lids(
    eye: Eye, face: Face, traits: Traits, lashes: Floats, rng: np.random.Generator
) -> Floats:
    """The share of the light that the lids and lashes let through to each point of the globe."""
    radius, below = eye.iris.radius, np.maximum(face.below_upper, 0)
    uneven = 1 + 0.25 * smooth_noise(rng, below.shape, 0.8 * radius)
    close = rng.uniform(0.1, 0.55) if traits.hooded else rng.uniform(0, 0.35)
    shadow = close * uneven * np.exp(-below / rng.uniform(0.04, 0.22))
    shadow += rng.uniform(0, 0.28) * bump(below, rng.uniform(0.25, 0.9))
    shadow += rng.uniform(0, 0.15) * bump(face.above_lower, rng.uniform(0.05, 0.25))
    shift = np.array([[1, 0, rng.normal(0, 0.06) * radius], [0, 1, rng.uniform(0, 0.15) * radius]])
    cast = cv2.warpAffine(
        defocus(lashes, radius * rng.uniform(0.02, 0.05)), shift, below.shape[::-1]
    )
    light = np.maximum(1 - eye.shading * shadow, 0.15) * (1 - rng.uniform(0, 0.3) * cast)
    return np.asarray(light, np.float32)
