"""The iris, the pupil and the reflections of lamps on the cornea."""

from typing import NamedTuple

import numpy as np

from isoquality.imaging.geometry import Box, Circle, Floats, Pixels
from isoquality.imaging.outline import Outline
from isoquality.segmentation.result import Label
from isoquality.synthetic.anatomy import unroll
from isoquality.synthetic.eye import Eye, Glint
from isoquality.synthetic.fields import blend, bump, smooth_noise, step
from isoquality.synthetic.lenses.wearing import wear

_SATURATING = 420.0  # grey levels that a full glint adds
_HIDING_STRENGTH = 0.3  # a weaker reflection leaves the iris usable


class Drawing(NamedTuple):
    """A face in grey levels, before glasses and the camera, and what covers its eyeball."""

    scene: Floats
    labels: Pixels  # sclera, iris and pupil, continued behind the lids
    lashes: Floats
    glare: Floats


def draw_iris(
    sclera: Floats,
    eye: Eye,
    limbus: Outline,
    pupil: Outline,
    texture: Floats,
    rng: np.random.Generator,
) -> Pixels:
    """Paint the iris and the pupil over `sclera`, in place, and return the three labels."""
    radius, labels = eye.iris.radius, np.full(sclera.shape, Label.SCLERA, np.uint8)
    box = eye.iris.box(1.5).within(Box.of(sclera))
    if min(box.shape):
        pattern, in_iris, in_pupil = unroll(texture, limbus, pupil, box, eye.roll)
        iris = eye.iris_level * (1 + pattern)
        cloud = eye.pupil_cloud * (1 + 0.15 * smooth_noise(rng, box.shape, 0.15 * radius))
        inside = eye.pupil_level + cloud * (1.15 * eye.iris_level - eye.pupil_level)
        ruff = 1 - 0.35 * eye.pupil_cloud * bump(in_pupil - 0.015 * radius, 0.012 * radius)
        ramp = step(in_iris, max(1.0, 1.5 * eye.limbus_width * radius))
        globe = blend(iris, inside, step(in_pupil)) * ruff
        sclera[box.slices] = blend(sclera[box.slices], globe, ramp * ramp * (3 - 2 * ramp))
        labels[box.slices][in_iris >= 0] = Label.IRIS
        labels[box.slices][in_pupil >= 0] = Label.PUPIL
    if eye.lens:
        sclera[:] = wear(sclera, eye.lens, eye.iris, eye.iris_level)
    return labels


def glints(
    shape: tuple[int, ...], lights: tuple[Glint, ...], limbus: Outline
) -> tuple[Floats, Floats]:
    """The light that reflections add, and the share of each pixel that they hide."""
    shine, hidden = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
    iris = limbus.circle
    for light in lights:
        size = light.radius * iris.radius
        spot = Circle(iris.x + light.x * iris.radius, iris.y + light.y * iris.radius, size + 1)
        box = spot.box(2.5 * max(light.aspect, 1)).within(Box.of(shine))
        y, x = np.ogrid[box.slices]
        depth = np.asarray(size - np.hypot((x - spot.x) / light.aspect, y - spot.y), np.float32)
        cover = step(depth)
        shine[box.slices] += _SATURATING * light.strength**2 * (cover + 0.03 * bump(depth, size))
        if light.strength >= _HIDING_STRENGTH:
            hidden[box.slices] = np.maximum(hidden[box.slices], cover)
    return shine, hidden
