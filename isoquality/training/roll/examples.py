"""Upright eyes, rendered and real, reduced to small patches."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from isoquality.imaging.geometry import Box, Circle, Pixels
from isoquality.imaging.image import load_image
from isoquality.imaging.outline import Outline
from isoquality.imaging.view import View
from isoquality.segmentation import Label, Segmentation, Segmenter
from isoquality.segmentation.roll import REACH
from isoquality.synthetic import Eye, random_eye, render
from isoquality.synthetic.sampling import in_visible_light
from isoquality.training.segmenter import alterations

RADIUS = 24.0  # of the iris in a patch
_RENDERED_RADIUS = 40.0
_MIN_CONFIDENCE = 0.75
_ALTERATIONS = (
    (0.35, alterations.change_tones),
    (0.25, alterations.add_glints),
    (0.15, alterations.add_eyeliner),
    (0.15, alterations.squint),
    (0.15, alterations.add_lashes),
    (0.08, alterations.add_hairs),
    (0.20, alterations.add_glasses),
    (0.15, alterations.mask_like_a_record),
)


@dataclass(frozen=True, eq=False)
class Patch:
    """An upright eye. The patch ends where its image did, or just beyond the network's view."""

    grey: Pixels
    opening: Pixels  # 255 between the lids
    iris: Circle
    pupil: Circle


def cut_patch(grey: Pixels, found: Segmentation) -> Patch:
    box = found.iris.box(REACH + 0.4).within(Box.of(grey))
    height, width = (round(side * RADIUS / found.iris.radius) for side in box.shape)
    opening = (found.labels(box) != Label.OTHER).view(np.uint8) * np.uint8(255)
    small, opening = (
        np.asarray(cv2.resize(plane, (width, height), interpolation=cv2.INTER_AREA), np.uint8)
        for plane in (grey[box.slices], opening)
    )
    # Closing restores the lashes and glints on the sclera and pupil to the opening.
    opening = np.asarray(cv2.morphologyEx(opening, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8)))
    view = View.of_box(box, width, height)
    return Patch(small, opening, view.to_view(found.iris), view.to_view(found.pupil))


def rendered_patches(count: int, rng: np.random.Generator) -> Iterator[Patch]:
    side = round(2 * (REACH + 0.3) * _RENDERED_RADIUS)
    for _ in range(count):
        eye = _varied(random_eye(rng, side, side), rng)
        iris = Circle(side / 2, side / 2, _RENDERED_RADIUS)
        drawn = render(replace(eye, iris=iris, roll=0.0, defocus=0.6 * eye.defocus))
        yield cut_patch(drawn.pixels, drawn.segmentation)


def _varied(eye: Eye, rng: np.random.Generator) -> Eye:
    kind = rng.random()
    if rng.random() < 0.25:
        eye = in_visible_light(eye, rng)
    if rng.random() < 0.35:
        eye = replace(eye, lifelike=False)
    if kind < 0.12:  # a stare, which shows sclera above the iris and none below
        return replace(eye, upper_lid=rng.uniform(1.0, 1.5), lower_lid=rng.uniform(0.6, 1.1))
    if kind < 0.17:  # no lids in view, from which the network learns to be unsure
        bare = replace(
            eye, upper_lid=50, lower_lid=50, lashes=0, shading=0, eyeliner=0, lifelike=False
        )
        return replace(bare, skin_level=eye.sclera_level, texture=eye.texture * rng.integers(2))
    return eye


def real_patches(paths: Iterable[Path], segmenter: Segmenter) -> Iterator[Patch]:
    """The eyes that are segmented with confidence, each taken as upright."""
    for path in paths:
        image = load_image(path)
        found = segmenter(image)
        if found is not None and (found.confidence or 1) >= _MIN_CONFIDENCE:
            yield cut_patch(image.grey, found)


def altered(patch: Patch, rng: np.random.Generator) -> Patch:
    """The same eye with other pigments, lashes or lights, behind glasses, or masked."""
    grey, opening = (plane * np.float32(1 / 255) for plane in (patch.grey, patch.opening))
    outlines = Outline.of_circle(patch.iris), Outline.of_circle(patch.pupil)
    canvas = alterations.Canvas(grey, opening, np.zeros_like(grey), np.zeros_like(grey), *outlines)
    for share, alteration in _ALTERATIONS:
        if rng.random() < share:
            alteration(canvas, rng)
    return replace(patch, grey=np.clip(canvas.grey * 255 + 0.5, 0, 255).astype(np.uint8))
