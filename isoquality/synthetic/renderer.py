"""Draw an `Eye`: the face, then glasses, then the camera."""

from dataclasses import dataclass

import numpy as np

from isoquality.imaging.geometry import Floats, Pixels
from isoquality.imaging.outline import Outline
from isoquality.segmentation.result import Label, Segmentation
from isoquality.synthetic.anatomy import Face, outlines
from isoquality.synthetic.eye import Eye
from isoquality.synthetic.fields import smooth_noise
from isoquality.synthetic.glasses import draw_glasses
from isoquality.synthetic.lifelike import draw_lifelike
from isoquality.synthetic.optics import defocus, smear
from isoquality.synthetic.plain import draw_plain


@dataclass(frozen=True, eq=False)
class Rendered:
    """An image with its ground truth. The three maps give per-pixel coverage before any blur."""

    pixels: Pixels
    segmentation: Segmentation
    limbus: Outline
    pupil: Outline
    opening: Floats  # between the lids and clear of a frame
    lashes: Floats
    glare: Floats


def render(eye: Eye) -> Rendered:
    """Draw a synthetic eye, with its exact segmentation.

    Parameters
    ----------
    eye : Eye
        What to draw. The same parameters always give the same picture.

    Returns
    -------
    Rendered
        The 8-bit grey `pixels`, the true `segmentation`, the `limbus` and `pupil` outlines, and
        the coverage of each pixel by the eye's `opening`, `lashes` and `glare`.

    Examples
    --------
    >>> from isoquality.synthetic import Eye, render
    >>> drawn = render(Eye(upper_lid=0.4))
    >>> drawn.pixels.shape
    (480, 640)
    >>> round(drawn.segmentation.iris.radius)
    105
    """
    rng = np.random.default_rng([eye.seed, eye.identity])
    face, (limbus, pupil) = Face.of(eye), outlines(eye)
    radius, opening = eye.iris.radius, face.opening

    draw = draw_lifelike if eye.lifelike else draw_plain
    scene, labels, lashes, glare = draw(eye, face, limbus, pupil, rng)
    scene *= 1 + 0.06 * eye.shading * smooth_noise(rng, scene.shape, 3 * radius)
    if eye.glasses:
        scene, lens_glare, frame = draw_glasses(np.clip(scene / 255, 0, 1), eye.iris, rng)
        scene, glare, opening = scene * 255, np.maximum(glare, lens_glare), opening * (1 - frame)

    scene = smear(defocus(scene, eye.defocus), eye.motion, eye.motion_angle)
    scene += eye.noise * rng.standard_normal(scene.shape, np.float32)
    pixels = np.clip(np.rint(scene), 0, 255).astype(np.uint8)

    in_iris = labels == Label.IRIS
    for cover, label in ((lashes, Label.LASH), (glare, Label.REFLECTION)):
        labels[cover > 0.5] = np.where(in_iris[cover > 0.5], label, Label.OTHER)
    labels[opening < 0.5] = Label.OTHER
    truth = Segmentation(limbus.circle, pupil.circle, labels, pupil.radii)
    return Rendered(pixels, truth, limbus, pupil, opening, lashes, glare)
