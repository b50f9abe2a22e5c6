"""What isoquality raises on bad input. Every message names the file and the cause."""


class IsoQualityError(Exception):
    """Base of every error that input or settings can cause."""


class ImageError(IsoQualityError):
    """An image cannot be read, or does not suit what was asked of it."""


class RecordError(IsoQualityError):
    """An iris record cannot be read or written."""


class TableError(IsoQualityError):
    """A manifest, a score file or another table cannot be used."""


class SettingsError(IsoQualityError):
    """A policy, a settings file or an argument is invalid."""


class ModelError(IsoQualityError):
    """A model folder cannot be loaded."""


class OutputError(IsoQualityError):
    """An output cannot be written, or would overwrite an input."""


class MissingExtraError(IsoQualityError):
    """An optional part of the package is not installed."""
