"""Changes to an image and its segmentation that test the glasses detectors.

They share no code with the augmentation of training, except for the drawn glasses.
"""

import cv2
import numpy as np

from isoquality.imaging.geometry import Box
from isoquality.segmentation import Label
from isoquality.synthetic.glasses import draw_glasses


def tight_crop(grey, found, rng):
    """The margins of a cropped iris record: 0.6 radii at the sides, 0.2 above and below."""
    return _cut(grey, found.iris, 1.6, 1.2)


def close_up(grey, found, rng):
    """Five iris radii across, at 320×240."""
    return cv2.resize(_cut(grey, found.iris, 2.5, 1.875), (320, 240), interpolation=cv2.INTER_AREA)


def _cut(grey, iris, across, down):
    x, y, wide, tall = iris.x, iris.y, across * iris.radius, down * iris.radius
    box = Box(*map(round, (x - wide, y - tall, x + wide, y + tall))).within(Box.of(grey))
    return np.ascontiguousarray(grey[box.slices])


def overexposed(grey, found, rng):
    """A linear gain that saturates a third of the picture."""
    return cv2.convertScaleAbs(grey, alpha=255 / np.percentile(grey, 67))


def burnt_out(grey, found, rng):
    """A lamp at one side, and a gain that saturates half of the picture."""
    lit = grey * np.linspace(0.7, 1.3, grey.shape[1])[:: rng.choice([-1, 1])]
    return cv2.convertScaleAbs(lit, alpha=255 / np.median(lit))


def padded(grey, found, rng):
    """Bars of one grey at one to four sides, of any width; half have a black line inside."""
    widths = rng.integers(1, len(grey) // 3, 4) * (rng.permutation(4) <= rng.integers(4))
    lines = (widths > 0) * rng.integers(1, 5) * rng.integers(2)
    lined = cv2.copyMakeBorder(grey, *lines, cv2.BORDER_CONSTANT, value=0)
    return cv2.copyMakeBorder(lined, *widths, cv2.BORDER_CONSTANT, value=int(rng.integers(256)))


def padded_jpeg(grey, found, rng):
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(30, 90))]
    encoded = cv2.imencode(".jpg", padded(grey, found, rng), quality)[1]
    return cv2.imdecode(encoded, cv2.IMREAD_GRAYSCALE)


def recentred(grey, found, rng):
    """As by a camera that moves the iris to the centre: grey bars replace part of the picture."""
    shift = np.column_stack([np.eye(2), rng.uniform(-0.12, 0.12, 2) * grey.shape[::-1]])
    lined = cv2.rectangle(grey.copy(), (0, 0), np.subtract(grey.shape[::-1], 1).tolist(), 0, 3)
    return cv2.warpAffine(lined, shift, grey.shape[::-1], borderValue=int(rng.integers(60, 200)))


def round_aperture(grey, found, rng):
    """Black outside an ellipse."""
    height, width = grey.shape
    outline = (width / 2, height / 2), (1.1 * width, 1.2 * height), 0
    return grey & cv2.ellipse(np.zeros_like(grey), outline, 255, -1)


def dim_and_noisy(grey, found, rng):
    return (grey * (45 / grey.mean()) + rng.normal(0, 3, grey.shape)).clip(0, 255).astype(np.uint8)


def defocused(grey, found, rng):
    return cv2.GaussianBlur(grey, (0, 0), found.iris.radius / 30)


def made_up(grey, found, rng):
    """Black eyeliner along both lids, and sixty thick lashes."""
    radius = found.iris.radius
    paint = _around_eye(grey, found, 0.15)
    roots = np.argwhere(paint)[:, ::-1]
    for root in roots[rng.integers(len(roots), size=60)]:
        outwards = (root - (found.iris.x, found.iris.y)) * (0.3, 1)
        tip = root + radius * (0.45 * outwards / np.hypot(*outwards) + rng.normal(0, 0.1, 2))
        cv2.line(paint, root.tolist(), tip.astype(int).tolist(), 255, max(1, round(radius / 35)))
    return (grey * (1 - 0.85 / 255 * cv2.GaussianBlur(paint, (0, 0), radius / 60))).astype(np.uint8)


def white_eyeliner(grey, found, rng):
    """A bright line around the eye."""
    line = cv2.GaussianBlur(_around_eye(grey, found, 0.08), (0, 0), found.iris.radius / 40)
    return cv2.addWeighted(grey, 1, line, 0.25, 0)


def _around_eye(grey, found, width):
    opening = (found.labels(Box.of(grey)) != Label.OTHER).view(np.uint8)
    hull = cv2.convexHull(cv2.findNonZero(opening))
    paint = np.zeros(grey.shape, np.uint8)
    cv2.polylines(paint, [hull], True, 255, round(2 * width * found.iris.radius))
    return cv2.fillConvexPoly(paint, hull, 0)


def heavy_brow(grey, found, rng):
    """A thick, streaked arc two iris radii above the eye."""
    x, y, radius = found.iris.x, found.iris.y, found.iris.radius
    centre, axes = (round(x), round(y + radius)), (round(5 * radius), round(3.1 * radius))
    brow = cv2.ellipse(np.zeros_like(grey), centre, axes, 0, 225, 315, 255, round(0.8 * radius))
    hairs = cv2.resize(rng.random((len(grey) // 3, grey.shape[1] // 14)), grey.shape[::-1])
    paint = cv2.GaussianBlur(brow, (0, 0), radius / 10) / 255 * (0.4 + 0.55 * hairs)
    return (grey * (1 - paint)).astype(np.uint8)


def corneal_glare(grey, found, rng):
    """A saturated spot of 0.1 to 0.7 iris radii, with its centre on or beside the iris."""
    iris, spot = found.iris, np.zeros(grey.shape, np.uint8)
    centre = (iris.x, iris.y) + rng.uniform(-0.9, 0.9, 2) * iris.radius
    radius = rng.uniform(0.1, 0.7) * iris.radius
    cv2.circle(spot, centre.astype(int).tolist(), round(radius), 255, -1)
    return cv2.add(grey, cv2.GaussianBlur(spot, (0, 0), radius / 5))


def drawn_glasses(grey, found, rng):
    """The first random pair whose frame or glare touches the picture at all."""
    while True:
        image, glare, frame = draw_glasses(grey / np.float32(255), found.iris, rng)
        if max(glare.max(), frame.max()) > 0.5:
            return (image * 255).round().astype(np.uint8)


def drawn_glasses_overexposed(grey, found, rng):
    return overexposed(drawn_glasses(grey, found, rng), found, rng)


def iris_behind_glare(grey, found, rng):
    """A saturated patch over the whole iris."""
    iris, spot = found.iris, np.zeros(grey.shape, np.uint8)
    cv2.circle(spot, (round(iris.x), round(iris.y)), round(1.1 * iris.radius), 255, -1)
    return cv2.add(grey, cv2.GaussianBlur(spot, (0, 0), iris.radius / 10))
