"""Rendered cameras, each with people who come back for several captures."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from isoquality._util.parallel import ordered_map
from isoquality._util.progress import Progress
from isoquality.assessment.assessor import Assessor
from isoquality.imaging.geometry import Box, Circle, Floats, Pixels
from isoquality.imaging.image import Image
from isoquality.segmentation import Label
from isoquality.synthetic import Eye, random_eye, render
from isoquality.synthetic.anatomy import unroll
from isoquality.synthetic.fields import smooth_noise
from isoquality.synthetic.iris_texture import ANGLES, RINGS
from isoquality.synthetic.optics import defocus, smear
from isoquality.training.score.examples import Example, Examples, compared, examine

CAMERAS, PEOPLE, CAPTURES = 36, 20, 5  # the people of each camera, and the captures of each
_FRAME = 3.9, 2.9  # iris radii
_STROMA, _RELIEF = 0.022, 0.008  # shares of the iris's brightness
_FIBRES = 0.6  # of the renderer's own pattern, whose fibres run further than real ones
_SLIP = 0.007  # iris radii by which the pattern wanders between captures
_LAG = 0.25  # of the pupil's movement, halfway out
_USUAL_RATIO = 0.4


def rendered_cameras(
    assessor: Assessor, seed: int, jobs: int | None, progress: Progress
) -> list[Examples]:
    """Every camera's examples, as `assessor` segments them. No file is read."""
    examined = ordered_map(_Examiner(assessor, seed), range(CAMERAS * PEOPLE), jobs=jobs)
    eyes = list(progress(examined, CAMERAS * PEOPLE, "Rendering"))
    return [compared(eyes[start : start + PEOPLE]) for start in range(0, len(eyes), PEOPLE)]


@dataclass(frozen=True)
class _Examiner:
    assessor: Assessor
    seed: int

    def __call__(self, number: int) -> list[Example]:
        drawn = enumerate(captures(self.seed, *divmod(number, PEOPLE)))
        images = ((Image(grey), b"%d %d" % (number, k)) for k, grey in drawn)
        return examine(images, self.assessor, np.random.default_rng([self.seed, number]))


def captures(seed: int, camera: int, person: int) -> Iterator[Pixels]:
    """One eye's captures by one camera."""
    optics = np.random.default_rng([seed, 0xCA, camera])
    rng = np.random.default_rng([seed, 0xE7E, camera, person])
    usual = _person(_camera(optics), rng)
    sharpening, grain = max(0.0, optics.uniform(-0.6, 0.8)), optics.choice([0.0, 0.6, 0.8])
    stroma = _stroma(rng) * np.float32(usual.texture)
    for _ in range(CAPTURES):
        eye = _moment(usual, rng)
        light = _scene(replace(eye, texture=_FIBRES * eye.texture), usual, stroma, rng)
        light = smear(defocus(light, eye.defocus), eye.motion, eye.motion_angle)
        light += eye.noise * defocus(rng.standard_normal(light.shape, np.float32), grain)
        light += sharpening * (light - defocus(light, 1.2))
        yield np.clip(np.rint(light), 0, 255).astype(np.uint8)


def _camera(rng: Generator) -> Eye:
    """What a camera and its lamps give every eye."""
    radius, eye = rng.uniform(55, 115), random_eye(rng)
    width, height = (round(radius * side) for side in _FRAME)
    return replace(
        eye,
        width=width,
        height=height,
        iris=Circle(width / 2, height / 2, radius),
        pupil_ratio=rng.uniform(0.34, 0.47),
        upper_lid=rng.uniform(0.55, 0.8),
        texture=rng.uniform(0.8, 1.4),
        defocus=max(0.5, radius * rng.uniform(0.004, 0.012)),
        noise=rng.uniform(0.7, 3),
        glasses=rng.random() < 0.6,
    )


def _person(camera: Eye, rng: Generator) -> Eye:
    eye, pigment = random_eye(rng), np.exp(rng.normal(0, 0.12))
    return replace(
        camera,
        identity=eye.identity,
        side=eye.side,
        pupil_ratio=camera.pupil_ratio * np.exp(rng.normal(0, 0.17)),
        pupil_offset=eye.pupil_offset,
        pupil_harmonics=eye.pupil_harmonics,
        pupil_cloud=0.0,
        upper_lid=rng.normal(camera.upper_lid, 0.16),
        lower_lid=rng.normal(0.92, 0.11),
        lashes=eye.lashes,
        lash_droop=eye.lash_droop,
        eyeliner=eye.eyeliner,
        glasses=camera.glasses and rng.random() < 0.35,
        iris_level=camera.iris_level * pigment,
        texture=camera.texture * np.exp(rng.normal(0, 0.22)),
        limbus_width=rng.uniform(0.04, 0.17),
        shading=rng.uniform(0.5, 1.3),
    )


def _moment(usual: Eye, rng: Generator) -> Eye:
    """What changes between captures. Most changes are slight, and a few are large."""
    radius = usual.iris.radius
    right, down, across, up, lamp_x, lamp_y = rng.standard_normal(6).tolist()
    glance = 12 if rng.random() < 0.08 else 3
    return replace(
        usual,
        seed=int(rng.integers(2**31)),
        iris=Circle(
            usual.iris.x + 0.1 * radius * right,
            usual.iris.y + 0.08 * radius * down,
            radius * np.exp(rng.normal(0, 0.03)),
        ),
        pupil_ratio=float(np.clip(usual.pupil_ratio * np.exp(rng.normal(0, 0.09)), 0.15, 0.75)),
        gaze_azimuth=glance * across,
        gaze_elevation=0.7 * glance * up,
        roll=rng.normal(0, 3),
        upper_lid=usual.upper_lid + 0.07 - rng.exponential(0.09),
        lower_lid=usual.lower_lid + 0.04 - rng.exponential(0.04),
        hairs=int(rng.integers(1, 6)) if rng.random() < 0.03 else 0,
        glints=tuple(
            glint._replace(x=glint.x + 0.04 * lamp_x, y=glint.y + 0.04 * lamp_y)
            for glint in usual.glints
        ),
        defocus=float(np.hypot(usual.defocus, radius * rng.exponential(0.005))),
        motion=radius * rng.uniform(0.02, 0.1) if rng.random() < 0.05 else 0.0,
        motion_angle=rng.uniform(0, 180),
    )


def _scene(eye: Eye, usual: Eye, stroma: Floats, rng: Generator) -> Floats:
    """The light from an eye whose iris, as a real one, is never quite the same twice."""
    drawn = render(replace(eye, defocus=0, motion=0, noise=0))
    radius, box = eye.iris.radius, Box.of(drawn.pixels)
    fine, in_iris, in_pupil = unroll(stroma, drawn.limbus, drawn.pupil, box, eye.roll)
    # The iris's relief casts other shadows each time, and a wide pupil folds it the more.
    folding = float((1 - _USUAL_RATIO) / (1 - eye.pupil_ratio)) ** 2
    fine += _RELIEF * folding * smooth_noise(rng, box.shape, 0.06 * radius)
    light = drawn.pixels * (1 + fine * (drawn.segmentation.mask == Label.IRIS))

    # Nor does it stretch like rubber: between its edges it lags behind the pupil, and wanders.
    outwards = np.clip(-in_pupil / np.maximum(in_iris - in_pupil, 1e-3), 0, 1)
    free = 4 * radius * outwards * (1 - outwards)
    rows, columns = np.indices(box.shape, np.float32)
    right, down = columns - eye.iris.x, rows - eye.iris.y
    lag = _LAG * (eye.pupil_ratio - usual.pupil_ratio) / (np.hypot(right, down) + 1)
    x, y = (
        at + free * (lag * away + _SLIP * folding * smooth_noise(rng, box.shape, radius / 2))
        for at, away in ((columns, right), (rows, down))
    )
    x, y = x.astype(np.float32), y.astype(np.float32)
    return np.asarray(cv2.remap(light, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE))


def _stroma(rng: Generator) -> Floats:
    """Detail as fine outwards as it is around, which a wide pupil squeezes out of sight."""
    coarse, fine = (smooth_noise(rng, (RINGS, ANGLES), grain) for grain in (4, 2.5))
    return np.asarray(_STROMA * (coarse + fine), np.float32)
