"""From two rough circles to a `Segmentation`: exact circles, lids, lashes and reflections."""

from dataclasses import replace
from math import ceil, pi

import cv2
import numpy as np
from numpy.typing import NDArray

from isoquality.imaging.geometry import Box, Circle, Floats, Pixels
from isoquality.imaging.outline import Outline
from isoquality.segmentation.classical.acceptance import is_eye
from isoquality.segmentation.classical.lids import Lids, find_lids
from isoquality.segmentation.classical.limbus import refined_limbus
from isoquality.segmentation.classical.patch import (
    Flags,
    Patch,
    dilated,
    log_of,
    median_of,
    offsets,
    sample,
    touching,
)
from isoquality.segmentation.classical.reflections import without_reflections
from isoquality.segmentation.classical.scene import Scene
from isoquality.segmentation.classical.texture import prediction_errors
from isoquality.segmentation.classical.verification import VerifiedIris
from isoquality.segmentation.pupil_edge import TracedPupil, trace_pupil
from isoquality.segmentation.result import ALL_LABELS, Label, Segmentation
from isoquality.segmentation.rubber_sheet import grid_between

RADIUS = 64  # of the iris, while occlusions are looked for
HALF_WIDTH, HALF_HEIGHT = 2.6, 1.5  # of the largest eye opening, in iris radii
MIN_PUPIL_EVIDENCE = 0.2  # operator value; a dark iris in visible light may show no pupil
DEFAULT_PUPIL_RATIO = 0.3  # of the iris radius; used when no pupil is visible
FULL_CONFIDENCE = 1.6  # the evidence of a clear eye in near infrared
MIN_BRIGHT_CONTRAST = 0.35  # log contrast of a reflection or a piece of lid with the iris
MIN_DARK_CONTRAST = 0.3  # log contrast of a lash with the iris


def segment_verified(scene: Scene, found: VerifiedIris, *, thorough: bool) -> Segmentation | None:
    """`thorough` adds the fitted lids and the thresholded reflections of section 4.2.3."""
    pixels, window = scene.pixels, _eye_box(found.iris)
    whole = scene.patch(window, RADIUS / found.iris.radius)
    patch = whole.columns(whole.view.to_view(found.iris).box(HALF_HEIGHT + 0.1))
    box = Box.of(patch.red)
    rough, pupil = patch.view.to_view(found.iris), patch.view.to_view(found.pupil)
    pupil_visible = found.pupil_evidence > MIN_PUPIL_EVIDENCE
    if not pupil_visible:
        pupil = replace(rough, radius=DEFAULT_PUPIL_RATIO * rough.radius)

    clean, spots = without_reflections(patch, 15, rough.disc(box, 0.9))
    lids = find_lids(clean, rough, pupil, by_rays=thorough)
    if not is_eye(whole, found, lids):
        return None
    iris = refined_limbus(clean, rough, lids)
    opening = lids.opening(*offsets(rough, box))
    # Only lashes are looked for in the corners of the eye.
    labels = np.full(whole.red.shape, Label.IRIS, np.uint8)
    left = round((patch.view.left - whole.view.left) / whole.view.scale)
    labels[:, left : left + box.right] = _occlusion_labels(
        patch, iris, pupil, opening, spots & thorough
    )
    labels[_lashes_on_sclera(whole, replace(iris, x=iris.x + left))] = Label.LASH

    window = window.within(Box.of(pixels))
    to_image = whole.view.inverse(window)
    labels = to_image.resample(labels, cv2.INTER_NEAREST, cv2.BORDER_REPLICATE)
    labels *= lids.opening(*offsets(found.iris, window))
    iris, pupil, edge = patch.view.to_image(iris), patch.view.to_image(pupil), None
    if pupil_visible:
        traced = _traced_pupil(pixels[..., 0], pupil, iris, lids)
        pupil, edge = traced.outline.circle, traced.edge
    if pupil.radius >= iris.radius:
        return None
    confidence = min(1.0, found.evidence / FULL_CONFIDENCE)
    mask = _mask(iris, pupil, labels, window)
    return Segmentation(
        iris, pupil, mask, edge, confidence, (window.left, window.top), provides=ALL_LABELS
    )


def _eye_box(iris: Circle) -> Box:
    wide, high = iris.box(HALF_WIDTH), iris.box(HALF_HEIGHT)
    return Box(wide.left, high.top, wide.right, high.bottom)


def _traced_pupil(red: Pixels, pupil: Circle, iris: Circle, lids: Lids) -> TracedPupil:
    def visible(points: NDArray[np.complexfloating]) -> Flags:
        scaled = (points - complex(iris.x, iris.y)) / iris.radius
        return lids.opening(scaled.real, scaled.imag, margin=0.04)

    for reach in (0.08, 0.05):  # the second pass starts from a circle that is already close
        traced = trace_pupil(red, Outline.of_circle(pupil), max(2, reach * iris.radius), visible)
        pupil = traced.outline.circle
    return traced


def _occlusion_labels(
    patch: Patch, iris: Circle, pupil: Circle, opening: Flags, spots: Flags
) -> Pixels:
    """Label each pixel as if it were iris: usable, lash, reflection or lid."""
    box = Box.of(opening)
    logs = log_of(patch.luma)
    from_pupil = np.sqrt(pupil.squared_distances(box)) - pupil.radius
    inside = Circle(iris.x, iris.y, 0.9 * iris.radius).disc(box) & opening
    ring = inside & (from_pupil > 3)
    level = median_of(logs, ring)
    spread = 1.48 * median_of(np.abs(logs - level), ring)  # a robust standard deviation
    errors = _texture_errors(patch, iris, pupil, ring & (np.abs(logs - level) < 2 * spread))

    bright = ((errors > 0) | spots) & (logs > level + max(MIN_BRIGHT_CONTRAST, 3 * spread))
    bright |= spots & (from_pupil < 0)
    bright = touching(bright, bright & inside)
    dark = (errors < 0) & (logs < level - max(MIN_DARK_CONTRAST, 2 * spread)) & (from_pupil > 3)
    labels = np.full(box.shape, Label.IRIS, np.uint8)
    labels[touching(dark & opening, dilated(~opening, 4))] = Label.LASH  # a crypt touches no lid
    labels[dilated(bright)] = Label.REFLECTION
    labels[touching(bright & ~spots, ~opening)] = Label.OTHER
    return labels


def _lashes_on_sclera(patch: Patch, iris: Circle) -> Flags:
    """They are thin, and darker than the sclera."""
    luma = patch.luma
    closed = np.asarray(
        cv2.morphologyEx(luma, cv2.MORPH_CLOSE, np.ones((1, 7), np.uint8)), np.uint8
    )
    return (log_of(closed) - log_of(luma) > MIN_DARK_CONTRAST) & ~iris.disc(Box.of(luma))


def _texture_errors(patch: Patch, iris: Circle, pupil: Circle, unoccluded: Flags) -> Floats:
    """The texture model's errors, found on the rubber sheet and put back on the patch."""
    shape = ceil(iris.radius - pupil.radius) + 4, ceil(2.2 * pi * iris.radius)
    x, y = grid_between(Circle(pupil.x, pupil.y, pupil.radius + 2), iris, shape)
    height, width = unoccluded.shape
    cells = np.rint(y).clip(0, height - 1) * width + np.rint(x).clip(0, width - 1)
    places, errors = cells.astype(np.intp), np.zeros(unoccluded.size, np.float32)
    sheet = np.atleast_3d(log_of(sample(patch.pixels, x, y)))
    errors[places] = prediction_errors(sheet, unoccluded.take(places))
    return errors.reshape(height, width)


def _mask(iris: Circle, pupil: Circle, labels: Pixels, window: Box) -> Pixels:
    clear = labels == Label.IRIS.value
    mask = np.where(iris.disc(window), labels, clear * np.uint8(Label.SCLERA))
    np.copyto(mask, clear * np.uint8(Label.PUPIL), where=pupil.disc(window))
    return mask
