"""The detector's answers on labelled images, and their counts."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from isoquality.assessment.assessor import Assessor
from isoquality.detectors import Detection
from isoquality.detectors.lenses import NAME, obstacle
from isoquality.training.lenses.labels import Labelled


@dataclass(frozen=True)
class Prediction:
    label: Labelled
    answer: Detection
    obstacle: str | None  # why the detector abstained


@dataclass(frozen=True)
class Count:
    """The images of one species from one sensor. `abstained` is by obstacle."""

    sensor: str
    species: str
    images: int
    flagged: int
    passed: int
    abstained: dict[str, int]


def predict(label: Labelled, assessor: Assessor) -> Prediction:
    seen = label.examine(assessor)
    answer = seen.result.detections[NAME]
    if answer.present is not None:
        return Prediction(label, answer, None)
    hidden = obstacle(seen.image, seen.result.values()) if seen.image else "no_iris"
    return Prediction(label, answer, hidden or "error")


def counts(predictions: Iterable[Prediction]) -> list[Count]:
    """For each sensor, the live eyes and then each species of lens."""
    groups: dict[tuple[str, bool, str], list[Prediction]] = {}
    for one in predictions:
        groups.setdefault((one.label.sensor, one.label.printed, one.label.species), []).append(one)
    return [_count(groups[key]) for key in sorted(groups)]


def _count(group: Sequence[Prediction]) -> Count:
    label, answers = group[0].label, Counter(one.answer.present for one in group)
    hidden = Counter(one.obstacle for one in group if one.obstacle)
    abstained = dict(hidden.most_common())
    return Count(label.sensor, label.species, len(group), answers[True], answers[False], abstained)
