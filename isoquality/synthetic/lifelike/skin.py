"""The lids' margins and the skin around the eye: a relief, lit from one side."""

import cv2
import numpy as np

from isoquality.imaging.geometry import Floats
from isoquality.synthetic.anatomy import Face
from isoquality.synthetic.eye import Eye
from isoquality.synthetic.fields import blend, bump, smooth_noise, step
from isoquality.synthetic.lifelike.traits import Traits, person_rng
from isoquality.synthetic.optics import defocus


def draw_skin(eye: Eye, face: Face, traits: Traits, rng: np.random.Generator) -> Floats:
    radius, shape, own = eye.iris.radius, face.u.shape, person_rng(eye.identity, 1)
    beside = step(1.08 - abs(face.across), 0.3)  # folds fade beyond the corners
    wander = smooth_noise(rng, shape, 0.8 * radius)
    above, below = 0.02 * wander - face.below_upper, 0.02 * wander - face.above_lower
    outside = np.maximum(above, below)

    shade = _folds(face, traits, above, below, own) * beside + _relief(face, own, rng)
    lines = _wrinkles(face, above, below, own)
    shade += (0.01 + 0.08 * traits.age) * lines * bump(outside, 1.3) * (1 + 0.5 * wander)
    pores = smooth_noise(rng, shape, own.uniform(0.02, 0.045) * radius)
    grain = own.uniform(0.004, 0.035) * pores + own.uniform(0.005, 0.025) * wander
    moles = np.clip(smooth_noise(own, shape, 0.14 * radius) - own.uniform(2.3, 4.5), 0, 0.5)
    skin = eye.skin_level * np.maximum(1 + grain - moles - eye.shading * shade, 0.1)
    # Oily skin sparkles where it faces the lamp.
    facing = step(smooth_noise(rng, shape, 1.3 * radius) - rng.uniform(0, 1.5), 1.5)
    sparkle = np.maximum(pores - 0.5 * lines - 0.6, 0) + 0.3
    skin += eye.shading * eye.skin_level * rng.exponential(0.13) * facing * sparkle

    skin = _with_margins(np.asarray(skin, np.float32), eye, face, traits, beside, own)
    liner = bump(above - traits.upper_margin - 0.05, own.uniform(0.06, 0.18))
    liner = np.maximum(liner, own.random() * bump(below - traits.lower_margin, 0.08))
    shadowed = own.uniform(0, 0.4) * bump(above - 0.3, 0.4)
    return np.asarray(skin * (1 - 0.85 * eye.eyeliner * np.maximum(liner, shadowed) * beside))


def _folds(
    face: Face, traits: Traits, above: Floats, below: Floats, own: np.random.Generator
) -> Floats:
    """Darkening by the upper lid's creases and the bag under the eye."""
    across = face.across
    shade = own.uniform(-0.05, 0.2) * bump(above, 0.35) * (not traits.hooded) * step(above, 0.2)
    for _ in range(own.integers(0, 2) if traits.hooded else own.integers(1, 4)):
        height = traits.upper_margin + own.uniform(0.12, 0.95)
        crease = above - height * (
            1 - own.uniform(0, 0.5) * across * across + own.normal(0, 0.2) * across
        )
        strength = np.clip(own.uniform(0, 0.3) * (1 + own.normal(0, 0.6) * across), 0, 1)
        shade += strength * bump(crease, own.uniform(0.015, 0.06))
        # The fold above a crease shades the lid below it.
        shade += own.uniform(0, 0.2) * bump(crease, own.uniform(0.1, 0.3)) * step(-crease, 0.06)
    bag = below - own.uniform(0.45, 1.1) * (1 - 0.3 * across * across)
    shade += own.uniform(0, 0.08 + 0.15 * traits.age) * bump(bag, own.uniform(0.06, 0.25))
    shade -= own.uniform(0, 0.12) * bump(below - 0.35, 0.25)
    return np.asarray(shade, np.float32)


def _relief(face: Face, own: np.random.Generator, rng: np.random.Generator) -> Floats:
    """Darkening by the socket, the side of the nose, the brow's ridge and the temple."""
    across, v = face.across, face.v
    shade = own.uniform(0, 0.35) * bump(across + own.uniform(0.9, 1.3), 0.35) * bump(v + 0.3, 1.5)
    shade += own.uniform(0, 0.3) * bump(across - 1.05, 0.3) * bump(v - 0.3, 0.6)
    shade += rng.uniform(-0.1, 0.3) * bump(v + own.uniform(1.5, 2.2), 0.7)
    nose = -across - own.uniform(1.4, 1.9) + 0.08 * v
    shade += rng.normal(0, 0.2) * step(nose, own.uniform(0.15, 0.7))
    shade += rng.uniform(0, 0.5) * step(across - own.uniform(1.6, 2.4), 1.0)
    return np.asarray(shade, np.float32)


def _wrinkles(face: Face, above: Floats, below: Floats, own: np.random.Generator) -> Floats:
    """Fine lines of about unit variance that run along the lids."""
    table = cv2.resize(own.standard_normal((96, 24), np.float32), (192, 384), interpolation=2)
    away = blend(below, -above, step(above - below, 0.3))
    columns, rows = face.u * own.uniform(8, 30) + 96, away * own.uniform(35, 80) + 192
    return np.asarray(cv2.remap(table, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP))


def _with_margins(
    skin: Floats, eye: Eye, face: Face, traits: Traits, beside: Floats, own: np.random.Generator
) -> Floats:
    """Add the wet, smooth edge of each lid, and the dark line of the lashes' roots behind it."""
    above, below = -face.below_upper, -face.above_lower
    upper_half = step(above - below, 0.1) * beside
    narrowing = 1 - 0.6 * np.minimum(face.across * face.across, 1)
    wet = blend(defocus(skin, 0.04 * eye.iris.radius), eye.sclera_level, own.random())
    lower = step(traits.lower_margin * narrowing - below, own.uniform(0.04, 0.15))
    skin = blend(skin, wet * own.uniform(0.8, 1.15), lower * (beside - upper_half))
    roots = min(eye.lashes, 1) * (0.6 + 0.4 * np.clip(face.across + 0.5, -1, 1))
    rooted = bump(below - traits.lower_margin * narrowing - 0.03, 0.06) * (beside - upper_half)
    skin *= 1 - own.uniform(0, 0.2) * roots * rooted
    if traits.hooded:
        return skin
    outer = above - traits.upper_margin * narrowing
    # The upper margin faces down, away from the light.
    turning = own.uniform(0.55, 1.0) + own.uniform(0, 0.25) * np.clip(outer / 0.15, -1, 0)
    skin = blend(skin, wet * turning, step(-outer, own.uniform(0.04, 0.12)) * upper_half)
    rooted = bump(outer - 0.04, own.uniform(0.05, 0.13)) * upper_half
    return np.asarray(skin * (1 - own.uniform(0.05, 0.6) * roots * rooted), np.float32)


def contact_lines(face: Face, traits: Traits, radius: float, rng: np.random.Generator) -> Floats:
    """A gain that darkens the groove where each lid meets the globe, and past the outer corner."""
    fading = np.clip(1 + 0.5 * smooth_noise(rng, face.u.shape, 0.6 * radius), 0, 2)
    fading *= step(face.across + 1, 0.1) * step(1 + rng.uniform(0, 0.3) - face.across, 0.3)
    # Seen through the meniscus, the iris darkens the groove most.
    lower = rng.uniform(0, 0.3) * bump(face.above_lower, rng.uniform(0.012, 0.035))
    lower *= 1 - rng.random() * step(abs(face.u) - 0.9, 0.5)
    upper = rng.uniform(0, 0.3) * bump(face.below_upper, rng.uniform(0.012, 0.04))
    return np.asarray(1 - fading * np.maximum(lower, upper * (not traits.hooded)), np.float32)
