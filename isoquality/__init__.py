"""Iris image quality and compliance."""

from isoquality._version import __version__
from isoquality.errors import IsoQualityError

__all__ = ["IsoQualityError", "__version__"]
