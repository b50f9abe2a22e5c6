"""Candidates for the iris, at every scale, and the best of them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import reduce
from itertools import islice
from math import hypot

import cv2
import numpy as np

from isoquality.imaging.geometry import Box, Circle, Floats, shrink
from isoquality.imaging.view import View
from isoquality.segmentation.classical.operator import (
    Operator,
    arcs_everywhere,
    arcs_of,
    around,
    best_circle,
    coarse_votes,
    edge_votes,
)
from isoquality.segmentation.classical.patch import Patch
from isoquality.segmentation.classical.reflections import without_reflections
from isoquality.segmentation.classical.scene import Scene
from isoquality.segmentation.classical.surroundings import size_prior, surroundings
from isoquality.segmentation.classical.verification import WHOLE_CIRCLE, VerifiedIris, verify

PEAKS = 12  # of each level, that are judged by their surroundings
OCTAVE = np.arange(7.0, 14.0)  # radii searched at each level of a pyramid
MIN_PEAK = 0.15  # the lowest operator value at which a circle is verified
MIN_EVIDENCE = 0.55  # skin and noise stay below this
CLEAR_IN_COLOUR = 1.2  # evidence that only an iris or its pupil reaches, which ends the search
MIN_SIDES_IN_COLOUR = 0.7  # of 3.5; a fainter circle about a pupil is not verified
LIMBUS_SEARCH_RADII = np.arange(16.0, 28.0)  # radii searched for a limbus about a pupil
RATIO_STEPS = (1.3, 2.2, 3.75, 6.3)  # iris over pupil radius; a step spans `LIMBUS_SEARCH_RADII`


@dataclass(frozen=True)
class Level:
    """The operator about each pixel of `patch`: for each radius of `OCTAVE`, and the best."""

    patch: Patch
    by_radius: list[Floats]
    values: Floats


def pyramid(scene: Scene, size: int, operator: Operator) -> list[Level]:
    """The operator over the whole image, at `size` pixels long and at each half of that."""
    frame = Box.of(scene.pixels)
    scale = min(size / max(frame.shape), 2.0)
    if scale * min(frame.shape) < 2 * OCTAVE[0]:
        return []
    patch, _ = without_reflections(scene.patch(frame, scale), 7)
    levels = []
    margin = int(OCTAVE[-1])
    while min(patch.pixels.shape[:2]) >= 2 * OCTAVE[0]:
        votes = coarse_votes(operator.channels(patch), 0.7, margin)
        values = [operator.arcs(arcs_everywhere(votes, margin, radius)) for radius in OCTAVE]
        levels.append(Level(patch, values, reduce(np.maximum, values)))
        patch = _halved(patch)
    return levels


def _halved(patch: Patch) -> Patch:
    half = np.atleast_3d(shrink(patch.pixels, 2))
    first, zoom = patch.view.to_image(Circle(0.5, 0.5, 0)), patch.view.view_pixels / 2
    return Patch(half, View(first.x, first.y, 1, half.shape[1], len(half), view_pixels=zoom))


def candidates(levels: list[Level], count: int) -> list[Circle]:
    """The likeliest circles at any scale, best first."""
    peaks = [peak for level in levels for peak in _peaks(level, PEAKS)]
    peaks.sort(key=lambda peak: -peak[0])
    return list(islice(_distinct(circle for _, circle in peaks), count))


def best_of(scene: Scene, circles: list[Circle], operator: Operator) -> VerifiedIris | None:
    """Try each circle as an iris, and the clearest of them as a pupil too."""
    found = []
    for circle in circles:
        found.append(verify(scene, circle, operator))
        if scene.in_colour and found[-1].evidence > CLEAR_IN_COLOUR:
            break
    if not found:
        return None
    clearest = max(found, key=lambda each: each.limbus_evidence)
    whole_pupils = [each.pupil for each in found if each.pupil_evidence > WHOLE_CIRCLE]
    # In near infrared, a circle with no clear pupil inside is most likely the pupil.
    as_pupil = not scene.in_colour and clearest.pupil_evidence < WHOLE_CIRCLE
    for pupil in _distinct([clearest.iris, *whole_pupils[:1]]):
        inner = clearest if as_pupil and pupil is clearest.iris else None
        found += [
            verify(scene, iris, operator, inner)
            for iris in _limbus_candidates(scene, pupil, operator)
        ]
    best = max(found, key=lambda each: each.evidence)
    return best if best.evidence > MIN_EVIDENCE else None


def _peaks(level: Level, count: int) -> list[tuple[float, Circle]]:
    best = level.values
    is_peak = (best == cv2.dilate(best, np.ones((5, 5), np.uint8))) & (best > MIN_PEAK)
    rows, columns = np.divmod(np.flatnonzero(is_peak), best.shape[1])
    order = np.argsort(-best[rows, columns])[:count]
    circles = []
    for y, x in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
        radius = float(OCTAVE[np.argmax([values[y, x] for values in level.by_radius])])
        circles.append(Circle(x, y, radius))
    values = best[rows[order], columns[order]]
    if level.patch.in_colour and circles:
        pupils = [replace(circle, radius=0.35 * circle.radius) for circle in circles]
        values += surroundings(level.patch, circles, pupils).colour_likeness()
        length = round(max(best.shape) * level.patch.view.scale)
        values += [size_prior(each.radius * level.patch.view.scale, length) for each in circles]
    return list(zip(values.tolist(), map(level.patch.view.to_image, circles), strict=True))


def _limbus_candidates(scene: Scene, pupil: Circle, operator: Operator) -> list[Circle]:
    """The best circle about a pupil in each range of sizes, scored mainly on its sides."""
    found = []
    for ratio in RATIO_STEPS:
        smallest = Circle(pupil.x, pupil.y, ratio * pupil.radius)
        if smallest.radius > 0.6 * max(scene.pixels.shape):
            break
        patch = scene.patch(smallest.box(2.0), LIMBUS_SEARCH_RADII[0] / smallest.radius)
        inner = patch.view.to_view(pupil)
        centres = around(inner.x, inner.y, 2)
        arcs = arcs_of(edge_votes(operator.channels(patch), 1.0), centres, LIMBUS_SEARCH_RADII)
        sides = np.minimum(arcs.left, arcs.right) + arcs.left + arcs.right + arcs.bottom / 2
        value, circle = best_circle(sides, centres, LIMBUS_SEARCH_RADII)
        if value > MIN_SIDES_IN_COLOUR or not scene.in_colour:
            found.append(patch.view.to_image(circle))
    return found


def _distinct(circles: Iterable[Circle]) -> Iterator[Circle]:
    kept: list[Circle] = []
    for circle in circles:
        if all(
            hypot(circle.x - other.x, circle.y - other.y) + abs(circle.radius - other.radius)
            > 0.2 * other.radius
            for other in kept
        ):
            kept.append(circle)
            yield circle
