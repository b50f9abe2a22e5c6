"""Draw a pair of glasses over an eye, real or rendered. Lengths are in iris radii."""

import cv2
import numpy as np

from isoquality.imaging.geometry import Circle, Floats
from isoquality.synthetic.glasses.fittings import draw_fittings
from isoquality.synthetic.glasses.glare import draw_dirt, draw_glare
from isoquality.synthetic.glasses.lens import Lens
from isoquality.synthetic.glasses.rims import Rim

_SHADOW_CELL = 4  # pixels


def draw_glasses(
    image: Floats, iris: Circle, rng: np.random.Generator, *, plain: bool = False
) -> tuple[Floats, Floats, Floats]:
    """Return the image behind random glasses, and how much glare and the frame hide each pixel.

    All four arrays are H×W and run from 0 to 1. The eye does not move, so its ground truth holds.
    In a tight crop the glasses may be out of view. A `plain` pair has no glare on its lens.
    """
    lens, rim = Lens.random(iris, rng), Rim.random(rng)
    outside, around = lens.coordinates(image.shape)
    drawn = _through_lens(image, lens, outside, rng)
    frame = rim.draw(drawn, outside, around, iris.radius, rng)
    draw_fittings(drawn, frame, lens, rim, rng)
    if rng.random() < 0.45 and frame.any():
        drawn *= _shadow(frame, iris.radius, rng)
    glare = np.zeros_like(drawn)
    if not plain:
        draw_glare(drawn, glare, iris, rng)
    if rng.random() < 0.3:
        draw_dirt(drawn, glare, outside, iris, rng)
    return np.clip(drawn, 0, 1, out=drawn), glare, frame


def _through_lens(image: Floats, lens: Lens, outside: Floats, rng: np.random.Generator) -> Floats:
    """The lens's tint and veil, and the step in scale at its edge."""
    drawn = image * np.float32(rng.uniform(0.82, 1.0)) + np.float32(rng.uniform(0, 0.05))
    if rng.random() < 0.5 and lens.holds_eye and outside.max() > 0:
        # Most lenses shrink the eye. To keep it in place, the face around the lens grows instead.
        zoom = cv2.getRotationMatrix2D((lens.iris.x, lens.iris.y), 0, rng.uniform(1, 1.15))
        image = np.asarray(cv2.warpAffine(image, zoom, image.shape[::-1], None, 1, 1))
    np.copyto(drawn, image, where=outside > 0)
    return np.ascontiguousarray(drawn, np.float32)


def _shadow(frame: Floats, radius: float, rng: np.random.Generator) -> Floats:
    """The share of the light that passes the frame, from a lamp beside the camera."""
    right, down = rng.normal(0, 0.35 * radius, 2)
    cells = [side // _SHADOW_CELL + 2 for side in frame.shape[::-1]]
    shift = np.array([[1, 0, right], [0, 1, down]]) / _SHADOW_CELL
    cast = cv2.warpAffine(frame, shift, cells, borderMode=cv2.BORDER_REPLICATE)
    cast = cv2.GaussianBlur(cast, (0, 0), max(0.7, radius * rng.uniform(0.04, 0.2) / _SHADOW_CELL))
    light = cv2.resize(1 - rng.uniform(0.05, 0.35) * cast, None, fx=_SHADOW_CELL, fy=_SHADOW_CELL)
    return np.asarray(np.maximum(light[: len(frame), : frame.shape[1]], frame), np.float32)
