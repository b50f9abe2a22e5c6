"""Iris records: one model, and a reader, a writer and Level 1 and 2 checks for each format."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from isoquality.records.checking import Report, check_record
    from isoquality.records.converting import convert_record, extract_images
    from isoquality.records.findings import Finding
    from isoquality.records.metadata import Metadata, load_metadata
    from isoquality.records.model import Device, Payload, Quality, Record, Representation
    from isoquality.records.painting import is_masked
    from isoquality.records.pixels import decode_pixels, encode_pixels, upright_image
    from isoquality.records.reading import read_record
    from isoquality.records.writing import Written, write_record

__all__ = [
    "Device", "Finding", "Metadata", "Payload", "Quality", "Record", "Report", "Representation",
    "Written", "check_record", "convert_record", "decode_pixels", "encode_pixels",
    "extract_images", "is_masked", "load_metadata", "read_record", "upright_image", "write_record",
]  # fmt: skip

# Lightest first: a name is looked for in this order, so reading a record loads no image library.
_MODULES = (
    "findings", "model", "reading", "metadata", "pixels", "painting", "checking", "writing",
    "converting",
)  # fmt: skip


def __getattr__(name: str) -> Any:
    for module in _MODULES if name in __all__ else ():
        if found := getattr(import_module(f"{__name__}.{module}"), name, None):
            return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
