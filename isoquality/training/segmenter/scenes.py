"""Drawn pictures in which an iris is absent or small: clutter, round objects and whole faces."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from isoquality.imaging.geometry import Circle, Floats
from isoquality.imaging.outline import Outline
from isoquality.synthetic import hair, random_eye, render
from isoquality.synthetic.eyeball import glints
from isoquality.synthetic.fields import blend, smooth_noise, step
from isoquality.synthetic.optics import defocus
from isoquality.synthetic.sampling import in_visible_light, random_glints
from isoquality.training.segmenter.example import Example, stack

_FACE_RADIUS = 19.0  # of the irises in a whole face, in pixels
_FACE_SHAPE, _EYE_SHAPE = (576, 640), (180, 200)


def clutter_examples(count: int, rng: np.random.Generator) -> Iterator[Example]:
    """Blanks, noise, textures, and heaps of discs, rings, lines and letters."""
    shape = (240, 320)
    for _ in range(count):
        ground = smooth_noise(rng, shape, 2 ** rng.uniform(0, 7)) * rng.choice([0, 3, 15, 50])
        grey = np.clip(rng.uniform(0, 255) + ground, 0, 255).astype(np.uint8)
        for _ in range(rng.choice([0, 1, 4, 15, 60])):
            at, to = rng.integers(0, shape[::-1], (2, 2)).tolist()
            ink, size, pen = rng.integers([0, 5, 1], [256, 70, 9]).tolist()
            match rng.integers(5):
                case 0 | 1:
                    cv2.circle(grey, at, size, ink, int(rng.choice([-1, -1, pen])), cv2.LINE_AA)
                case 2:
                    cv2.line(grey, at, to, ink, pen, cv2.LINE_AA)
                case 3:
                    cv2.rectangle(grey, at, (at[0] + size, at[1] + 9 * pen), ink, -1)
                case _:
                    cv2.putText(grey, "O0@ eQ8", at, cv2.FONT_HERSHEY_SIMPLEX, size / 20, ink, pen)
        yield Example(stack(grey))


def round_object_examples(count: int, rng: np.random.Generator) -> Iterator[Example]:
    """Cups, wheels, balls and craters: round, often ringed, and with no lids or sclera."""
    y, x = np.ogrid[-120:120, -160:160]
    for _ in range(count):
        radius, squeeze = rng.uniform(35, 60), rng.choice([1, rng.uniform(0.45, 1)])
        ground = rng.uniform(0, 25) * smooth_noise(rng, (240, 320), 2 ** rng.uniform(1, 6))
        grey = rng.uniform(0, 255) + ground
        # Exactly two rings on a plain ground could be a test chart's eye.
        rings = rng.choice([1, 4, 5, 7] if squeeze > 0.8 else [2, 3, 4])
        for size in np.sort(radius * np.append(rng.uniform(0.2, 2.4, rings - 1), 1))[::-1]:
            (right, down), slope = rng.normal(0, 0.06 * size, 2), rng.normal(0, 35 / size, 2)
            cover = np.clip(size - np.hypot(x - right, (y - down) / squeeze), 0, 1)
            shade = rng.uniform(0, 255) + slope[0] * x + slope[1] * y + ground * rng.random()
            grey = grey + (shade - grey) * cover
        middle = Circle(160, 120, radius)
        turn = cv2.getRotationMatrix2D((160, 120), rng.uniform(0, 180), 1)
        grey = np.asarray(cv2.warpAffine(grey, turn, (320, 240), borderMode=cv2.BORDER_REFLECT))
        if rng.random() < 0.25:  # a row of buttons or rivets
            tile = cv2.resize(np.asarray(grey[50:190, 90:230], np.float32), (40, 40))
            grey[100:140] = np.tile(tile, 8)
        if rng.random() < 0.5:
            grey += glints(grey.shape, random_glints(rng), Outline.of_circle(middle))[0]
        yield Example(stack(np.clip(grey, 0, 255).astype(np.uint8)), hard_negative=middle)


def landscape_examples(count: int, rng: np.random.Generator) -> Iterator[Example]:
    for _ in range(count):
        yield Example(stack(np.clip(_landscape((360, 480), rng), 0, 255).astype(np.uint8)))


def _landscape(shape: tuple[int, int], rng: np.random.Generator) -> Floats:
    """Overlapping shaded shapes of every size, whose statistics are like a photograph's."""
    count, contrast = int(2 ** rng.uniform(7, 11)), rng.uniform(20, 75)
    grey = np.full(shape, rng.uniform(40, 200), np.float32)
    levels = rng.normal(grey[0, 0], contrast, count).tolist()
    sizes = np.sort(np.minimum(rng.uniform(4, 14) / rng.random(count) ** 0.65, 250))[::-1].tolist()
    slender, boxy = rng.uniform(0, 1.2), rng.random() ** 2
    for number, (size, level) in enumerate(zip(sizes, levels, strict=True)):
        at = rng.uniform(0, shape[::-1]).tolist()
        outline = (
            at,
            (2 * size, 2 * size * np.exp(-abs(rng.normal(0, slender)))),
            rng.uniform(0, 180),
        )
        if rng.random() < boxy:
            cv2.fillConvexPoly(grey, cv2.boxPoints(outline).astype(np.int32), level)
        else:
            cv2.ellipse(grey, outline, level, -1)
        if number == count // 8:  # what lies further back is out of focus
            grey = defocus(grey, rng.uniform(0.5, 6))
    for grain in (2, 7, 25, 90):
        grey *= 1 + rng.exponential(0.05) * smooth_noise(rng, shape, grain)
    return defocus(grey, rng.uniform(0.5, 1.2))


def face_examples(count: int, rng: np.random.Generator) -> Iterator[Example]:
    """Whole faces with two small eyes, whose nostrils, mouth and hair must not pass for more."""
    for _ in range(count):
        eye = random_eye(rng, *_EYE_SHAPE[::-1])
        height, width = _EYE_SHAPE
        eye = replace(
            eye,
            iris=Circle(width / 2, 0.55 * height, _FACE_RADIUS),
            roll=0.0,
            glasses=False,
            defocus=0.5,
            motion=0.0,
            noise=0.0,
        )
        if rng.random() < 0.6:
            eye = in_visible_light(eye, rng)
        apart = round(rng.uniform(5.3, 6.0) * _FACE_RADIUS)
        drawn = [render(replace(eye, side=side)) for side in ("right", "left")]
        planes = np.zeros((4, *_FACE_SHAPE), np.float32)
        planes[0] = _head(float(np.median(drawn[0].pixels)), rng)
        y, x = np.ogrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
        fading = step(0.8 - np.sqrt(np.hypot(x * x, y * y)), 0.4)
        lefts = [(_FACE_SHAPE[1] - width) // 2 + sign * apart for sign in (-1, 1)]
        top = _FACE_SHAPE[0] // 3 - round(eye.iris.y)
        for one, left in zip(drawn, lefts, strict=True):
            place = planes[:, top : top + height, left : left + width]
            place[0] = blend(place[0], one.pixels.astype(np.float32), fading)
            place[1:] = np.maximum(place[1:], [one.opening, one.lashes, one.glare])
        layers = stack(np.clip(planes[0], 0, 255).astype(np.uint8), *np.minimum(planes[1:], 1))
        shift = np.array([[1.0, 0, lefts[0]], [0, 1.0, top]])
        first = Example(layers, drawn[0].limbus, drawn[0].pupil).moved(layers, shift)
        yield replace(
            first, others=(Circle(eye.iris.x + lefts[1], eye.iris.y + top, _FACE_RADIUS),)
        )


def _head(level: float, rng: np.random.Generator) -> Floats:
    """A head without eyes before a landscape. Lengths are in iris radii from between the eyes."""
    height, width = _FACE_SHAPE
    x = (np.arange(width, dtype=np.float32) - width / 2) / _FACE_RADIUS
    y = (np.arange(height, dtype=np.float32)[:, None] - height // 3) / _FACE_RADIUS

    def oval(across: float, down: float, wide: float, tall: float, soft: float) -> Floats:
        """A pair of soft ovals, either side of the face's middle."""
        return step(1 - np.hypot((abs(x) - across) / wide, (y - down) / tall), soft)

    nose, mouth = rng.uniform(6, 8), rng.uniform(10.5, 13)
    shade = rng.uniform(0, 0.3) * oval(2.4, nose - 1.5, 1, 3, 1.5)
    shade += rng.uniform(0, 0.3) * oval(0, nose + 0.5, 3.2, 1.2, 0.8)
    shade += rng.uniform(0.4, 0.9) * oval(1.5, nose, *rng.uniform([0.35, 0.35, 0.2], 1).tolist())
    shade += rng.uniform(0.1, 0.4) * oval(0, mouth, 4.3, rng.uniform(1, 2), 0.3)
    gape = rng.uniform(0.1, 1.1)
    teeth = rng.integers(2) * step(abs(np.sin(2.5 * x)) - 0.15, 0.3) * (y < mouth + 0.3 * gape)
    shade += oval(0, mouth, 4, gape, 0.3) * (0.55 - teeth)
    shade += rng.normal(0, 0.015) * x + 0.04 * smooth_noise(rng, _FACE_SHAPE, 50)
    skin = level * np.maximum(1 - shade, 0.05) * (1 + 0.02 * smooth_noise(rng, _FACE_SHAPE, 1.5))
    head = blend(_landscape(_FACE_SHAPE, rng), skin, oval(0, 1, rng.uniform(11.5, 14), 19, 0.03))
    around = np.exp(1j * rng.uniform(-3.6, 0.45, 500))
    roots = complex(width / 2, height / 3) + _FACE_RADIUS * around * rng.uniform(12, 17, 500)
    reach = _FACE_RADIUS * (around.real * 1.5 + rng.normal(0, 1, 500) + 1j * rng.uniform(1, 5, 500))
    curl = rng.uniform(0, 3) * _FACE_RADIUS * rng.normal(0, 1, 500) + 0j
    strands = hair.draw_strands(_FACE_SHAPE, roots, reach, curl, 110, rng.uniform(0.02, 0.05))
    return blend(head, level * rng.uniform(0.05, 1.1), strands)
