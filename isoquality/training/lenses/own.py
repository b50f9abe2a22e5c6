"""A user's labelled images as training strips. Live eyes also get drawn lenses."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from numpy.random import Generator

from isoquality.assessment.assessor import Assessor
from isoquality.detectors.lenses import obstacle
from isoquality.imaging.geometry import Box, Circle, Pixels
from isoquality.segmentation import Segmentation
from isoquality.synthetic.lenses import draw_lens
from isoquality.training.lenses.labels import Labelled
from isoquality.training.lenses.rendered import Example, misplaced, strip_of
from isoquality.training.lenses.visibility import visible_prints

_REACH = 1.4  # iris radii of an image that are kept
_MAX_HELD_OUT = 0.25  # of the people with live eyes


@dataclass(frozen=True, eq=False)
class OwnEye:
    label: Labelled
    grey: Pixels
    found: Segmentation

    def strip(self) -> Pixels:
        return strip_of(self.grey, self.found.iris, self.found.roll or 0.0)


def usable_eyes(labels: Iterable[Labelled], assessor: Assessor) -> Iterator[OwnEye]:
    """The eyes on which the detector would not abstain, cut out of their images."""
    for label in labels:
        seen = label.examine(assessor)
        image, found = seen.image, seen.segmentation
        if image and found and not obstacle(image, seen.result.values()):
            box = found.iris.box(_REACH).within(Box.of(image.grey))
            iris, pupil = (
                Circle(circle.x - box.left, circle.y - box.top, circle.radius)
                for circle in (found.iris, found.pupil)
            )
            cut = replace(
                found, iris=iris, pupil=pupil, mask=found.labels(box).copy(), origin=(0, 0)
            )
            yield OwnEye(label, image.grey[box.slices].copy(), cut)


def split(eyes: Sequence[OwnEye], rng: Generator) -> tuple[list[OwnEye], list[OwnEye]]:
    """Eyes to train on, and the live eyes of other people, on which to check the threshold."""

    def person(eye: OwnEye) -> str:
        return eye.label.subject.casefold() or str(eye.label.path)

    people = sorted({person(eye) for eye in eyes if not eye.label.printed})
    held = {people[at] for at in rng.permutation(len(people))[: int(_MAX_HELD_OUT * len(people))]}
    held_out = [eye for eye in eyes if person(eye) in held and not eye.label.printed]
    return [eye for eye in eyes if person(eye) not in held or eye.label.printed], held_out


def own_examples(
    eyes: Sequence[OwnEye], styles: Sequence[str], rng: Generator
) -> Iterator[Example]:
    """Without end. A live eye comes bare and with a print, so that its camera is no clue."""
    while True:
        for at in rng.permutation(len(eyes)):
            eye = eyes[at]
            iris, roll = eye.found.iris, (eye.found.roll or 0.0) + rng.normal(0, 10)
            yield strip_of(eye.grey, misplaced(iris, rng), roll), eye.label.printed
            if not eye.label.printed:
                lens, quality = next(visible_prints(styles, rng))
                worn = draw_lens(eye.grey, eye.found, lens, quality.blur * iris.radius)
                yield strip_of(worn, misplaced(iris, rng), roll), True
