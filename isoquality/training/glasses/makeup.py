"""Draw make-up, brows and shine on an eye. All resemble parts of a pair of glasses."""

import cv2
import numpy as np
from numpy.random import Generator

from isoquality.imaging.geometry import Circle, Pixels
from isoquality.imaging.view import Points, View
from isoquality.segmentation.result import Label, Segmentation
from isoquality.training.glasses.paint import (
    ALONG,
    POINTS,
    band,
    darkened,
    softened,
    strokes,
    taper,
)

_MAX_HALF_WIDTH = 2.3  # of an eye, in iris radii


def lids_of(found: Segmentation, view: View) -> Points | None:
    """The margins of the upper and the lower lid in `view`, as parabolas from corner to corner."""
    seen = cv2.findNonZero((found.mask != Label.OTHER).view(np.uint8))
    if seen is None:
        return None
    opening = cv2.fillConvexPoly(np.zeros_like(found.mask), cv2.convexHull(seen), (1,))
    iris, (left, top) = found.iris, found.origin
    columns = np.flatnonzero(opening.any(axis=0))
    if len(columns) < 2.2 * iris.radius:  # no sclera in view
        return None
    inner = columns[len(columns) // 20 : -len(columns) // 20]
    upper = opening[:, inner].argmax(axis=0)
    lower = len(opening) - 1 - opening[::-1, inner].argmax(axis=0)
    curves = [np.polyfit(inner + left, rows + top, 2) for rows in (upper, lower)]
    x = iris.x + iris.radius * np.linspace(-_MAX_HALF_WIDTH, _MAX_HALF_WIDTH, 64)
    x = x[np.polyval(curves[1] - curves[0], x) > 0]
    if len(x) < POINTS:
        return None
    x = np.linspace(x[0], x[-1], POINTS)
    return view.points_to_view(np.array([x + 1j * np.polyval(curve, x) for curve in curves]))


def with_makeup(pixels: Pixels, iris: Circle, lids: Points, rng: Generator) -> Pixels:
    """Any mixture of eyeliner, shadow, a deep crease and mascara."""
    paint, radius = np.zeros_like(pixels), iris.radius
    upper, lower = lids
    if rng.random() < 0.3:
        band(paint, upper, -radius * rng.uniform(0.4, 1) * taper(rng), rng.uniform(40, 150))
        paint = softened(paint, radius * rng.uniform(0.05, 0.15))
    if rng.random() < 0.3:
        crease = upper - 1j * radius * rng.uniform(0.25, 0.8) * taper(rng)
        band(paint, crease, -radius * rng.uniform(0.03, 0.12) * taper(rng), rng.uniform(60, 190))
    for lid, outwards, share in ((upper, -1, 0.75), (lower, 1, 0.55)):
        # The lower lid's wet margin often lies between the eye and its liner.
        roots = lid + 1j * radius * rng.uniform(-0.03, 0.04 if outwards < 0 else 0.2) * taper(rng)
        if rng.random() < share:
            width = outwards * radius * rng.uniform(0.05, 0.35) * taper(rng)
            band(paint, roots, width, rng.uniform(140, 255))
        if rng.random() < share:
            _draw_lashes(paint, roots, outwards * radius, rng)
    if rng.random() < 0.2:
        corner, side = (upper[0], -1) if rng.random() < 0.5 else (upper[-1], 1)
        wing = corner + radius * ALONG * (side * rng.uniform(0.4, 1.1) - 0.6j * ALONG)
        band(paint, wing, -radius * rng.uniform(0.1, 0.3) * (1 - ALONG), 240)
    return darkened(pixels, softened(paint, rng.uniform(0.5, 1.6)), rng.uniform(0.6, 0.97))


def with_pale_liner(pixels: Pixels, iris: Circle, lids: Points, rng: Generator) -> Pixels:
    """A bright line along the lids: white eyeliner, or a margin that catches the light."""
    paint, radius = np.zeros_like(pixels), iris.radius
    for lid, outwards in zip(lids, (-1, 1), strict=True):
        if rng.random() < 0.75:
            edge = lid + 1j * outwards * radius * rng.uniform(-0.03, 0.12) * taper(rng)
            band(paint, edge, outwards * radius * rng.uniform(0.04, 0.18) * taper(rng) ** 0.4, 255)
    line = softened(paint, rng.uniform(0.6, 2))
    return np.asarray(cv2.addWeighted(pixels, 1, line, rng.uniform(0.08, 0.45), 0))


def with_brow(pixels: Pixels, iris: Circle, rng: Generator) -> Pixels:
    """A heavy brow: bushy, pencilled with a hard outline, or both."""
    paint, radius = np.zeros_like(pixels), iris.radius
    x = (2 * ALONG - 1) * rng.uniform(2.4, 5) * rng.choice([-1, 1])
    y = rng.uniform(0.01, 0.12) * x**2 + rng.normal(0, 0.12) * x - rng.uniform(1.3, 2.3)
    base = complex(iris.x, iris.y) + radius * (x + rng.normal(0, 0.5) + 1j * y)
    width = -radius * rng.uniform(0.45, 1.3) * taper(rng)
    pencilled = rng.random() < 0.5
    band(paint, base, width, rng.uniform(150, 250) if pencilled else rng.uniform(-60, 170))
    paint = softened(paint, radius * rng.uniform(0.03, 0.14))
    if rng.random() < 0.5:  # tufts
        cells = int(len(paint) / rng.uniform(1.5, 5)), int(paint.shape[1] / rng.uniform(4, 20))
        tufts = cv2.resize(rng.integers(256, size=cells, dtype=np.uint8), paint.shape[::-1])
        paint = darkened(paint, np.asarray(tufts), rng.uniform(0.2, 0.8))
    count = int(rng.integers(1, 100) if pencilled else rng.integers(30, 400))
    at = rng.random(count)
    roots = np.interp(at, ALONG, base) + 1j * np.interp(at, ALONG, width) * rng.random(count)
    angles = rng.normal(rng.uniform(-0.9, 0.5), rng.uniform(0.1, 0.35), count)
    reach = (
        radius * rng.uniform(0.2, rng.uniform(0.5, 1.1), count) * (np.cos(angles) * np.sign(x[-1]))
    )
    strokes(
        paint,
        roots,
        reach + 0.45j * radius * np.sin(angles),
        rng.uniform(-0.2, 0.2),
        1 + (count < 90 and radius > 50),
        rng.uniform(170, 255),
    )
    return darkened(pixels, softened(paint, rng.uniform(0.5, 1.3)), rng.uniform(0.55, 0.95))


def with_shine(pixels: Pixels, iris: Circle, lids: Points, rng: Generator) -> Pixels:
    """Broken highlights on the lower lid's wet margin, or glitter on the upper lid."""
    shine, radius = np.zeros_like(pixels), iris.radius
    start = int(rng.integers(POINTS - 6))
    part = slice(start, start + int(rng.integers(4, 12)))
    if rng.random() < 0.65:
        margin = lids[1] + 1j * radius * rng.uniform(0, 0.12)
        band(shine, margin[part], radius * rng.uniform(0.01, 0.1) * taper(rng)[part], 255)
        grain = rng.uniform(-0.5, 1.5, (30, 50))
    else:
        lid = lids[0] - 1j * radius * rng.uniform(0.2, 0.5)
        band(shine, lid[part], -radius * rng.uniform(0.2, 0.6) * taper(rng)[part], 255)
        shine, grain = softened(shine, 0.1 * radius), rng.uniform(-2, 1.2, (120, 160))
    broken = cv2.resize(cv2.convertScaleAbs(grain.clip(0, 1), alpha=255), pixels.shape[::-1])
    light = cv2.multiply(shine, broken, scale=rng.uniform(0.3, 1) / 255)
    return np.asarray(cv2.add(pixels, softened(np.asarray(light), 0.7)))


def _draw_lashes(paint: Pixels, lid: Points, outwards: float, rng: Generator) -> None:
    """Clumped lashes that fan out from the lid; `outwards` is the iris radius, signed."""
    count = int(rng.integers(15, 70))
    at = rng.random(count)
    fan = (at - rng.uniform(0.2, 0.8)) * rng.uniform(1, 2.6) + rng.normal(0, 0.18, count)
    length = rng.uniform(0.3, 1 if outwards < 0 else 0.6) * rng.uniform(0.5, 1, count)
    reach = length * (abs(outwards) * np.sin(fan) + 1j * outwards * np.cos(fan))
    roots, curl = np.interp(at, ALONG, lid), rng.uniform(0, 0.6)
    strokes(paint, roots, reach, curl, 1, 255)
    strokes(paint, roots, 0.7 * reach, 0.7 * curl, int(rng.integers(1, 4)), 255)
