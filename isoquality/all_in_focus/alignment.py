"""Affine alignment of two frames, for hand shake and the zoom that refocusing causes."""

import cv2
import numpy as np
from numpy.typing import NDArray

from isoquality._util.parameters import parameter
from isoquality.errors import ImageError
from isoquality.imaging.geometry import Floats, Pixels, shrink
from isoquality.imaging.image import Image

Warp = NDArray[np.float64]  # 3×3; takes a point of one frame to the same point in another

SIZES = (128, 256, 640)  # approximate frame length at each pyramid level, in pixels
SMOOTHING = 2.7  # σ in pixels at each level; hides differences of focus
STRIDE = 2  # pixels between the points that are compared; after smoothing, more add nothing
MIN_CORRELATION = 0.7
MIN_GAIN = 0.05  # a warp is used only if it removes this fraction of the mismatch
_SPREAD = np.diag([STRIDE, STRIDE, 1.0])
_ALL = np.empty((0, 0), np.uint8)  # no mask
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 1e-6)


def movement(earlier: Image, later: Image) -> Warp:
    """The warp between two frames; exactly the identity if still, which avoids resampling."""
    still = np.eye(3)
    if min(cv2.meanStdDev(each.grey)[1].item() for each in (earlier, later)) < 1:
        return still  # nothing to align by
    warp = still
    factors = {max(1, round(max(later.grey.shape) / size)) for size in SIZES}
    for factor in sorted(factors, reverse=True):
        fixed, moved = _reduced(earlier.grey, factor), _reduced(later.grey, factor)
        enlarge = _enlarging(factor)
        start = at_scale(warp, factor)
        small = _refined(fixed, moved, _shift(fixed, moved) if warp is still else start)
        warp = enlarge @ small @ np.linalg.inv(enlarge)
    before, after = _correlation(fixed, moved, still), _correlation(fixed, moved, small)
    if max(before, after) < MIN_CORRELATION:
        raise ImageError(
            f"{later.name}: cannot be aligned with {earlier.name}: "
            "the frames of a stack must show the same scene, in order of focus "
            f"(to fuse them as they are, switch alignment off with {parameter('align')})"
        )
    return warp if 1 - after < (1 - MIN_GAIN) * (1 - before) else still


def at_scale(warp: Warp, factor: int) -> Warp:
    """The same warp, between frames that were shrunk by `factor`."""
    if np.array_equal(warp, np.eye(3)):
        return warp
    return np.linalg.inv(_enlarging(factor)) @ warp @ _enlarging(factor)


def _enlarging(factor: int) -> Warp:
    return np.array([[factor, 0, (factor - 1) / 2], [0, factor, (factor - 1) / 2], [0, 0, 1]])


def warped(values: Floats, warp: Warp, interpolation: int = cv2.INTER_LINEAR) -> Floats:
    """The later frame's `values`, at the pixels of the earlier one."""
    if np.array_equal(warp, np.eye(3)):
        return values
    size, flags = values.shape[1::-1], interpolation | cv2.WARP_INVERSE_MAP
    found = cv2.warpAffine(values, warp[:2], size, None, flags, cv2.BORDER_REPLICATE)
    return np.asarray(found, np.float32).reshape(values.shape)


def overlap(shape: tuple[int, ...], warp: Warp) -> NDArray[np.bool_]:
    """The pixels of the earlier frame that the later one shows too."""
    flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    found = cv2.warpAffine(np.ones(shape[:2], np.uint8), warp[:2], shape[1::-1], None, flags)
    return np.asarray(found, np.uint8).view(np.bool_)


def _reduced(grey: Pixels, factor: int) -> Floats:
    small = shrink(grey, min(factor, *grey.shape)).astype(np.float32)
    return np.asarray(cv2.GaussianBlur(small, (0, 0), SMOOTHING), np.float32)


def _shift(fixed: Floats, moved: Floats) -> Warp:
    """Estimate the translation by phase correlation, which copes with large shifts."""
    window = np.outer(*(np.hanning(side) for side in fixed.shape)).astype(np.float32)
    (x, y), _ = cv2.phaseCorrelate(*((each - each.mean()) * window for each in (fixed, moved)))
    shift = np.array([[1, 0, x], [0, 1, y], [0, 0, 1]])
    return max(np.eye(3), shift, key=lambda warp: _correlation(fixed, moved, warp))


def _refined(fixed: Floats, moved: Floats, start: Warp) -> Warp:
    """Maximise the enhanced correlation coefficient (Evangelidis and Psarakis, 2008)."""
    points = np.ascontiguousarray(fixed[::STRIDE, ::STRIDE])
    guess = (start @ _SPREAD)[:2].astype(np.float32)
    try:
        _, found = cv2.findTransformECC(points, moved, guess, cv2.MOTION_AFFINE, _STOP, _ALL, 1)
    except cv2.error:  # no convergence; the caller checks the correlation
        return start
    return np.asarray(np.vstack([found, [0, 0, 1]]) @ np.linalg.inv(_SPREAD))


def _correlation(fixed: Floats, moved: Floats, warp: Warp) -> float:
    shared = overlap(fixed.shape, warp)
    if 2 * np.count_nonzero(shared) < shared.size:
        return -1.0
    first, second = (each - each.mean() for each in (fixed[shared], warped(moved, warp)[shared]))
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-9))
