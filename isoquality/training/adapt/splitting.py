"""Tell which captures show one eye or one person, and hold some of them out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components

from isoquality.imaging.image import Image
from isoquality.recognition import Template
from isoquality.recognition.identity import SAME_EYE, template_of
from isoquality.segmentation import Segmentation
from isoquality.training.adapt.captures import Capture
from isoquality.training.score.examples import distances_among

Numbers = NDArray[np.intp]

_HELD_SHARE = 0.3


class Split(NamedTuple):
    """For each capture: its eye, its person as far as is known, and whether it is held out.

    With a manifest, the eye of a capture that it does not list is −1.
    """

    eye: Numbers
    person: Numbers
    held: NDArray[np.bool_]


def encoded(image: Image, found: Segmentation | None) -> Template | None:
    return template_of(image, found) if found else None


def split(
    captures: Sequence[Capture], templates: Sequence[Template | None], rng: Generator
) -> Split:
    """A manifest says who is who. Other captures belong with those whose iris they match."""
    subject = _numbered([capture.subject for capture in captures])
    listed = np.array([bool(capture.subject) for capture in captures])
    both = listed[:, None] & listed
    linked = both & (subject[:, None] == subject)
    if not listed.all():
        linked |= ~both & (distances_among(templates) <= SAME_EYE)
    person = connected_components(linked, directed=False)[1].astype(np.intp)

    eye, tested = person, np.ones(len(captures), bool)
    if listed.any():
        eye = np.where(listed, 2 * subject + [one.eye == "left" for one in captures], -1)
        tested = listed
    held = np.zeros(len(captures), bool)
    for one in rng.permutation(np.unique(person[tested])):
        if (held | (person == one))[tested].mean() <= _HELD_SHARE:
            held |= person == one
    return Split(eye, person, held)


def _numbered(names: list[str]) -> Numbers:
    return np.unique(names, return_inverse=True)[1]
