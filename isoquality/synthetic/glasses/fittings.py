"""What is fixed to a lens: the bridge, a nose pad on its arm, the hinge and the temple."""

import cv2
import numpy as np

from isoquality.imaging.geometry import Box, Floats
from isoquality.imaging.view import Points
from isoquality.synthetic.fields import blend, smooth_noise
from isoquality.synthetic.glasses.lens import Lens
from isoquality.synthetic.glasses.rims import Rim
from isoquality.synthetic.optics import defocus

_ALONG = np.linspace(0, 1, 7)


def draw_fittings(
    image: Floats, frame: Floats, lens: Lens, rim: Rim, rng: np.random.Generator
) -> None:
    """Paint them into `image`, and add them to `frame`, in place."""

    def part(path: Points, width: float, *, clear: bool = False) -> None:
        pixels = lens.to_pixels(path)
        _draw_part(image, frame, pixels, width * lens.iris.radius, rim, rng, clear=clear)

    bar = max(rim.width, rng.uniform(0.12, 0.25))
    plastic = rim.kind == "thick"
    # Without a rim, the bars are screwed through the lens.
    inset = rng.uniform(0.4, 0.9) if rim.kind == "rimless" else 0
    for side, length, arch in ((1, rng.uniform(2.2, 3.2), 0.35), (-1, rng.uniform(1, 3), 0.1)):
        height = rng.uniform(-0.65, -0.2)
        root = side * (lens.edge(height) - inset) + 1j * height * lens.half_height
        path = root + side * (length + inset) * _ALONG - 1j * arch * np.sin(np.pi * _ALONG)
        part(path, bar * rng.uniform(1, 1.5), clear=plastic and rim.clear)
        if inset or side < 0:
            part(path[:1] + np.array([0, 0.3 * side]), bar + rng.uniform(0.05, 0.25))
    pad = lens.edge(0.2) + rng.uniform(-0.7, 0.3) + 1j * rng.uniform(-0.1, 0.35) * lens.half_height
    slant = rng.uniform(0.3, 0.7) * (rng.uniform(-0.5, 0) + 1j)
    part(pad + slant * np.array([-1, 1]), rng.uniform(0.35, 0.7), clear=rim.clear or not plastic)
    if not plastic:
        part(pad + 0.25 * slant * np.array([-1, 1]), rng.uniform(0.2, 0.4))
        arm = (lens.edge(0.2) + 0.1 - pad.real - 0.7j) * _ALONG + 0.3 * np.sin(np.pi * _ALONG)
        part(pad + arm, rng.uniform(0.07, 0.14))


def _draw_part(
    image: Floats,
    frame: Floats,
    path: Points,
    width: float,
    rim: Rim,
    rng: np.random.Generator,
    *,
    clear: bool,
) -> None:
    """A rounded bar along `path`; both are in pixels."""
    points = np.column_stack([path.real, path.imag])
    corners = [*(points.min(axis=0) - width - 2), *(points.max(axis=0) + width + 2)]
    box = Box(*map(round, corners)).within(Box.of(image))
    if min(box.shape) <= 0:
        return
    line = np.rint(points - (box.left, box.top)).astype(np.int32)
    mask = np.zeros(box.shape, np.uint8)
    cv2.polylines(mask, [line], False, (255,), max(1, round(width)), cv2.LINE_AA)
    cover = defocus(mask * np.float32(1 / 255), 0.5 + 0.05 * width)
    behind, dents = image[box.slices], smooth_noise(rng, box.shape, 0.5 * width + 1)
    if clear:
        edges = 4 * cover * (1 - cover)
        paint = behind * (rng.uniform(0.75, 1.2) + 0.1 * dents - rng.uniform(0.2, 0.7) * edges)
    else:
        paint = rim.shade * (1 + 0.2 * dents)
    shine = rim.gloss * (dents - rng.uniform(0.5, 1.5) - clear).clip(0)
    image[box.slices] = blend(behind, paint + shine, cover)
    frame[box.slices] = np.maximum(frame[box.slices], cover.clip(0, 1))
