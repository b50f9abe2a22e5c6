"""Examples that no camera took: bare eyes, closed eyes and scenes. Glasses are drawn later."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from isoquality._util.progress import Progress, no_progress
from isoquality.glasses.region import HEIGHT, WIDTH
from isoquality.imaging.geometry import Box, Circle, Pixels
from isoquality.imaging.view import View
from isoquality.synthetic import Rendered, random_eye, render
from isoquality.synthetic.fields import log_uniform
from isoquality.training.glasses.examples import RENDERED, Example
from isoquality.training.glasses.makeup import lids_of
from isoquality.training.glasses.scenes import bottles, no_eye, scene

_RADII = 28, 62  # of the iris, from the widest field that is read to a close-up
_MAX_SKIN_LEVEL = 215  # overexposure is added later, and cannot be undone


def rendered_examples(
    count: int, rng: Generator, progress: Progress = no_progress
) -> list[Example]:
    return [_example(rng) for _ in progress(range(count), count, "Rendering eyes")]


def _example(rng: Generator) -> Example:
    kind = rng.random()
    if kind < 0.18:
        pixels = no_eye(rng) if kind < 0.02 else scene(rng) if kind < 0.11 else bottles(rng)
        return Example(pixels, False, RENDERED, eye=False)
    eye = random_eye(rng, WIDTH, HEIGHT)
    gain = min(1, _MAX_SKIN_LEVEL / eye.skin_level)
    eye = replace(
        eye,
        glasses=False,
        iris=Circle(eye.iris.x, eye.iris.y, log_uniform(rng, *_RADII)),
        skin_level=gain * eye.skin_level,
        sclera_level=gain * eye.sclera_level,
        iris_level=gain * eye.iris_level,
        # The variations blur it again, and the view of a larger capture is sharp and clean.
        defocus=eye.defocus / 2,
        noise=eye.noise / 2,
    )
    if kind < 0.28:
        closed = render(replace(eye, upper_lid=-eye.lower_lid))
        return Example(closed.pixels, False, RENDERED, eye=False)
    drawn = render(eye)
    pixels = _with_kohl(drawn, rng) if kind < 0.35 else drawn.pixels
    lids = lids_of(drawn.segmentation, View.of_box(Box.of(pixels), WIDTH, HEIGHT))
    return Example(pixels, False, RENDERED, iris=eye.iris, lids=lids)


def _with_kohl(drawn: Rendered, rng: Generator) -> Pixels:
    """A hard dark band around the eye, which is much like a small frame."""
    outside = cv2.distanceTransform((drawn.opening < 0.5).view(np.uint8), cv2.DIST_L2, 3)
    width = drawn.limbus.circle.radius * rng.uniform(0.08, 0.3)
    band = np.clip((width - outside) / rng.uniform(1, 4), 0, 1) * (1 - drawn.opening)
    return np.asarray(drawn.pixels * (1 - rng.uniform(0.6, 0.95) * band), np.uint8)
