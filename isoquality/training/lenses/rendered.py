"""Rendered eyes, live and with printed lenses, as strips. No image file is read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from isoquality.detectors.lenses.strip import cut_strip
from isoquality.imaging.geometry import Box, Circle, Floats, Pixels
from isoquality.imaging.masking import paint
from isoquality.segmentation import Label
from isoquality.synthetic import Glint, Rendered, random_eye, render
from isoquality.synthetic.fields import blend, bump, log_uniform, smooth_noise, step
from isoquality.synthetic.iris_stroma import random_stroma
from isoquality.synthetic.iris_texture import iris_texture
from isoquality.synthetic.lenses import CLEAR_STYLES, Lens, random_lens
from isoquality.synthetic.lenses.wearing import iris_light, wear
from isoquality.training.lenses.camera import Quality, photograph
from isoquality.training.lenses.visibility import visible_prints

_RADII = (62, 135)  # pixels
_FRAME = 1.25  # iris radii from the centre to the border
_IRISES_A_SCENE = 12
_USES_OF_A_PRINT, _USES_OF_A_STROMA = 4, 3
_MIN_USABLE = 0.3  # of the iris's disc
_MAX_LIVE_BLUR = 0.04  # σ in iris radii

Example = tuple[Pixels, bool]  # a strip, and whether it shows a printed lens


@dataclass(frozen=True, eq=False)
class _Scene:
    """A sharp eye with a blank iris. Rendering is slow, so it takes many irises and lenses."""

    drawn: Rendered
    grey: Floats
    exposed: Floats  # the eyeball, where nothing is in front of it
    on_iris: Floats
    outwards: Floats  # 0 at the pupil and 1 at the limbus
    turns: Floats
    light: Floats
    level: float

    @property
    def iris(self) -> Circle:
        return self.drawn.segmentation.iris


def rendered_examples(styles: Sequence[str], rng: Generator) -> Iterator[Example]:
    """Without end. Each iris comes both bare and behind a print, so only the print tells."""
    while True:
        scene = _random_scene(rng)
        for number in range(_IRISES_A_SCENE):
            if number % _USES_OF_A_PRINT == 0:
                prints = visible_prints(styles, rng)
            if number % _USES_OF_A_STROMA == 0:
                plain = rng.random() < 0.05
                stroma = iris_texture(int(rng.integers(2**31))) if plain else random_stroma(rng)
            eye = _with_iris(scene, stroma, rng)
            clear = random_lens(rng, CLEAR_STYLES) if rng.random() < 0.2 else None
            printed, quality = next(prints)
            yield _captured(scene, eye, printed, quality, rng), True
            if rng.random() < 0.3:  # a live eye is live in however poor a picture
                quality = Quality.random(rng, _MAX_LIVE_BLUR)
            yield _captured(scene, eye, clear, quality, rng), False


def _random_scene(rng: Generator) -> _Scene:
    while True:
        radius = log_uniform(rng, *_RADII)
        side = round(2 * _FRAME * radius)
        eye = random_eye(rng, side, side)
        eye = replace(
            eye,
            iris=Circle(side / 2, side / 2, radius),
            glints=eye.glints + _stray_glints(rng),
            iris_level=eye.iris_level * (rng.uniform(0.4, 0.8) if rng.random() < 0.15 else 1),
            texture=0.0,
            defocus=0.0,
            motion=0.0,
            noise=0.0,
        )
        drawn = render(eye)
        usable = drawn.segmentation.labels(Box.of(drawn.pixels)) == Label.IRIS
        if usable.sum() >= _MIN_USABLE * np.pi * radius**2:
            break
    grey, box = drawn.pixels.astype(np.float32), Box.of(drawn.pixels)
    in_iris, in_pupil = drawn.limbus.depth(box), drawn.pupil.depth(box)
    exposed = drawn.opening * (1 - drawn.glare) * (1 - 0.8 * drawn.lashes)
    y, x = np.indices(grey.shape, np.float32)
    return _Scene(
        drawn,
        grey * (1 + 2 * drawn.glare * (grey > 250)),  # so that glints saturate at any exposure
        exposed,
        on_iris=exposed * step(in_iris, 0.08 * radius) * step(-in_pupil),
        outwards=np.clip(-in_pupil / np.maximum(in_iris - in_pupil, 1e-3), 0, 1),
        turns=np.arctan2(y - drawn.pupil.circle.y, x - drawn.pupil.circle.x) / (2 * np.pi) % 1,
        light=iris_light(grey, usable.astype(np.float32)),
        level=max(float(grey[usable].mean()), 1.0),
    )


def _stray_glints(rng: Generator) -> tuple[Glint, ...]:
    """Small reflections on the iris: a headset's ring of lamps, dust, or the ghosts in glasses."""
    kind, size = rng.random(), rng.uniform(0.01, 0.03)
    if kind < 0.06:
        count = rng.integers(8, 25)
        places = rng.uniform(0.3, 0.8) * np.exp(2j * np.pi * np.arange(count) / count)
    elif kind < 0.2:
        places = rng.normal(0, 0.5, (rng.integers(2, 14), 2)) @ np.array([1, 1j])
    else:
        return ()
    return tuple(Glint(at.real, at.imag, size, 1.0, rng.uniform(0.2, 1)) for at in places.tolist())


def _with_iris(scene: _Scene, stroma: Floats, rng: Generator) -> Floats:
    stroma = np.roll(stroma, rng.integers(stroma.shape[1]), axis=1) * log_uniform(rng, 0.6, 1.4)
    rows, columns = scene.outwards * (len(stroma) - 1), scene.turns * stroma.shape[1]
    pattern = cv2.remap(stroma, columns, rows, cv2.INTER_LINEAR, None, cv2.BORDER_WRAP)
    eye = scene.grey * np.exp(pattern * scene.on_iris)
    if rng.random() < 0.2:  # the cornea mirrors the room, the nose and the lashes
        size = scene.iris.radius
        room = bump(smooth_noise(rng, eye.shape, size * rng.uniform(0.3, 0.8)) - 1.8, 0.7)
        detail = 1 + rng.random() * smooth_noise(rng, eye.shape, size * rng.uniform(0.03, 0.15))
        eye += scene.level * rng.uniform(0.05, 0.4) * room * detail * scene.exposed
    return np.asarray(eye, np.float32)


def _captured(
    scene: _Scene, eye: Floats, lens: Lens | None, quality: Quality, rng: Generator
) -> Pixels:
    iris = scene.iris
    if lens:
        eye = blend(eye, wear(eye, lens, iris, scene.light), scene.exposed)
    pixels = photograph(eye, iris.radius, scene.level, quality, rng)
    if lens and lens.style not in CLEAR_STYLES and rng.random() < 0.7:
        # A segmenter takes the edge of the print for the limbus.
        right, down = (iris.radius * shift for shift in lens.offset)
        iris = Circle(iris.x + right, iris.y + down, iris.radius * max(lens.size, 0.98))
    iris = misplaced(iris, rng)
    if rng.random() < 0.06:
        beyond = ~iris.disc(Box.of(pixels), rng.uniform(0.98, 1.12))
        lids = scene.drawn.opening < 0.5
        pixels = paint(pixels, lids, beyond & ~lids)
    return strip_of(pixels, iris, rng.normal(0, 8) if rng.random() < 0.9 else rng.uniform(0, 360))


def misplaced(iris: Circle, rng: Generator) -> Circle:
    """The circle with a segmenter's error."""
    x, y, size = rng.normal(0, iris.radius * (0.05 if rng.random() < 0.15 else 0.018), 3).tolist()
    return Circle(iris.x + x, iris.y + y, iris.radius + size)


def strip_of(grey: Pixels, iris: Circle, roll: float) -> Pixels:
    """The network's strip, in bytes to save memory."""
    return np.asarray(cv2.convertScaleAbs(cut_strip(grey, iris, roll)), np.uint8)
