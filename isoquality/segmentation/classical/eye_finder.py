"""The outline of an eye in a face, by a generalised Hough transform (Krupička 2017, 4.3.3)."""

from dataclasses import replace
from functools import cache
from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray

from isoquality.imaging.geometry import Floats, shrink
from isoquality.segmentation.classical.operator import DIRECTIONS, WHOLE_VOTE, coarse_votes
from isoquality.segmentation.classical.search import Level

CHORD_OVER_HEIGHT = (-4.8, 15.8)  # of the upper and the lower arc; equation 4.16
ROTATIONS = np.radians([-15, 0, 15])
CHORDS = (18, 24, 32)  # at half the scale of a level, whose irises are then 7 to 13 wide
POINTS = 14  # along each arc
MARGIN = 20
MIN_OUTLINE = 0.15  # below this there is no eye
OUTLINE_WEIGHT = 0.3  # relative to the limbus; more would favour eyebrows, which fit too


def weight_by_eye_outline(level: Level) -> Level:
    """The operator's values, raised within the outline of an eye and removed far from any."""
    outline = _outline(level)
    values = (level.values + OUTLINE_WEIGHT * outline) * (outline > MIN_OUTLINE)
    return replace(level, values=values)


def _outline(level: Level) -> Floats:
    """For each pixel, the share of an eye's outline that lies around an iris there, 0 to 1."""
    luma = level.patch.luma
    half = shrink(luma, 2)
    votes = np.abs(coarse_votes(half, 0.6, MARGIN))  # a lid may be darker or brighter than the eye
    (height, width), stride = half.shape, votes.shape[2]
    flat, length = votes.astype(np.int16).reshape(len(votes), -1), height * stride - 2 * MARGIN
    most = np.zeros(height * stride, np.int16)
    for template in _templates():
        total = np.zeros(length, np.int16)
        for direction, row, column in template.tolist():
            start = row * stride + column
            total += flat[direction % len(flat), start : start + length]
        np.maximum(most[:length], total, out=most[:length])
    best = most.reshape(height, stride)[:, :width] / np.float32(2 * POINTS * WHOLE_VOTE)
    # The iris may be anywhere along the opening.
    near = cv2.dilate(best, np.ones((5, 11), np.uint8))
    return np.asarray(cv2.resize(near, luma.shape[::-1]), np.float32)


@cache
def _templates() -> list[NDArray[np.int_]]:
    """For each size and rotation, the direction of the normal, row and column of each point."""
    points, normals = [], []
    for ratio in CHORD_OVER_HEIGHT:
        radius = (ratio**2 + 4) / (8 * ratio)  # in chords; negative for the upper arc
        normal = 1j * np.exp(1j * np.arcsin(np.linspace(-0.47, 0.47, POINTS) / radius))
        # The origin is halfway between the tops of the two arcs.
        middle = sum(1 / each for each in CHORD_OVER_HEIGHT) / 2
        points.append(1j * (1 / ratio - radius - middle) + radius * normal)
        normals.append(normal)
    templates = []
    for chord, rotation in product(CHORDS, ROTATIONS):
        placed = np.concatenate(points) * chord * np.exp(1j * rotation) + MARGIN * (1 + 1j)
        turns = (np.angle(np.concatenate(normals)) + rotation) / (2 * np.pi) % 1
        columns = [np.floor(turns * DIRECTIONS), np.rint(placed.imag), np.rint(placed.real)]
        templates.append(np.stack(columns, axis=1).astype(int))
    return templates
