"""Put a lens on an eye."""

import cv2
import numpy as np

from isoquality.imaging.geometry import Box, Circle, Floats, Pixels, Reals
from isoquality.segmentation.result import Label, Segmentation
from isoquality.synthetic.fields import blend, bump, step
from isoquality.synthetic.lenses.lens import CLEAR_STYLES, Lens
from isoquality.synthetic.lenses.printing import lens_print
from isoquality.synthetic.lenses.screens import PLATE_RADIUS
from isoquality.synthetic.optics import defocus

_WHITEST = 250  # grey level of the brightest ink
_LIGHT_CELLS = 40  # the lighting is estimated on a grid of this many cells a side


def wear(scene: Reals, lens: Lens, iris: Circle, light: Reals | float, blur: float = 0.0) -> Floats:
    """A bare eyeball with the lens on it. `light` is the grey level that the iris has there."""
    centre = Circle(
        iris.x + lens.offset[0] * iris.radius,
        iris.y + lens.offset[1] * iris.radius,
        lens.size * iris.radius,
    )
    if lens.style in CLEAR_STYLES:
        return np.asarray(
            scene * defocus(_clear_edge(lens, centre, Box.of(scene)), blur), np.float32
        )
    printed, zoom = lens_print(lens.style, lens.seed), centre.radius / PLATE_RADIUS
    if zoom < 0.8:  # against aliasing
        printed = defocus(printed, 0.4 / zoom)
    middle = (len(printed) - 1) / 2
    matrix = np.asarray(cv2.getRotationMatrix2D((middle, middle), -lens.turn, zoom), float)
    matrix[:, 2] += (centre.x - middle, centre.y - middle)
    cover, ink = (
        defocus(np.asarray(cv2.warpAffine(plane, matrix, scene.shape[::-1]), np.float32), blur)
        for plane in cv2.split(printed)
    )
    return np.asarray(scene * (1 - cover) + np.minimum(light * ink, _WHITEST * cover), np.float32)


def _clear_edge(lens: Lens, centre: Circle, box: Box) -> Floats:
    """The gain from a clear lens. A soft one ends on the sclera, and a rigid one on the iris."""
    rng = np.random.default_rng([lens.seed, 0xC1EA])
    distance = np.sqrt(centre.squared_distances(box)) / centre.radius
    rigid = lens.style == "rigid"
    beyond = distance - (rng.uniform(0.68, 0.86) if rigid else rng.uniform(1.05, 1.22))
    width, strength = rng.uniform(0.008, 0.025), rng.uniform(0.04, 0.35 if rigid else 0.2)
    gain = 1 - strength * (bump(beyond, width) - rng.random() * bump(beyond + 2 * width, width))
    optic_zone = rng.uniform(-0.06, 0.06) * step(distance - rng.uniform(0.55, 0.8), 0.02)
    return np.asarray(gain + optic_zone, np.float32)


def iris_light(grey: Reals, usable: Reals) -> Floats:
    """The iris's grey level under the lids' shadows, continued over the pupil and the sclera."""
    cells = (_LIGHT_CELLS, _LIGHT_CELLS)
    total, weight = (
        np.asarray(cv2.resize(plane, cells, interpolation=cv2.INTER_AREA), np.float32)
        for plane in (grey * usable, usable)
    )
    level = float(total.sum()) / max(float(weight.sum()), 1e-6)
    local = (defocus(total, 2.5) + 0.02 * level) / (defocus(weight, 2.5) + 0.02)
    return np.asarray(cv2.resize(local, grey.shape[::-1]), np.float32)


def draw_lens(grey: Pixels, segmentation: Segmentation, lens: Lens, blur: float = 0.8) -> Pixels:
    """Draw a contact lens over a photograph of an eye, behind its lids, lashes and glints.

    Parameters
    ----------
    grey : (H, W) ndarray of uint8
        A near-infrared image.
    segmentation : Segmentation
        Its circles and mask.
    lens : Lens
        What to draw.
    blur : float, optional
        The σ of the camera's blur, in pixels.

    Returns
    -------
    (H, W) ndarray of uint8
        A copy of the image, with the lens.

    Examples
    --------
    >>> from isoquality.synthetic import Eye, render
    >>> from isoquality.synthetic.lenses import Lens, draw_lens
    >>> eye = render(Eye())
    >>> draw_lens(eye.pixels, eye.segmentation, Lens("spokes")).shape
    (480, 640)
    """
    iris, drawn = segmentation.iris, grey.copy()
    box = iris.box(1.5).within(Box.of(grey))
    if not min(box.shape):
        return drawn
    labels, bare = segmentation.labels(box), grey[box.slices].astype(np.float32)
    light = iris_light(bare, (labels == Label.IRIS).astype(np.float32))
    exposed = np.isin(labels, (Label.IRIS, Label.PUPIL, Label.SCLERA)).astype(np.float32)
    worn = wear(bare, lens, Circle(iris.x - box.left, iris.y - box.top, iris.radius), light, blur)
    drawn[box.slices] = np.clip(np.rint(blend(bare, worn, defocus(exposed, 1 + blur))), 0, 255)
    return drawn
