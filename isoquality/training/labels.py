"""A table of images, each labelled yes or no."""

import os
from contextlib import suppress
from pathlib import Path

from isoquality._util.tables import Row, read_rows, shorten
from isoquality.errors import TableError

_WORDS = {"yes": 1, "y": 1, "true": 1, "no": 0, "n": 0, "false": 0}


def listed_images(path: Path, column: str, images: Path | None = None) -> list[tuple[Path, Row]]:
    """Each row and its `file`, which is relative to `images`, or else to the table."""
    listed: dict[Path, tuple[Path, Row]] = {}
    for row in read_rows(path, required=["file", column]):
        file = (images or path.parent) / row.required("file")
        if not os.path.isfile(file):  # noqa: PTH113  (Path.is_file raises on an overlong name)
            raise row.error(f"no such image: {shorten(str(file), 300)}")
        _, first = listed.setdefault(file.resolve(), (file, row))
        if first is not row:
            raise row.error(f"{row['file']} is already in row {first.number}")
    if not listed:
        raise TableError(f"{path}: the file lists no images")
    return list(listed.values())


def yes_or_no(row: Row, column: str) -> bool:
    text = row.required(column)
    with suppress(TableError):
        value = _WORDS[text.lower()] if text.lower() in _WORDS else row.decimal(column)
        if value in (0, 1):
            return value == 1
    raise row.error(
        f"unknown label {shorten(text)!r} in '{column}'; use 1 or 0, yes or no, true or false"
    )
