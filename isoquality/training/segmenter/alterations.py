"""Augmentations that change an eye and its labels together."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from isoquality.imaging.geometry import Box, Floats, Reals
from isoquality.imaging.masking import EYELID_GREY, SCLERA_GREY
from isoquality.imaging.outline import Outline
from isoquality.synthetic import hair
from isoquality.synthetic.eyeball import glints
from isoquality.synthetic.fields import blend, smooth_noise, step
from isoquality.synthetic.glasses import draw_glasses
from isoquality.synthetic.optics import defocus
from isoquality.synthetic.sampling import random_glints


@dataclass
class Canvas:
    """An eye being altered; every plane runs from 0 to 1."""

    grey: Reals
    opening: Reals
    lashes: Reals
    glare: Reals
    iris: Outline
    pupil: Outline

    @property
    def box(self) -> Box:
        return Box.of(self.grey)

    @property
    def radius(self) -> float:
        return self.iris.circle.radius

    def grid(self) -> tuple[Floats, Floats]:
        grid = np.indices(self.grey.shape, np.float32)
        return grid[1], grid[0]

    def lids(self) -> tuple[Floats, Floats]:
        """The row of the upper and of the lower lid in each column."""
        height = self.opening.sum(axis=0)
        rows = np.arange(len(self.opening), dtype=np.float32)
        middle = (rows @ self.opening + 0.1 * self.iris.circle.y) / (height + 0.1)
        return middle - height / 2, middle + height / 2


def _sample_at(plane: Reals, x: Reals, y: Reals) -> Floats:
    """Interpolate `plane` at each point."""
    x, y = np.asarray(x, np.float32), np.asarray(y, np.float32)
    return np.asarray(cv2.remap(plane, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))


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
    grown = zoom * pupil.radius
    source = np.interp(distance, [0, grown, room, 1e4], [0, pupil.radius, room, 1e4]) / distance
    planes = (eye.grey, eye.glare, eye.opening)
    grey, eye.glare, opening = (
        _sample_at(p, pupil.x + x * source, pupil.y + y * source) for p in planes
    )
    # Where the stretch would drag a lid into the opening, mirror the iris from below.
    dragged = defocus(np.clip(3 * (eye.opening - opening), 0, 1), 1.0)
    grey = blend(grey, _sample_at(grey, pupil.x + x, pupil.y - y), dragged)
    eye.grey = blend(eye.grey, grey, eye.opening * (1 - eye.lashes))  # lids and lashes stay put
    eye.pupil = Outline.through(
        eye.pupil.centre + (eye.pupil.points - eye.pupil.centre) * zoom, eye.pupil.centre
    )


def _slide(eye: Canvas, lid: Reals, travel: Reals, down: int, rng: np.random.Generator) -> Reals:
    """Move a lid `travel` rows down (1) or up (-1) over the eye; return where it ends."""
    x, y = eye.grid()
    travel = np.asarray(cv2.blur(travel[None], (9, 1)))
    moved = lid + down * travel
    ahead = down * (y - moved)
    # The skin stretches: the further from the lid, the less it moves.
    pull = travel * np.exp(np.minimum(ahead, 0) / (rng.uniform(1, 3) * eye.radius + travel))
    eye.grey = blend(
        eye.grey, _sample_at(eye.grey, x, y - down * pull), step(1 - ahead, 2) * step(travel, 2)
    )
    eye.opening = eye.opening * step(ahead)
    return np.asarray(moved[0])


def droop(eye: Canvas, rng: np.random.Generator, share: float | None = None) -> None:
    """Slide the upper lid down, sometimes until the eye is shut."""
    upper, lower = eye.lids()
    if upper.min() < 3:
        return
    share = share or min(rng.uniform(0.15, 1.45), 1.0)
    lid = _slide(eye, upper, share * (lower - upper), 1, rng)
    if share == 1:
        eye.opening = np.zeros_like(eye.opening)
    _grow_lashes(eye, lid, np.flatnonzero(lower - upper > 1), rng)


def squint(eye: Canvas, rng: np.random.Generator) -> None:
    """Slide the lower lid up, and often the upper one down."""
    upper, lower = eye.lids()
    if lower.max() > eye.box.bottom - 3:
        return
    _slide(eye, lower, rng.uniform(0.1, 0.42) * (lower - upper), -1, rng)
    if rng.random() < 0.5:
        droop(eye, rng, rng.uniform(0.1, 0.4))


def add_lashes(eye: Canvas, rng: np.random.Generator) -> None:
    upper, lower = eye.lids()
    _grow_lashes(eye, upper, np.flatnonzero(lower - upper > 1), rng)


def _grow_lashes(
    eye: Canvas, lid: Reals, columns: NDArray[np.intp], rng: np.random.Generator
) -> None:
    if len(columns) > 8:
        margin = np.asarray(columns + 1j * lid[columns], complex)
        amount, hang = rng.uniform(0.3, 1.6), rng.uniform(0.3, 1)
        _darken(eye, hair.lashes(eye.grey.shape, margin, eye.radius, amount, hang, rng), rng)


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
    """Simulate other wavelengths and pigments by scaling iris, sclera and skin separately."""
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
    eye.grey, glare, frame = draw_glasses(
        np.clip(eye.grey, 0, 1, dtype=np.float32), eye.iris.circle, rng
    )
    eye.glare, eye.opening = np.maximum(eye.glare, glare), eye.opening * (1 - frame)


def mask_like_a_record(eye: Canvas, rng: np.random.Generator) -> None:
    outside = step(-eye.iris.depth(eye.box) - rng.uniform(0, 0.14) * eye.radius, rng.uniform(1, 3))
    outside *= rng.random() < 0.75  # some records mask the lids alone
    eye.grey = blend(eye.grey, SCLERA_GREY / 255, outside)
    eye.grey = blend(eye.grey, EYELID_GREY / 255, defocus(1 - eye.opening, rng.uniform(0.1, 1.2)))
    eye.lashes, eye.glare = eye.lashes * (1 - outside), eye.glare * (1 - outside)


_ALTERATIONS = (
    (0.10, change_pupil_size),
    (0.22, change_tones),
    (0.06, cloud_pupil),
    (0.10, add_glints),
    (0.07, add_eyeliner),
    (0.08, droop),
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
