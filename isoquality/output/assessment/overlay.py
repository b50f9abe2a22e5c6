"""A picture of what the assessment saw, with its verdict underneath."""

import textwrap
from dataclasses import replace

import cv2
import numpy as np

from isoquality.assessment.assessor import Examined
from isoquality.assessment.results import Assessment
from isoquality.detectors import lenses
from isoquality.glasses import find_evidence
from isoquality.imaging.geometry import Box, Circle, Pixels
from isoquality.imaging.image import Image
from isoquality.output.assessment.table import describe
from isoquality.segmentation import Label, Segmentation

Colour = tuple[int, int, int]

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
LABEL_COLOURS: dict[Label, Colour] = {
    Label.OTHER: (0, 0, 0),
    Label.SCLERA: (86, 180, 233),
    Label.IRIS: (0, 158, 115),
    Label.PUPIL: (0, 114, 178),
    Label.LASH: (230, 159, 0),
    Label.REFLECTION: (213, 94, 0),
}
_LABEL_NAMES = {
    Label.SCLERA: "sclera",
    Label.IRIS: "usable iris",
    Label.PUPIL: "pupil",
    Label.LASH: "lashes",
    Label.REFLECTION: "reflection",
}
_IRIS, _PUPIL, _GLASSES = (240, 228, 66), (255, 255, 255), (204, 121, 167)
_ACCEPT, _REJECT, _TEXT, _FAINT = (90, 220, 160), (255, 130, 100), (235, 235, 235), (170, 170, 170)
_OPACITY = {Label.LASH: 0.6, Label.REFLECTION: 0.7}
_USUAL_OPACITY = 0.25
_NARROWEST, _LONGEST = 640, 1280  # pixels: room for the text, and a bound on the time
_FONT, _FONT_SCALE, _LINE_HEIGHT, _LETTER_WIDTH = cv2.FONT_HERSHEY_SIMPLEX, 0.45, 19, 7.8
_LENS_RING = 1.12  # iris radii
_SHIFT = 4  # OpenCV draws at sub-pixel positions given in sixteenths


def overlay(examined: Examined, *, caption: bool = True) -> Pixels:
    """An RGB picture of a sample that has an image, scaled to a size that is easy to look at."""
    image, result = examined.image, examined.result
    assert image is not None
    height, width = image.grey.shape
    scale = min(max(1, _NARROWEST / width), _LONGEST / max(width, height))
    size = (max(1, round(width * scale)), max(1, round(height * scale)))
    pixels = image.grey if image.rgb is None else image.rgb
    canvas = cv2.resize(
        pixels, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    )
    picture = np.asarray(np.dstack([canvas] * 3) if canvas.ndim == 2 else canvas, np.uint8)
    legend = {}
    if examined.segmentation:
        legend = {name: LABEL_COLOURS[label] for label, name in _LABEL_NAMES.items()}
        _draw_segmentation(picture, examined.segmentation, Box.of(image.grey), scale)
    if result.glasses and (result.glasses.present or result.glasses.detectors["explicit"].present):
        legend["glare, frames"] = _GLASSES
        _draw_glasses(picture, image, examined.segmentation, scale)
    lens = result.detections.get(lenses.NAME)
    if lens and lens.present and (iris := result.iris):
        legend["lens"] = _REJECT
        _draw_circle(picture, replace(iris, radius=_LENS_RING * iris.radius), _REJECT, scale, 3)
    return np.vstack([picture, _caption(result, legend, size[0])]) if caption else picture


def _draw_segmentation(picture: Pixels, found: Segmentation, frame: Box, scale: float) -> None:
    size = picture.shape[1], picture.shape[0]
    labels = cv2.resize(found.labels(frame), size, interpolation=cv2.INTER_NEAREST_EXACT)
    for label in _LABEL_NAMES:
        where, opacity = labels == label.value, _OPACITY.get(label, _USUAL_OPACITY)
        picture[where] = picture[where] * (1 - opacity) + np.multiply(LABEL_COLOURS[label], opacity)
    _draw_circle(picture, found.iris, _IRIS, scale)
    _draw_circle(picture, found.pupil, _PUPIL, scale)
    if found.other_iris:
        _draw_circle(picture, found.other_iris, _FAINT, scale)


def _draw_circle(
    picture: Pixels, circle: Circle, colour: Colour, scale: float, width: int = 1
) -> None:
    x, y = (round(((at + 0.5) * scale - 0.5) * 2**_SHIFT) for at in (circle.x, circle.y))
    radius = round(circle.radius * scale * 2**_SHIFT)
    cv2.circle(picture, (x, y), radius, colour, width, cv2.LINE_AA, _SHIFT)


def _draw_glasses(picture: Pixels, image: Image, found: Segmentation | None, scale: float) -> None:
    evidence = find_evidence(image.grey, found)
    for box in evidence.reflections:
        left, top, right, bottom = (round(side * scale) for side in box)
        cv2.rectangle(picture, (left, top), (right, bottom), _GLASSES, 2)
    edges = [np.rint(edge * scale).astype(np.int32) for edge in evidence.edges]
    cv2.polylines(picture, edges, True, _GLASSES, 2, cv2.LINE_AA)


def _caption(result: Assessment, legend: dict[str, Colour], width: int) -> Pixels:
    score = "" if result.score is None else f"   score {result.score}"
    texts = [(f"{result.decision}{score}", _ACCEPT if result.accepted else _REJECT)]
    texts += [(describe(reason), _TEXT) for reason in result.reasons]
    texts += [
        (f"warning: {describe(w)}", _FAINT) for w in result.warnings if w.cause != "not_applicable"
    ]
    columns = max(20, int((width - 16) / _LETTER_WIDTH))
    lines = [(line, colour) for text, colour in texts for line in textwrap.wrap(text, columns)]
    panel = np.full((_LINE_HEIGHT * (len(lines) + 1) + 10, width, 3), 24, np.uint8)
    for row, (line, colour) in enumerate(lines, 1):
        _write(panel, line, 8, row * _LINE_HEIGHT, colour)
    left = 8
    for name, colour in legend.items():
        bottom = len(panel) - 9
        cv2.rectangle(panel, (left, bottom - 10), (left + 10, bottom), colour, -1)
        _write(panel, name, left + 15, bottom, _FAINT)
        left += 30 + round(len(name) * _LETTER_WIDTH)
    return panel


def _write(panel: Pixels, text: str, x: int, y: int, colour: Colour) -> None:
    cv2.putText(panel, text, (x, y), _FONT, _FONT_SCALE, colour, 1, cv2.LINE_AA)
