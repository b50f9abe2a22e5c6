"""Files, bytes and arrays → 8-bit pixels, the right way up."""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from isoquality._util.files import read_limited
from isoquality.errors import ImageError, SettingsError
from isoquality.imaging.bit_depth import within_range
from isoquality.imaging.decoding import MAX_PIXELS, SUFFIXES, decode, is_image, refuse_oversize
from isoquality.imaging.geometry import Floats, Pixels
from isoquality.imaging.masking import is_masked

__all__ = [
    "MAX_FILE_BYTES",
    "MAX_PIXELS",
    "SUFFIXES",
    "Image",
    "Source",
    "check_bit_depth",
    "is_image",
    "load_image",
    "load_levels",
    "name_of",
    "read_bytes",
]

MAX_FILE_BYTES = 512 << 20
_MIN_SIDE = 24  # pixels
_MAX_TINT = 20  # a grey camera saved through 5-6-5 colour has channels up to 16 levels apart


@dataclass(frozen=True, eq=False)
class Image:
    """Decoded 8-bit pixels, the right way up.

    Attributes
    ----------
    grey : (H, W) ndarray of uint8
        The grey levels, on which every metric is computed.
    rgb : (H, W, 3) ndarray of uint8, or None
        The colours; None for a grey image.
    name : str
        What messages call the image.
    declared_masked : bool
        Whether a record says that the lids and sclera are painted over.
    """

    grey: Pixels
    rgb: Pixels | None = None
    name: str = "<array>"
    declared_masked: bool = False

    @cached_property
    def looks_masked(self) -> bool:
        """Whether the pixels show the lids and sclera painted over."""
        return is_masked(self.grey)

    @property
    def masked(self) -> bool:
        """Whether the lids and sclera are painted over, by a record's word or by the pixels."""
        return self.declared_masked or self.looks_masked

    @property
    def is_tiny(self) -> bool:
        """Whether the image is too small to look for an iris in."""
        return bool(min(self.grey.shape) < _MIN_SIDE)


Source = str | os.PathLike[str] | bytes | bytearray | memoryview | NDArray[Any] | Image


def load_image(source: Source, *, bit_depth: int | None = None, name: str | None = None) -> Image:
    """Read an image from a file, encoded bytes or an array.

    Parameters
    ----------
    source : path, bytes, ndarray or Image
        An array is H×W, or H×W×3 or H×W×4 in RGB order. An 8-bit grey array is not copied.
    bit_depth : int, optional
        How many bits of 16-bit samples are used, where the file does not say.
    name : str, optional
        What messages call the source.

    Returns
    -------
    Image
        The 8-bit pixels, as a viewer would display them.

    Raises
    ------
    ImageError
        If the source is unreadable, damaged, too large or of an unknown bit depth.

    Examples
    --------
    >>> import numpy as np, isoquality as iq
    >>> twelve_bits = np.full((480, 640), 2048, np.uint16)
    >>> int(iq.load_image(twelve_bits, bit_depth=12).grey[0, 0])
    128
    """
    if isinstance(source, Image):
        return source
    name = name or name_of(source)
    samples, white = _samples(source, bit_depth, name)
    if white & (white + 1):  # not a whole number of bits
        samples = np.rint(samples * np.float32(255 / white))
    elif white > 255:
        samples = samples >> (white.bit_length() - 8)
    pixels = np.ascontiguousarray(samples, np.uint8)
    if pixels.ndim == 2:
        return Image(pixels, None, name)
    grey = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8)
    return Image(grey, pixels if _has_colour(pixels) else None, name)


def load_levels(source: Source, *, bit_depth: int | None = None) -> Floats:
    """Grey levels from 0 to 255 that keep the low bits of deep samples, for measuring noise."""
    if isinstance(source, Image):
        return source.grey.astype(np.float32)
    samples, white = _samples(source, bit_depth, name_of(source))
    levels = samples.astype(np.float32) * np.float32(255 / white)
    if levels.ndim == 2:
        return levels
    return np.asarray(cv2.cvtColor(levels, cv2.COLOR_RGB2GRAY), np.float32)


def check_bit_depth(bit_depth: int | None) -> None:
    if bit_depth is not None and not 8 <= bit_depth <= 16:
        raise SettingsError(f"the bit depth must be 8 to 16, not {bit_depth}")


def name_of(source: Source) -> str:
    """What messages and results call a source."""
    if isinstance(source, Image):
        return source.name
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    return "<array>" if isinstance(source, np.ndarray) else "<bytes>"


def read_bytes(
    source: str | os.PathLike[str] | bytes | bytearray | memoryview, name: str | None = None
) -> bytes:
    """The content of a file, or the bytes given."""
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    if not isinstance(source, str | os.PathLike):
        raise ImageError(f"expected a path, bytes or a numpy array, not {type(source).__name__}")
    try:
        return read_limited(source, MAX_FILE_BYTES)
    except OSError as error:
        raise ImageError(f"{name or name_of(source)}: cannot read: {error.strerror}") from error


def _samples(source: Any, bit_depth: int | None, name: str) -> tuple[NDArray[Any], int]:
    """Grey or RGB samples, and the value of white."""
    check_bit_depth(bit_depth)
    if isinstance(source, np.ndarray):
        samples, declared = _checked(source, name), None
    else:
        samples, declared = decode(read_bytes(source, name), name)
    samples = _without_alpha(samples)
    if samples.dtype == np.uint8:
        return samples, 255
    return within_range(samples, declared, bit_depth, name)


def _checked(array: NDArray[Any], name: str) -> NDArray[Any]:
    if not (array.size and (array.ndim == 2 or (array.ndim == 3 and array.shape[2] <= 4))):
        raise ImageError(f"{name}: expected the shape H×W, H×W×3 or H×W×4, not {array.shape}")
    refuse_oversize(array.shape[1], array.shape[0], name)
    return array


def _without_alpha(samples: NDArray[Any]) -> NDArray[Any]:
    if samples.ndim == 2:
        return samples
    return samples[..., 0] if samples.shape[2] < 3 else samples[..., :3]


def _has_colour(rgb: Pixels) -> bool:
    step = max(1, min(rgb.shape[:2]) // 60)
    red, green, blue = np.moveaxis(rgb[::step, ::step], 2, 0).astype(np.int16)
    spread = max(np.abs(a - b).max() for a, b in ((red, green), (green, blue), (red, blue)))
    return bool(spread > _MAX_TINT)
