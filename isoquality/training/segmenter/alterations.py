"""Change what a labelled eye shows, and its labels with it."""

from dataclasses import dataclass

import cv2
import numpy as np

from isoquality.geometry import Box, Floats
from isoquality.outline import Outline
from isoquality.synthetic import hair
from isoquality.synthetic.fields import blend, smooth_noise, step
from isoquality.synthetic.glasses import draw_glasses
from isoquality.synthetic.optics import defocus
from isoquality.synthetic.renderer import glints
from isoquality.synthetic.sampling import random_glints

_PAINTED_LIDS, _PAINTED_SCLERA = 128 / 255, 200 / 255  # ISO/IEC 19794-6, cropped and masked


@dataclass
class Canvas:
    """An eye being altered; every plane runs from 0 to 1."""

    grey: Floats
    opening: Floats
    lashes: Floats
    glare: Floats
    iris: Outline
    pupil: Outline

    @property
    def box(self) -> Box:
        return Box.of(self.grey)

    @property
    def radius(self) -> float:
        return self.iris.circle.radius

    def grid(self) -> tuple[Floats, Floats]:
        y, x = np.indices(self.grey.shape, np.float32)
        return x, y

    def lids(self) -> tuple[Floats, Floats]:
        """The row of the upper and of the lower lid in each column."""
        height = self.opening.sum(axis=0)
        rows = np.arange(len(self.opening), dtype=np.float32)
        middle = (rows @ self.opening + 0.1 * self.iris.circle.y) / (height + 0.1)
        return middle - height / 2, middle + height / 2

    def warp(self, x: Floats, y: Floats, *planes: str) -> None:
        x, y = np.asarray(x, np.float32), np.asarray(y, np.float32)
        for name in planes:
            moved = cv2.remap(
                getattr(self, name), x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
            )
            setattr(self, name, moved)


def change_pupil_size(eye: Canvas, rng: np.random.Generator) -> None:
    """Stretch the iris like a rubber sheet, where the lids leave the pupil clear."""
    pupil, (upper, lower) = eye.pupil.circle, eye.lids()
    column = int(np.clip(pupil.x, 0, len(upper) - 1))
    if min(pupil.y - upper[column], lower[column] - pupil.y) < 1.2 * pupil.radius:
        return
    room = eye.radius - abs(eye.pupil.centre - eye.iris.centre)
    zoom = min(rng.uniform(0.1, 0.85) * eye.radius, 0.9 * room) / pupil.radius
    x, y = eye.grid()
    x, y = x - pupil.x, y - pupil.y
    distance = np.hypot(x, y) + 1e-3
    # Lashes and lids stay put, so the stretch ends at the nearer of limbus and lid.
    grown = zoom * pupil.radius
    source = np.interp(distance, [0, grown, room, 1e4], [0, pupil.radius, room, 1e4]) / distance
    before = eye.grey
    keep = 1 - eye.opening * (1 - eye.lashes)
    opening = eye.opening
    eye.warp(pupil.x + x * source, pupil.y + y * source, "grey", "glare", "opening")
    # Where the stretch would drag a lid into the opening, mirror the iris from below.
    dragged = np.clip(opening - eye.opening, 0, 1)
    if dragged.any():
        below = cv2.remap(eye.grey, x + pupil.x, pupil.y - y, cv2.INTER_LINEAR)
        eye.grey = blend(eye.grey, below, defocus(np.minimum(3 * dragged, 1), 1.0))
    eye.grey, eye.opening = blend(eye.grey, before, keep), opening
    eye.pupil = Outline.through(
        eye.pupil.centre + (eye.pupil.points - eye.pupil.centre) * zoom, eye.pupil.centre
    )


def lower_lid(eye: Canvas, rng: np.random.Generator, share: float | None = None) -> None:
    """Slide the upper lid down, sometimes until the eye is shut."""
    (upper, lower), (x, y) = eye.lids(), eye.grid()
    if upper.min() < 3:
        return
    share = share or min(rng.uniform(0.15, 1.45), 1.0)
    drop = np.asarray(cv2.blur(share * (lower - upper)[None], (9, 1)), np.float32)
    lid = upper + drop + (1 if share == 1 else 0)
    # The skin stretches: the further above the lid, the less it moves.
    moved = y - drop * np.exp(np.minimum(y - lid, 0) / (rng.uniform(1.2, 3) * eye.radius + drop))
    skin = cv2.remap(
        eye.grey, x, np.asarray(moved, np.float32), cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
    )
    eye.grey = blend(eye.grey, skin, step(lid + 1 - y, 2) * step(drop, 2))
    eye.opening = eye.opening * step(y - lid) * (share < 1)
    add_lashes(eye, rng, lid[0], drop[0] > 1)


def squint(eye: Canvas, rng: np.random.Generator) -> None:
    """Slide the lower lid up, and often the upper one down."""
    (upper, lower), (x, y) = eye.lids(), eye.grid()
    if lower.max() > len(y) - 3:
        return
    rise = np.asarray(cv2.blur(rng.uniform(0.1, 0.42) * (lower - upper)[None], (9, 1)), np.float32)
    lid = lower - rise
    moved = y + rise * np.exp(np.minimum(lid - y, 0) / (rng.uniform(1, 2) * eye.radius + rise))
    skin = cv2.remap(
        eye.grey, x, np.float32(1) * moved, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
    )
    eye.grey = blend(eye.grey, skin, step(y - lid + 1, 2) * step(rise, 2))
    eye.opening = eye.opening * step(lid - y)
    if rng.random() < 0.5:
        lower_lid(eye, rng, rng.uniform(0.1, 0.4))


def add_lashes(
    eye: Canvas,
    rng: np.random.Generator,
    lid: Floats | None = None,
    along: np.ndarray | None = None,
) -> None:
    if lid is None:
        lid, lower = eye.lids()
        along = lower - lid > 1
    columns = np.flatnonzero(along)  # type: ignore[arg-type]
    if len(columns) > 8:
        margin, amount, droop = (
            columns + 1j * lid[columns],
            rng.uniform(0.3, 1.6),
            rng.uniform(0.3, 1),
        )
        _darken(eye, hair.lashes(eye.grey.shape, margin, eye.radius, amount, droop, rng), rng)


def add_hairs(eye: Canvas, rng: np.random.Generator) -> None:
    count = int(rng.integers(1, 10))
    _darken(eye, hair.stray_hairs(eye.grey.shape, eye.iris.centre, eye.radius, count, rng), rng)


def _darken(eye: Canvas, strands: Floats, rng: np.random.Generator) -> None:
    eye.grey = eye.grey * (1 - rng.uniform(0.5, 0.85) * defocus(strands, rng.uniform(0.2, 0.7)))
    eye.lashes = np.maximum(eye.lashes, strands)


def add_eyeliner(eye: Canvas, rng: np.random.Generator) -> None:
    spread = defocus(
        np.roll(eye.opening, -round(0.05 * eye.radius), 0), rng.uniform(0.04, 0.14) * eye.radius
    )
    eye.grey = eye.grey * (
        1 - rng.uniform(0.4, 0.9) * np.minimum(4 * spread, 1) * (1 - eye.opening)
    )


def change_tones(eye: Canvas, rng: np.random.Generator) -> None:
    """Other wavelengths and pigments: iris, sclera and skin lighten or darken apart."""
    iris = step(eye.iris.depth(eye.box), rng.uniform(0.03, 0.12) * eye.radius + 1)
    iris_gain, sclera_gain, skin_gain = np.exp(
        rng.uniform([-1.4, -0.1, -0.7], [0.1, 0.45, 0.2])
    ).tolist()
    gain = skin_gain + defocus(eye.opening, 0.7) * (
        sclera_gain + iris * (iris_gain - sclera_gain) - skin_gain
    )
    eye.grey = eye.grey * blend(gain, 1.0, eye.glare * eye.opening)
    # The cornea mirrors the room, which veils the pupil.
    room = np.maximum(smooth_noise(rng, iris.shape, 0.4 * eye.radius) + rng.uniform(-1, 1), 0)
    eye.grey += rng.uniform(0, 0.06) * room * iris * eye.opening


def cloud_pupil(eye: Canvas, rng: np.random.Generator) -> None:
    """A cataract, a bright pupil, or one painted flat."""
    cover = step(eye.pupil.depth(eye.box) - rng.uniform(0, 0.6)) * eye.opening
    level = rng.uniform(0, 1.5) * float(eye.grey.mean())
    cloud = level * (1 + rng.uniform(0, 0.1) * smooth_noise(rng, cover.shape, 0.2 * eye.radius))
    if rng.random() < 0.5:
        eye.glare = eye.glare * (1 - cover)
    eye.grey = blend(eye.grey, cloud, cover * (1 - eye.glare))


def add_glints(eye: Canvas, rng: np.random.Generator) -> None:
    shine, hidden = glints(eye.grey.shape, random_glints(rng), eye.iris)
    eye.grey = eye.grey + shine * eye.opening / 255
    eye.glare = np.maximum(eye.glare, hidden)


def add_glasses(eye: Canvas, rng: np.random.Generator) -> None:
    eye.grey, glare, frame = draw_glasses(np.clip(eye.grey, 0, 1), eye.iris.circle, rng)
    eye.glare, eye.opening = np.maximum(eye.glare, glare), eye.opening * (1 - frame)


def mask_like_a_record(eye: Canvas, rng: np.random.Generator) -> None:
    outside = step(-eye.iris.depth(eye.box) - rng.uniform(0, 0.14) * eye.radius, rng.uniform(1, 3))
    outside *= rng.random() < 0.75  # some records mask the lids alone
    eye.grey = blend(eye.grey, _PAINTED_SCLERA, outside)
    eye.grey = blend(eye.grey, _PAINTED_LIDS, defocus(1 - eye.opening, rng.uniform(0.1, 1.2)))
    eye.lashes, eye.glare = eye.lashes * (1 - outside), eye.glare * (1 - outside)


_ALTERATIONS = (
    (0.10, change_pupil_size),
    (0.22, change_tones),
    (0.06, cloud_pupil),
    (0.10, add_glints),
    (0.07, add_eyeliner),
    (0.08, lower_lid),
    (0.08, squint),
    (0.12, add_lashes),
    (0.03, add_hairs),
    (0.14, add_glasses),
    (0.03, mask_like_a_record),
)


def alter(eye: Canvas, rng: np.random.Generator, rate: float) -> None:
    for share, alteration in _ALTERATIONS:
        if rng.random() < share * rate:
            alteration(eye, rng)
