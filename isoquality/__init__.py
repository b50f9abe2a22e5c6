"""Iris image quality and compliance."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from isoquality._version import __version__
from isoquality.errors import (
    ImageError,
    IsoQualityError,
    ModelError,
    OutputError,
    RecordError,
    SettingsError,
    TableError,
)

if TYPE_CHECKING:
    from isoquality.assessment import Assessor, assess
    from isoquality.batch import assess_files
    from isoquality.capture import Capture
    from isoquality.geometry import Circle
    from isoquality.image import Image, load_image
    from isoquality.policy import Policy, Reason, load_policy
    from isoquality.recognition import Encoder, Gallery, Template
    from isoquality.results import Assessment
    from isoquality.segmentation import Label, Segmentation

# Otherwise importing onnxruntime stores a device identifier and starts to upload usage data.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

# Each name's module is imported when the name is first used.
_HOMES = {
    "Assessment": "results",
    "Assessor": "assessment",
    "Capture": "capture",
    "Circle": "geometry",
    "Encoder": "recognition",
    "Gallery": "recognition",
    "Image": "image",
    "Label": "segmentation",
    "Policy": "policy",
    "Reason": "policy",
    "Segmentation": "segmentation",
    "Template": "recognition",
    "assess": "assessment",
    "assess_files": "batch",
    "load_image": "image",
    "load_policy": "policy",
}

__all__ = [
    "Assessment", "Assessor", "Capture", "Circle", "Encoder", "Gallery", "Image", "ImageError",
    "IsoQualityError", "Label", "ModelError", "OutputError", "Policy", "Reason", "RecordError",
    "Segmentation", "SettingsError", "TableError", "Template", "__version__", "assess",
    "assess_files", "load_image", "load_policy",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
