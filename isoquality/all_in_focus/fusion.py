"""Blend the frames, each weighted by how sharp it is there or by a depth map."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from isoquality.all_in_focus.alignment import Warp, at_scale, movement, overlap, warped
from isoquality.errors import ImageError
from isoquality.imaging.geometry import Floats, Pixels
from isoquality.imaging.image import Image, Source, load_image, load_levels, name_of

MIN_SIDE, MAX_SIDE = 32, 32_000  # pixels; OpenCV warps nothing longer
WINDOW = 1 / 160  # of the image's length: the σ over which sharpness is averaged
SELECTIVITY = 6  # a frame with twice another's energy there weighs 2⁶ times as much
NOISE_ENERGY = 0.02  # in grey levels squared; frames with much less count as equally sharp
MIN_EXPOSURE_CHANGE = 0.02  # logarithm; blur alone changes a frame's mean by less
MAX_EXPOSURE_CHANGE = 1.0  # logarithm; correcting a larger change would amplify noise
OUT_OF_VIEW = -1e4  # the log weight of pixels that a frame does not cover
LUMA = (0.299, 0.587, 0.114)  # of red, green and blue, as in `Image.grey`
STRIP_ROWS = 32  # blended at a time, which keeps the intermediate arrays in the cache


class Frame(NamedTuple):
    """Statistics of one frame of a stack.

    Attributes
    ----------
    name : str
        The frame's file name.
    focus : float
        The RMS of its fine detail, in grey levels. Comparable only within one stack.
    share : float
        The fraction of the result in which this frame has the largest weight.
    moved : float
        The furthest that alignment moved a corner, in pixels.
    """

    name: str
    focus: float
    share: float
    moved: float


@dataclass(frozen=True, eq=False)
class Fused:
    """The result of `fuse`.

    Attributes
    ----------
    image : Image
        8-bit, with the size and viewpoint of the first frame. `isoquality.assess` accepts it.
    frames : tuple of Frame
        Statistics of each input frame.
    """

    image: Image
    frames: tuple[Frame, ...]


def fuse(
    sources: Sequence[Source],
    *,
    depth_map: Source | None = None,
    align: bool = True,
    bit_depth: int | None = None,
) -> Fused:
    """Fuse a focal stack into one image that is sharp everywhere.

    Frames are read one at a time, so memory does not grow with their number.

    Parameters
    ----------
    sources : sequence of path, bytes or array
        Two or more frames of the same size and scene, in order of focus.
    depth_map : path, bytes or array, optional
        A grey image of the first frame's view, at any size, that names the sharp frame at each
        pixel: frame numbers from 0, or else black for the first frame to white for the last.
        By default local sharpness decides.
    align : bool, optional
        Whether to align the frames with the first.
    bit_depth : int, optional
        The number of significant bits in 16-bit data.

    Returns
    -------
    Fused
        The fused `image`, and statistics of each of the `frames`.

    Examples
    --------
    >>> from isoquality.all_in_focus import fuse
    >>> from isoquality.synthetic import Eye, render
    >>> fused = fuse([render(Eye(defocus=blur)).pixels for blur in (0.6, 4.0)])
    >>> fused.image.grey.shape
    (480, 640)
    >>> fused.frames[0].share > fused.frames[1].share
    True
    """
    if len(sources) < 2:
        raise ImageError(f"a focal stack needs at least two frames, not {len(sources)}")
    blend, first, depths, notes = _Blend(), None, None, []
    for index, (image, warp) in enumerate(_aligned(sources, align, bit_depth)):
        first, shape = first or image, image.grey.shape
        seen = overlap(shape, warp)
        pixels = np.atleast_3d(image.grey if image.rgb is None else image.rgb).astype(np.float32)
        pixels = warped(pixels, warp, cv2.INTER_CUBIC)
        if (gain := _exposure_gain(first, pixels, seen)) != 1:
            pixels *= gain
        energy = _detail_energy(image, gain)
        if depth_map is None:
            log_weights = _by_sharpness(energy, warp)
        else:
            depths = _depths(depth_map, len(sources), shape) if depths is None else depths
            log_weights = _by_depth(depths, index)
        notes.append((image.name, cv2.mean(energy)[0] ** 0.5, _furthest_move(shape, warp)))
        log_weights[~seen] += OUT_OF_VIEW
        blend.add(pixels, log_weights, index)
        del energy, log_weights, pixels  # free them before the next frame is loaded
    shares = [np.count_nonzero(blend.winner == n) / blend.winner.size for n in range(len(notes))]
    frames = (
        Frame(name, focus, float(share), moved)
        for (name, focus, moved), share in zip(notes, shares, strict=True)
    )
    return Fused(load_image(blend.result(), name="<all in focus>"), tuple(frames))


def _aligned(
    sources: Sequence[Source], align: bool, bit_depth: int | None
) -> Iterator[tuple[Image, Warp]]:
    """Yield each frame with its warp. Neighbours are aligned, as their blur is most similar."""
    earlier, warp = None, np.eye(3)
    for source in sources:
        image = load_image(source, bit_depth=bit_depth)
        if not MIN_SIDE <= min(image.grey.shape) <= max(image.grey.shape) <= MAX_SIDE:
            raise ImageError(
                f"{image.name}: {_size(image)}, but each side of a frame must have "
                f"{MIN_SIDE} to {MAX_SIDE} pixels"
            )
        if earlier is not None and earlier.grey.shape != image.grey.shape:
            raise ImageError(
                f"{image.name}: {_size(image)}, but {earlier.name} is {_size(earlier)}: "
                "the frames of a stack must all have the same size"
            )
        if earlier is not None and align:
            warp = movement(earlier, image) @ warp
        yield image, warp
        earlier = image


def _size(image: Image) -> str:
    return f"{image.grey.shape[1]}×{image.grey.shape[0]} pixels"


def _furthest_move(shape: tuple[int, ...], warp: Warp) -> float:
    corners = np.array([[0, shape[1], 0, shape[1]], [0, 0, shape[0], shape[0]], [1, 1, 1, 1]])
    return float(np.linalg.norm(warp @ corners - corners, axis=0).max())


def _exposure_gain(first: Image, pixels: Floats, seen: NDArray[np.bool_]) -> float:
    """The gain that matches an aligned frame's brightness to the first frame's."""
    wanted, own = (cv2.mean(each, seen.view(np.uint8)) for each in (first.grey, pixels))
    level = own[0] if pixels.shape[2] == 1 else float(np.dot(LUMA, own[:3]))
    gain = (wanted[0] + 1e-6) / (max(level, 0) + 1e-6)
    return gain if MIN_EXPOSURE_CHANGE < abs(np.log(gain)) < MAX_EXPOSURE_CHANGE else 1.0


def _detail_energy(image: Image, gain: float) -> Floats:
    """The squared Laplacian, of an image smoothed just enough to hold noise down."""
    smooth = cv2.GaussianBlur(image.grey.astype(np.float32), (0, 0), 0.8)
    detail = np.asarray(cv2.Laplacian(smooth, cv2.CV_32F, scale=gain), np.float32)
    return np.square(detail, out=detail)


def _by_sharpness(energy: Floats, warp: Warp) -> Floats:
    """Log weights in the first frame's view. They are smooth, so they are found at a small size."""
    (height, width), sigma = energy.shape, max(2.0, WINDOW * max(energy.shape))
    factor = max(1, min(int(sigma / 3), height // 8, width // 8))
    whole = cv2.copyMakeBorder(energy, 0, -height % factor, 0, -width % factor, cv2.BORDER_REFLECT)
    small = cv2.resize(whole, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)
    energy, sigma = warped(np.asarray(small, np.float32), at_scale(warp, factor)), sigma / factor
    # The wider window stops a blurred glint's halo from counting as detail beside the glint.
    local = _averaged(energy, sigma) + 0.1 * _averaged(energy, 3 * sigma)
    weights = SELECTIVITY * _averaged(np.log(np.maximum(local, 0) + NOISE_ENERGY), sigma / 2)
    return np.asarray(cv2.resize(weights, whole.shape[::-1]), np.float32)[:height, :width]


def _averaged(values: Floats, sigma: float) -> Floats:
    """Three box filters, which come close to a Gaussian at a cost that does not depend on σ."""
    side = 2 * round(sigma) + 1
    for _ in range(3):
        values = np.asarray(cv2.blur(values, (side, side)), np.float32)
    return values


def _by_depth(depths: Floats, index: int) -> Floats:
    """Log weights: interpolate between the two nearest frames, with the others as a fallback."""
    distance = np.abs(depths - index)
    return np.asarray(
        np.log(np.maximum(1 - distance, 1e-6)) - (distance > 1) * distance, np.float32
    )


def _depths(depth_map: Source, count: int, shape: tuple[int, ...]) -> Floats:
    """At each pixel, the number of the frame that is sharp there."""
    levels = load_levels(depth_map)
    if levels.max() == count:
        raise ImageError(
            f"{name_of(depth_map)}: the depth map's largest value is {count}, "
            f"but the frames are numbered from 0 to {count - 1}"
        )
    depths = levels if levels.max() < count else levels * np.float32((count - 1) / 255)
    return np.asarray(cv2.resize(depths, shape[::-1], interpolation=cv2.INTER_LINEAR), np.float32)


class _Blend:
    """A running weighted mean. Weights are relative to the largest, to avoid overflow."""

    winner: NDArray[np.int32]
    _largest: Floats
    _weights: Floats
    _total: Floats

    def add(self, pixels: Floats, log_weights: Floats, index: int) -> None:
        """Add frames in order of `index`. The first frame's arrays are kept and modified."""
        if not index:
            self.winner = np.zeros(log_weights.shape, np.int32)
            self._largest, self._weights, self._total = (
                log_weights,
                np.ones_like(log_weights),
                pixels,
            )
            return
        if pixels.shape[2] > self._total.shape[2]:  # a colour frame after grey ones
            self._total = self._total.repeat(pixels.shape[2], axis=2)
        for top in range(0, len(pixels), STRIP_ROWS):
            rows = slice(top, top + STRIP_ROWS)
            before, given = self._largest[rows], log_weights[rows]
            largest = np.maximum(before, given)
            old, new = np.exp(before - largest), np.exp(given - largest)
            total, added = self._total[rows], pixels[rows]
            total *= _per_channel(old, total)
            total += added * _per_channel(new, added)
            self._weights[rows] = self._weights[rows] * old + new
            np.copyto(self.winner[rows], index, where=given > before)
            self._largest[rows] = largest

    def result(self) -> Pixels:
        weights = _per_channel(self._weights, self._total)
        return np.asarray(cv2.divide(self._total, weights, dtype=cv2.CV_8U), np.uint8)


def _per_channel(weights: Floats, pixels: Floats) -> Floats:
    """Repeated for each channel, since numpy broadcasts slowly along so short an axis."""
    return np.asarray(cv2.merge([weights] * pixels.shape[2]), np.float32).reshape(pixels.shape)
