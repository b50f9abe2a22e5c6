"""A smooth, evenly lit face with the grey levels asked for. The conformance suite shows it."""

import numpy as np

from isoquality.imaging.geometry import Floats
from isoquality.imaging.outline import Outline
from isoquality.synthetic import hair
from isoquality.synthetic.anatomy import Face
from isoquality.synthetic.eye import Eye
from isoquality.synthetic.eyeball import Drawing, draw_iris, glints
from isoquality.synthetic.fields import blend, bump, smooth_noise, step
from isoquality.synthetic.iris_texture import iris_texture
from isoquality.synthetic.optics import defocus


def draw_plain(
    eye: Eye, face: Face, limbus: Outline, pupil: Outline, rng: np.random.Generator
) -> Drawing:
    scene = _sclera(eye, face, rng)
    labels = draw_iris(scene, eye, limbus, pupil, eye.texture * iris_texture(eye.identity), rng)
    shadow = rng.uniform(0.1, 0.4) * bump(face.below_upper, rng.uniform(0.1, 0.4))
    shadow += rng.uniform(0, 0.25) * bump(face.above_lower, rng.uniform(0.02, 0.06))
    scene = scene * (1 - eye.shading * shadow)
    shine, glare = glints(scene.shape, eye.glints, limbus)
    scene = blend(_skin(eye, face, rng), scene, face.opening) + shine * face.opening
    scene, lashes = _add_hair(scene, eye, face, rng)
    return Drawing(scene, labels, lashes, glare)


def _sclera(eye: Eye, face: Face, rng: np.random.Generator) -> Floats:
    radius, shape, across = eye.iris.radius, face.u.shape, face.across
    veins = bump(smooth_noise(rng, shape, 0.3 * radius), 0.08) * np.minimum(abs(across), 1)
    dimming = rng.uniform(0.1, 0.4) * np.minimum(across * across, 1) + rng.uniform(0, 0.1) * veins
    dimming += rng.uniform(0, 0.25) * step(-0.8 - across, 0.08)  # the caruncle
    return np.asarray(eye.sclera_level * (1 - eye.shading * dimming), np.float32)


def _skin(eye: Eye, face: Face, rng: np.random.Generator) -> Floats:
    radius, shape = eye.iris.radius, face.u.shape
    across = face.across
    beside = step(1.05 - abs(across), 0.25)  # folds fade beyond the corners
    wander = smooth_noise(rng, shape, 0.7 * radius)
    above, below = 0.015 * wander - face.below_upper, 0.015 * wander - face.above_lower

    crease = above - rng.uniform(0.2, 0.8) * (1 - 0.4 * across * across)
    folds = rng.uniform(0, 0.3) * bump(crease, rng.uniform(0.02, 0.05))
    folds += rng.uniform(0, 0.15) * bump(crease, 0.2) + rng.uniform(0, 0.15) * bump(above, 0.3)
    folds += rng.uniform(0, 0.1) * bump(below - rng.uniform(0.5, 0.9), 0.15)
    rim = rng.uniform(0.06, 0.16)  # the lower lid's wet margin
    folds -= rng.uniform(-0.05, 0.15) * bump(below - rim / 2, rim / 2)
    socket = rng.uniform(0, 0.25) * bump(across + 1.1, 0.4) * bump(face.v, 1.4)
    vignette = rng.uniform(0, 0.45) * (1 - bump(np.hypot(face.u, face.v), 3.5))
    pores = smooth_noise(rng, shape, 0.025 * radius)
    grain = rng.uniform(0.008, 0.03) * pores * (1 + 0.4 * wander) + 0.015 * wander
    skin = eye.skin_level * (1 + grain - eye.shading * (folds * beside + socket + vignette))

    # The roots of the lashes, and make-up, darken the margins.
    roots = (
        min(eye.lashes, 1) * rng.uniform(0.1, 0.55) * bump(face.below_upper, rng.uniform(0.04, 0.1))
    )
    liner = np.maximum(bump(above - 0.05, 0.16), 0.8 * bump(below - rim, 0.08))
    tears = np.clip(pores + wander - rng.uniform(1, 3), 0, 1) * bump(face.above_lower + 0.02, 0.02)
    skin *= (1 - roots * beside) * (1 - 0.85 * eye.eyeliner * liner * beside)
    return np.asarray(skin + 200 * eye.shading * tears * beside, np.float32)


def _add_hair(
    scene: Floats, eye: Eye, face: Face, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    radius, shape = eye.iris.radius, scene.shape
    upper, lower = face.lids.margins()
    u = np.linspace(-2.6, 2.8, 60)
    arch = face.lids.to_pixels(u + face.lids.centre, 0.07 * u * u - rng.uniform(2.3, 3.3))
    under = lower + 1j * radius * rng.uniform(0.14, 0.24)
    facial = np.maximum(
        hair.brow(shape, arch, radius, rng),
        hair.lashes(shape, under, radius, 0.45 * eye.lashes, 0.9, rng, length=0.22),
    )
    lashes = hair.lashes(shape, upper, radius, eye.lashes, eye.lash_droop, rng)
    if eye.hairs:
        centre = complex(eye.iris.x, eye.iris.y)
        lashes = np.maximum(lashes, hair.stray_hairs(shape, centre, radius, eye.hairs, rng))
    # Hair stands in front of the plane of focus.
    softness = radius * rng.uniform(0.002, 0.012)
    seen = defocus(np.maximum(lashes, 0.6 * facial), softness) * np.float32(rng.uniform(0.65, 1))
    return blend(scene, np.minimum(scene, 0.3 * eye.iris_level), seen), lashes
