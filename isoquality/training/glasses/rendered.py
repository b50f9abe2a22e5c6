"""Drawn pictures without glasses, of kinds that collections of eyes lack."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from isoquality.geometry import Box, Circle, Pixels
from isoquality.glasses.view import HEIGHT, WIDTH
from isoquality.segmentation.result import Label
from isoquality.synthetic import random_eye, render
from isoquality.training.glasses.examples import Example

_MASKED_LID, _MASKED_SCLERA = 128, 200  # the greys of a masked image in an iris record


def rendered_examples(count: int, rng: Generator) -> list[Example]:
    return [Example(_picture(rng), glasses=False, sensor="<rendered>") for _ in range(count)]


def _picture(rng: Generator) -> Pixels:
    kind = rng.random()
    if kind < 0.06:
        return no_eye(rng)
    eye = replace(random_eye(rng, WIDTH, HEIGHT), glasses=False)
    if kind < 0.12:
        return render(replace(eye, upper_lid=-eye.lower_lid)).pixels
    if kind < 0.24:
        far = Circle(eye.iris.x, eye.iris.y, rng.uniform(20, 38))
        return render(replace(eye, iris=far)).pixels
    if kind < 0.32:
        close = render(replace(eye, iris=Circle(WIDTH / 2, HEIGHT / 2, rng.uniform(70, 100))))
        labels = close.segmentation.labels(Box.of(close.pixels))
        masked = np.where(labels == Label.SCLERA, _MASKED_SCLERA, close.pixels)
        return np.where(close.opening < 0.5, _MASKED_LID, masked).astype(np.uint8)
    return render(eye).pixels


def no_eye(rng: Generator) -> Pixels:
    """From a blank frame, through soft blotches, to pure noise."""
    cells = int(rng.choice([1, 2, 4, 12, 60, HEIGHT]))
    field = rng.normal(rng.uniform(0, 255), rng.uniform(0, 70), (cells, cells))
    large = cv2.resize(field, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
    return large.clip(0, 255).astype(np.uint8)


def scene(rng: Generator) -> Pixels:
    """What a camera sees when nobody is there: overlapping things, with edges and highlights."""
    picture = no_eye(rng)
    for _ in range(rng.integers(1, 6)):
        behind, tilt = picture.copy(), rng.choice([0, rng.uniform(0, 180)])
        for _ in range(int(np.exp(rng.uniform(1, 5)))):
            size = np.exp(rng.uniform(1, 5.3)) * np.exp(rng.normal(0, 0.8, 2))
            centre = rng.uniform(0, (WIDTH, HEIGHT)).tolist()
            shape, shade = (centre, size.tolist(), rng.normal(tilt, 8)), (rng.uniform(0, 270),)
            if rng.random() < 0.5:
                cv2.ellipse(picture, shape, shade, -1, cv2.LINE_AA)
            else:
                corners = cv2.boxPoints(shape).astype(np.int32)
                cv2.fillConvexPoly(picture, corners, shade, cv2.LINE_AA)
        layers = 0.7 * picture + 0.15 * behind + 0.15 * no_eye(rng)
        blurred = cv2.GaussianBlur(layers.astype(np.float32), (0, 0), np.exp(rng.uniform(-1, 0.9)))
        picture = blurred.astype(np.uint8)
    return picture
