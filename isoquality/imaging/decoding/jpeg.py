"""JPEG. libjpeg only warns of damage and fills the gap, so its warnings are taken as errors."""

import re
from contextlib import suppress
from io import BytesIO
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from isoquality.errors import ImageError
from isoquality.imaging.decoding.common import (
    CUT,
    Decoded,
    as_displayed,
    refuse_oversize,
    refuse_several,
)
from isoquality.imaging.decoding.pillow import open_header, orientation_of, samples_of

if TYPE_CHECKING:
    from PIL.ImageFile import ImageFile

_SCAN, _END = b"\xff\xda", b"\xff\xd9"
# JFIF, a baseline frame, its two kinds of table, a restart interval and a comment.
_PLAIN_SEGMENTS = {bytes([0xFF, marker]) for marker in (0xE0, 0xC0, 0xC4, 0xDB, 0xDD, 0xFE)}
_COLOUR_SPACES = {"L": "GRAY", "RGB": "RGB", "CMYK": "CMYK"}
_EXTRA_BYTES = re.compile(r"extraneous bytes before marker 0x(\w\w)")


def decode(content: bytes, name: str) -> Decoded:
    import simplejpeg

    if _is_plain(content):
        with suppress(ValueError, KeyError):  # the full reading below says what is wrong
            height, width, space, _ = simplejpeg.decode_jpeg_header(content, strict=True)
            refuse_oversize(width, height, name)
            if space == "Gray":
                return simplejpeg.decode_jpeg(content, "GRAY", strict=True)[..., 0], None
    try:
        file = open_header("Jpeg", content)
    except SyntaxError as error:
        if "cannot handle" in str(error):  # such as 12 bits
            raise ImageError(f"{name}: this kind of JPEG is not supported: {error}") from error
        raise
    refuse_oversize(*file.size, name)
    if "mp" in file.info and _has_second_picture(content):
        refuse_several("JPEG", "pictures", name)
    assert file.fp is not None
    data_start = file.fp.tell()
    if "progressive" in file.info and not _has_all_scans(content, data_start, len(file.getbands())):
        raise ValueError(CUT)
    try:
        samples = simplejpeg.decode_jpeg(content, _COLOUR_SPACES[file.mode], strict=True)
    except ValueError as warning:
        if not _is_harmless(str(warning), content):
            raise
        samples = _decode_if_whole(file, content, data_start)
    else:
        if file.mode == "CMYK":
            samples = samples_of(file)
        elif file.mode == "L":
            samples = samples[..., 0]
    return as_displayed(samples, orientation_of(file)), None


def _is_plain(content: bytes) -> bool:
    """Whether it is a baseline JPEG without metadata, so that Pillow need not read its header."""
    at = 2
    while content[at : at + 2] in _PLAIN_SEGMENTS:
        at += 2 + int.from_bytes(content[at + 2 : at + 4])
    return content.startswith(_SCAN, at)


def _has_second_picture(content: bytes) -> bool:
    """Stereo cameras store two. Previews, depth maps and gain maps do not count."""
    from PIL.JpegImagePlugin import jpeg_factory

    file = jpeg_factory(BytesIO(content))
    first = file.size, file.mode
    if getattr(file, "n_frames", 1) == 1:
        return False
    try:
        file.seek(1)
    except (OSError, SyntaxError, ValueError):  # editors drop a preview and keep its entry
        return False
    return (file.size, file.mode) == first


def _has_all_scans(content: bytes, data_start: int, channels: int) -> bool:
    """Whether every coefficient gets its last bit. libjpeg accepts a file cut between scans."""
    at, end, finished = content.rfind(_SCAN, 0, data_start), content.find(_END, data_start), 0
    while 0 <= at < end - 4:
        count = content[at + 4]
        parameters = at + 5 + 2 * count
        first, last, bits = content[parameters : parameters + 3].ljust(3, b"\xff")
        finished += 0 if bits & 0x0F else count * (last - first + 1)
        at = content.find(_SCAN, at + 2)
    return finished >= 64 * channels


def _is_harmless(warning: str, content: bytes) -> bool:
    """Whether it is about an irregular header or zero padding, as many cameras write."""
    import simplejpeg

    try:
        simplejpeg.decode_jpeg_header(content, strict=True)
    except (ValueError, KeyError):
        return True
    if extra := _EXTRA_BYTES.search(warning):
        marker = re.escape(bytes.fromhex(extra[1]))
        return re.search(rb"[^\xff]\x00\xff" + marker, content) is not None
    return "Invalid SOS parameters" in warning


def _decode_if_whole(file: "ImageFile", content: bytes, data_start: int) -> NDArray[Any]:
    """Decode past a harmless warning, which hides any later one.

    The pixels of a whole picture do not depend on what lies between its data and its end marker.
    """
    end = content.find(_END, data_start)
    if end < 0:
        raise ValueError(CUT)
    data_end = min(end, len(content[:end].rstrip(b"\0")) + 2)  # the data may end in zeros too
    altered = content[:data_end] + bytes(range(1, 255)) + _END
    samples = samples_of(file)
    if not np.array_equal(samples, samples_of(open_header("Jpeg", altered))):
        raise ValueError(CUT)
    return samples
