"""Stack the layers of a lifelike eye: globe, lids and skin, tears, then hair."""

import numpy as np

from isoquality.imaging.outline import Outline
from isoquality.synthetic.anatomy import Face
from isoquality.synthetic.eye import Eye
from isoquality.synthetic.eyeball import Drawing, draw_iris, glints
from isoquality.synthetic.fields import blend, bump, smooth_noise, step
from isoquality.synthetic.lifelike import globe, lashes, reflections, skin
from isoquality.synthetic.lifelike.traits import Traits
from isoquality.synthetic.optics import defocus

_DEEP_SHADOW = 0.72  # with less of the light than this, the iris under a lid counts as hidden


def draw_lifelike(
    eye: Eye, face: Face, limbus: Outline, pupil: Outline, rng: np.random.Generator
) -> Drawing:
    traits, radius, shape = Traits.of(eye.identity), eye.iris.radius, face.u.shape
    upper, facial = lashes.draw_hair(eye, face, traits, rng)

    ball = globe.sclera(eye, face, rng)
    labels = draw_iris(ball, eye, limbus, pupil, globe.iris_pattern(eye, traits, rng), rng)
    light = globe.light_under_lids(eye, face, traits, upper, rng)
    ball *= light
    room, mirrored = reflections.room(eye, limbus, upper, rng)
    shine, glare = glints(shape, eye.glints, limbus)
    ball += room + shine + reflections.bloom(shine, radius, rng)

    # A lid is round: its edge is sharp only where a fold of skin overhangs it.
    upper_edge = 1 + radius * (rng.uniform(0, 0.015) if traits.hooded else rng.uniform(0, 0.05))
    lower_edge = 1 + radius * rng.uniform(0, 0.05)
    seen = step(face.below_upper * radius, upper_edge) + step(face.above_lower * radius, lower_edge)
    scene = blend(skin.draw_skin(eye, face, traits, rng), ball, np.clip(seen - 1, 0, 1))
    grooves = skin.contact_lines(face, traits, radius, rng)
    scene *= grooves
    tears = reflections.tears(eye, face, rng)
    scene += rng.uniform(60, 330) * tears

    # Hair stands in front of the plane of focus, and in near infrared it is paler than the pupil.
    strands = defocus(np.maximum(upper, facial), radius * rng.uniform(0.002, 0.013))
    level = min(eye.iris_level, 0.6 * eye.skin_level) * rng.uniform(0.1, 0.55)
    scene = blend(scene, level, strands * np.float32(rng.uniform(0.7, 1)))
    if rng.random() < 0.4:  # the lamp is near, or the camera's lens darkens its corners
        right, down = rng.normal(0, 0.7, 2).tolist()
        lit = bump(np.hypot(face.u - right, face.v - down), rng.uniform(3, 6))
        scene *= 1 - eye.shading * rng.uniform(0.2, 0.65) * (1 - lit)
    scene *= np.exp(eye.shading * rng.uniform(0, 0.08) * smooth_noise(rng, shape, 1.6 * radius))

    # Fine lashes, their shadow and the lid's hide the iris together.
    passed = light * grooves * (1 - defocus(upper, 0.008 * radius))
    shadowed = step(_DEEP_SHADOW - passed, 0.08) * (face.below_upper < face.above_lower)
    glare = np.maximum(np.maximum(glare, mirrored), step(tears - 0.3, 0.2))
    return Drawing(scene, labels, np.maximum(upper, shadowed), glare)
