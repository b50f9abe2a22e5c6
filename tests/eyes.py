"""Synthetic eyes for tests of the main path, each rendered once."""

import json
import sys
from dataclasses import replace
from functools import cache

import numpy as np

from isoquality.imaging.geometry import Circle
from isoquality.output.assessment.pictures import png
from isoquality.synthetic import Eye, render

COMMAND = [sys.executable, "-m", "isoquality"]
GOOD = Eye()
NARROW = Eye(upper_lid=0.15, lower_lid=0.75)
CLOSED = {"upper_lid": -0.5, "lower_lid": 0.5}
SQUINTING = {"upper_lid": 0.35, "lower_lid": 0.7}  # misses the usable area, but is above the floor
NEARLY_CLOSED = {"upper_lid": 0.05, "lower_lid": 0.55}

rendered = cache(render)


@cache
def encoded(eye=GOOD):
    return png(rendered(eye).pixels)


def save(path, eye=GOOD):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encoded(eye))
    return path


def json_rows(text):
    return [json.loads(line) for line in text.splitlines()]


def eye_of(person, side, seed=0, **changes):
    """One capture of a person's eye. Each eye of each person has its own texture."""
    return Eye(identity=2 * person + (side == "left"), side=side, seed=seed, **changes)


def side_by_side(*eyes):
    """A frame of several eyes, from the picture's left to its right."""
    return np.hstack([rendered(eye).pixels for eye in eyes])


def two_eyes(person=0, seed=0, *, left=None, right=None):
    """A frame as seen from in front of the person. `left` and `right` change that eye."""
    return side_by_side(
        eye_of(person, "right", seed, **right or {}), eye_of(person, "left", seed, **left or {})
    )


def filmed(picture, count, seed=0):
    """Frames of a still scene, each with its own sensor noise."""
    rng = np.random.default_rng(seed)
    noisy = (picture + rng.integers(-1, 2, picture.shape, np.int16) for _ in range(count))
    return [frame.clip(0, 255).astype(np.uint8) for frame in noisy]


def frames_of(person, side, count=3, **changes):
    return filmed(rendered(eye_of(person, side, **changes)).pixels, count)


def write_people(folder, people, captures):
    """Small captures of each person's left eye in `people/`, and their manifest."""
    small = Eye(width=220, height=170, iris=Circle(110, 85, 58))
    rows = ["file,subject,eye"]
    for person, number in np.ndindex(people, captures):
        name, lid = f"people/{person:02}-{number}.png", 0.45 + 0.1 * ((person + 2 * number) % 5)
        save(folder / name, replace(small, identity=person, seed=number, upper_lid=lid))
        rows.append(f"{name},{person},left")
    (folder / "people.csv").write_text("\n".join(rows))
    return folder / "people", folder / "people.csv"
