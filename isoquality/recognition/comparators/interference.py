"""Patterns that a camera or a light adds to every eye, and that would make strangers match."""

import cv2
import numpy as np
from numpy.typing import NDArray

from isoquality.imaging.geometry import Box, Circle, Floats, Pixels
from isoquality.segmentation import Label
from isoquality.segmentation.rubber_sheet import around_rows, levelled, specks

Mask = NDArray[np.bool_]

_STRIPE_REACH = 2.5  # iris radii along a stripe, so that most of it lies beside the iris
_STRIPE_PARTS, _SAMPLES_PER_PART = 4, 12
_STRIPE_STEP = 3  # pixels across the stripes
_STRIPE_SHADING = cv2.getGaussianKernel(49, 8, cv2.CV_32F).T
_MIN_STRIPE_AGREEMENT = 0.38  # between distant parts; up to 0.3 in images without stripes

_MARGIN = np.ones((1, 7), np.uint8)  # columns masked around each occlusion

# Each limit is the larger of a multiple of the iris's own contrast and a share of its brightness.
_HALO_CONTRAST, _HALO_BRIGHTNESS = 3.2, 0.13
_EDGE_CONTRAST, _EDGE_BRIGHTNESS = 2.2, 0.09
_MAX_BRIGHTNESS = 90  # a reflection adds no more to a brighter iris, so the limits stop rising
# From the least straightness that counts to a certain window, and the limit at each.
STRAIGHTNESS, _ROW_CONTRAST = (0.08, 0.115), (2.5, 1.6)
_MIN_ROW_CELLS = 20
_GLINT = 1.26  # times the mean of the iris
_QUIET_SHARE = 0.2  # of the iris, which is taken to be free of reflections


def without_stripes(grey: Pixels, iris: Circle) -> Pixels:
    """Remove a sensor's row and column offsets from the iris. An image with none is unchanged."""
    box = iris.box(1.05).within(Box.of(grey))
    wide = iris.box(_STRIPE_REACH).within(Box.of(grey))
    if min(box.shape) < _STRIPE_PARTS * _SAMPLES_PER_PART:
        return grey
    columns = _offsets(grey[wide.top : wide.bottom, box.left : box.right])
    rows = _offsets(grey[box.top : box.bottom, wide.left : wide.right].T)
    if not (rows.any() or columns.any()):
        return grey
    cleaned = grey.copy()
    cleaned[box.slices] = np.rint(grey[box.slices] - columns - rows[:, None]).clip(0, 255)
    return cleaned


def _offsets(pixels: Pixels) -> Floats:
    """Each column's offset, if the top and the bottom of `pixels` agree on them; else zeros."""
    count = _STRIPE_PARTS * _SAMPLES_PER_PART
    sampled = pixels[np.arange(count) * (len(pixels) - 1) // (count - 1)].astype(np.int16)
    changes = sampled[:, _STRIPE_STEP:] - sampled[:, :-_STRIPE_STEP]
    parts = _middle_mean(changes.reshape(_STRIPE_PARTS, _SAMPLES_PER_PART, -1).swapaxes(0, 1))
    signs = np.sign(parts - cv2.filter2D(parts, -1, _STRIPE_SHADING))
    first, second, third, last = signs
    if first @ (third + last) + second @ last < _MIN_STRIPE_AGREEMENT * 3 * len(first):
        return np.zeros(pixels.shape[1], np.float32)
    offsets = np.append(0, _middle_mean(np.diff(pixels.astype(np.float32), axis=1)).cumsum())
    shading = cv2.GaussianBlur(offsets[None], (0, 0), len(offsets) / 16)[0]
    return np.asarray(offsets - shading, np.float32)


def _middle_mean(values: NDArray[np.number]) -> Floats:
    """The mean of the middle half along the first axis, which ignores lashes and edges."""
    quarter = len(values) // 4
    middle = np.sort(values.astype(np.float32), axis=0)[quarter:-quarter]
    return np.asarray(middle.sum(axis=0) / len(middle))


def clear_cells(pixels: Floats, labels: Pixels) -> Mask:
    """The cells of a rubber sheet that are clear of occlusions, specks and halos."""
    iris = np.equal(labels, Label.IRIS.value)
    usable = around_rows(lambda wide: cv2.erode(wide, _MARGIN), iris.view(np.uint8)) > 0
    return _without_halos(pixels, usable & ~specks(pixels, usable))


def glints(pixels: Floats, usable: Mask, labels: Pixels) -> Mask:
    """Cells of the iris that are far brighter than the rest, whatever the segmenter called them."""
    on_iris = (labels == Label.IRIS.value) | (labels == Label.REFLECTION.value)
    return np.asarray(on_iris & (pixels > _GLINT * cv2.mean(pixels, usable.view(np.uint8))[0]))


def _without_halos(pixels: Floats, usable: Mask) -> Mask:
    """Remove the bright fringes of glints, and faint glare."""
    least = _HALO_BRIGHTNESS * min(cv2.mean(pixels, usable.view(np.uint8))[0], _MAX_BRIGHTNESS)
    for _ in range(2):  # a halo raises the level that it is measured from
        if not usable.any():
            break
        detail = levelled(pixels, usable)
        limit = max(_HALO_CONTRAST * _quantile(abs(detail[usable]), 0.5), least)
        halos = cv2.blur(detail, (3, 3)) > limit
        if not halos.any():
            break
        usable = usable & ~_widened(halos, 3)
    return usable


def reflected_edges(response: Floats, valid: Mask, brightness: float) -> Mask:
    """Cells where a filter responds far more than to an iris: the edges of a reflected scene."""
    local = _local_mean(response, valid)
    quiet = _quantile(local[valid], _QUIET_SHARE)
    least = _EDGE_BRIGHTNESS * min(brightness, _MAX_BRIGHTNESS)
    return _widened(valid & (local > max(_EDGE_CONTRAST * quiet, least)), 1)


def louder_than_row(response: Floats, valid: Mask, straightness: float) -> Mask:
    """Cells that respond more than the quiet part of their row, in an eye that mirrors a window.

    An iris's own strongest features go too, so the limit falls only as the evidence grows.
    """
    local, counts = _local_mean(response, valid), valid.sum(axis=1)
    ordered = np.sort(np.where(valid, local, np.inf), axis=1)
    quiet = ordered[np.arange(len(local)), (_QUIET_SHARE * counts).astype(int)]
    quiet[counts < _MIN_ROW_CELLS] = _quantile(local[valid], _QUIET_SHARE)
    limit = np.interp(straightness, STRAIGHTNESS, _ROW_CONTRAST) * quiet
    return _widened(valid & (local > limit[:, None]), 1)


def _local_mean(response: Floats, valid: Mask) -> Floats:
    both = cv2.merge([response * valid, valid.astype(np.float32)])
    means = around_rows(lambda wide: cv2.blur(wide, (9, 3)), both)
    return np.asarray(means[..., 0] / np.maximum(means[..., 1], 1e-3))


def _widened(cells: Mask, rows: int) -> Mask:
    kernel = np.ones((rows, 5), np.uint8)
    return around_rows(lambda wide: cv2.dilate(wide, kernel), cells.view(np.uint8)) > 0


def _quantile(values: Floats, share: float) -> float:
    place = int(share * len(values))
    return float(np.partition(values, place)[place])
