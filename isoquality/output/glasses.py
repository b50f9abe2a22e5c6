"""An evaluation of the glasses detectors as text, as JSON and as a contact sheet of its errors."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

import cv2
import numpy as np

from isoquality._util.files import (
    check_output_file,
    refuse_overwriting,
    require_writable,
    write_atomically,
)
from isoquality._util.text import printable
from isoquality.errors import OutputError
from isoquality.imaging.geometry import Pixels
from isoquality.output.assessment.pictures import png
from isoquality.training.glasses.evaluation import Accuracy, Prediction, Tally

MAX_SHOWN = 120
_COLUMNS, _WIDTH, _HEIGHT, _LINE = 6, 320, 240, 17
_RIGHT, _WRONG = (220, 220, 220), (255, 130, 60)


def as_json(tables: Mapping[str, Sequence[Accuracy]]) -> str:
    rows = [{"sensor": name or None, **asdict(row)} for name in tables for row in tables[name]]
    return json.dumps({"version": 1, "accuracy": rows}, indent=2)


def as_text(tables: Mapping[str, Sequence[Accuracy]]) -> str:
    return "\n\n".join("\n".join(_table(sensor, rows)) for sensor, rows in tables.items())


def _table(sensor: str, rows: Sequence[Accuracy]) -> Iterator[str]:
    title = f"{printable(sensor)}: " if sensor else ""
    worn, bare = rows[0].glasses.images, rows[0].no_glasses.images
    yield f"{title}{worn} images with glasses, {bare} without"
    line = "{:<28}{:>10}{:>12}{:>10}{:>7}{:>11}".format
    yield line("Right", "Glasses", "No glasses", "Overall", "Wrong", "Abstained")
    for row in rows:
        both = row.glasses, row.no_glasses
        abstained = sum(tally.abstained for tally in both)
        wrong = sum(tally.images - tally.right for tally in both) - abstained
        shares = _share(row.glasses), _share(row.no_glasses), _share(*both)
        yield line(row.method, *shares, wrong, abstained)


def _share(*tallies: Tally) -> str:
    images = sum(tally.images for tally in tallies)
    return f"{100 * sum(tally.right for tally in tallies) / images:.2f} %" if images else "-"


def check_sheet_path(path: Path, inputs: Iterable[Path]) -> None:
    if path.suffix.lower() != ".png":
        raise OutputError(f"{path}: the contact sheet is a PNG: give it a name that ends in .png")
    check_output_file(path)
    refuse_overwriting([path], inputs)
    require_writable(path.parent)


def write_contact_sheet(errors: Sequence[Prediction], path: Path) -> None:
    """Draw the first `MAX_SHOWN` errors, each captioned with its row, label and scores."""
    tiles = [_tile(error) for error in errors[:MAX_SHOWN]] or [_caption([("No errors", _RIGHT)])]
    columns = min(_COLUMNS, len(tiles))
    tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % columns)
    rows = [np.hstack(tiles[start : start + columns]) for start in range(0, len(tiles), columns)]
    write_atomically(path, png(np.vstack(rows)))


def _tile(error: Prediction) -> Pixels:
    label, grey = error.label, error.label.image().grey
    scale = min(_WIDTH / grey.shape[1], _HEIGHT / grey.shape[0])
    height, width = (max(1, int(side * scale)) for side in grey.shape)
    picture = np.zeros((_HEIGHT, _WIDTH, 3), np.uint8)
    small = cv2.resize(grey, (width, height), interpolation=cv2.INTER_AREA)
    picture[:height, :width] = small[..., None]
    truth = "glasses" if label.glasses else "no glasses"
    colour = _RIGHT if error.decision() == label.glasses else _WRONG
    lines = [(f"row {label.row.number}, {truth}: {ascii(label.path.name)[1:-1]}", colour)]
    for name, found in error.detections.items():
        score = "abstained" if found.score is None else f"{found.score:+.2f}"
        lines.append(
            (f"{name} {score}", _WRONG if found.present == (not label.glasses) else _RIGHT)
        )
    return np.vstack([picture, _caption(lines)])


def _caption(lines: Sequence[tuple[str, tuple[int, int, int]]]) -> Pixels:
    strip = np.zeros((_LINE * len(lines) + _LINE // 2, _WIDTH, 3), np.uint8)
    for number, (text, colour) in enumerate(lines, start=1):
        origin = 4, number * _LINE - 3
        cv2.putText(strip, text, origin, cv2.FONT_HERSHEY_SIMPLEX, 0.45, colour, 1, cv2.LINE_AA)
    return strip
