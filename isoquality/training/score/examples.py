"""Training data for the score: each sample's measurements, and its distances to others."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from isoquality.assessment.assessor import Assessor
from isoquality.imaging.geometry import Floats
from isoquality.imaging.image import Image
from isoquality.metrics import Measurements, measure
from isoquality.recognition import Gallery, Template
from isoquality.recognition.comparison import sample_of
from isoquality.recognition.identity import template_of
from isoquality.recognition.manifest import Entry
from isoquality.training.score.degradations import DEGRADATIONS, degrade

_COPY_EVERY = 3  # images
_MAX_IMAGES = 40  # of one eye; more would only add pairs that are much alike
_STRANGERS = 150  # the most samples among which the nearest stranger is sought


class Pairs(NamedTuple):
    """Each row of `samples` holds two indices. A failed comparison has distance 1."""

    samples: NDArray[np.intp]
    distances: Floats


class Example(NamedTuple):
    measurements: Measurements
    template: Template | None
    origin: bytes  # the same for identical images, and for a copy and its original
    degradation: str  # empty for an original


class Examples(NamedTuple):
    """One camera's samples, their mated pairs, and each one's nearest stranger."""

    measurements: list[Measurements]
    degraded: NDArray[np.bool_]
    mates: Pairs
    strangers: Pairs

    @property
    def of_originals(self) -> NDArray[np.bool_]:
        """Which mated pairs hold no degraded copy."""
        return np.asarray(~self.degraded[self.mates.samples].any(axis=1))


def eyes_of(entries: Iterable[Entry]) -> list[list[Entry]]:
    """The entries of each eye that has more than one."""
    eyes = defaultdict(list)
    for entry in entries:
        eyes[entry.subject, entry.eye].append(entry)
    return [images[:_MAX_IMAGES] for images in eyes.values() if len(images) > 1]


@dataclass(frozen=True)
class EyeExaminer:
    """Measures and encodes one eye's images, and degraded copies of a third of them."""

    assessor: Assessor
    seed: int

    def __call__(self, numbered: tuple[int, list[Entry]]) -> list[Example]:
        samples = (sample_of(entry, self.assessor) for entry in numbered[1])
        images = ((sample.decode(), origin) for sample, origin in samples if sample.decode)
        return examine(images, self.assessor, np.random.default_rng([self.seed, numbered[0]]))


def examine(
    images: Iterable[tuple[Image, bytes]], assessor: Assessor, rng: np.random.Generator
) -> list[Example]:
    """An example for each image that shows an iris, given with its origin, and for some copies."""
    found: list[Example] = []
    for original, origin in images:
        image, kind = original, ""
        while (segmentation := assessor.segment(image)) is not None:
            measured = measure(image.grey, segmentation, masked=image.masked)
            found.append(Example(measured, template_of(image, segmentation), origin, kind))
            if kind or rng.integers(_COPY_EVERY):
                break
            kind = str(rng.choice(list(DEGRADATIONS)))
            copy = degrade(image.grey, segmentation.iris, kind, rng.random(), rng)
            image = Image(copy, declared_masked=image.masked)
    return found


def compared(eyes: Sequence[list[Example]]) -> Examples:
    """Compare the samples of one camera, given eye by eye."""
    samples = [sample for eye in eyes for sample in eye]
    eye_of = np.repeat(np.arange(len(eyes)), [len(eye) for eye in eyes])
    kinds = np.array([sample.degradation for sample in samples], str)
    origins = np.unique([sample.origin for sample in samples], return_inverse=True)[1]
    degraded = kinds != ""

    mates = []
    for eye in range(len(eyes)):
        group = np.flatnonzero(eye_of == eye)
        distances = distances_among([samples[index].template for index in group])
        for row, column in combinations(range(len(group)), 2):
            first, second = int(group[row]), int(group[column])
            if origins[first] != origins[second] and not (degraded[first] and degraded[second]):
                mates.append((first, second, distances[row, column]))

    # A shared defect is what makes strangers match, so each group has one kind of degradation.
    strangers = []
    for kind in np.unique(kinds):
        alike = np.flatnonzero(kinds == kind)
        count = -(-len(alike) // _STRANGERS)
        for group in (alike[start::count] for start in range(count)):
            distances = distances_among([samples[index].template for index in group])
            for same in (eye_of[group], origins[group]):
                distances[same[:, None] == same] = np.inf
            nearest = zip(group, group[distances.argmin(1)], distances.min(1), strict=True)
            strangers += [pair for pair in nearest if np.isfinite(pair[2])]
    return Examples([s.measurements for s in samples], degraded, _pairs(mates), _pairs(strangers))


def distances_among(templates: Sequence[Template | None]) -> Floats:
    """Of every pair; 1 where the comparison fails."""
    usable = {row: one for row, one in enumerate(templates) if one}
    distances = np.ones((len(templates), len(templates)), np.float32)
    if usable:
        gallery = Gallery({str(row): template for row, template in usable.items()})
        for row, template in usable.items():
            distances[row, list(usable)] = np.nan_to_num(gallery.distances(template), nan=1)
    return distances


def _pairs(rows: ArrayLike) -> Pairs:
    table = np.array(rows, np.float64).reshape(-1, 3)
    return Pairs(table[:, :2].astype(np.intp), table[:, 2].astype(np.float32))
