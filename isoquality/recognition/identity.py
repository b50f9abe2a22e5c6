"""Whether samples show one eye or two, and whether their left and right labels fit them.

The thresholds were chosen on the training subjects of CASIA-Iris-Thousand.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib import import_module
from statistics import fmean

import numpy as np

from isoquality.imaging.image import Image
from isoquality.metrics.estimates.eye_side import left_log_odds
from isoquality.policy import load_policy
from isoquality.recognition.comparators.registry import load_comparator
from isoquality.recognition.templates import Gallery, Template
from isoquality.segmentation import Segmentation

SAME_EYE = 0.36  # the distance up to which two samples are of one eye
DIFFERENT_EYES = 0.39  # and beyond which two clear samples are not; between, nothing is concluded

_COMPARATOR = "iris-code"
_EXTRA_TURN = 22  # code columns, or 31°; where the roll is unknown, the comparator tries only ±17°
_SWAPPED_LOG_ODDS = -3.0
# The verification policy rejects what may fail to match its own eye. These bounds replace its own,
# so that every frame that an enrolment may settle for is compared.
_LEAST_CLEAR = {"usable_iris_area": 40, "iris_radius": 45, "focus": 20}
_IGNORED = ("lid_opening", "score")
_ALSO_REQUIRED = ("ovality",)  # shows a turned eye whose gaze is unknown


def template_of(image: Image, segmentation: Segmentation) -> Template | None:
    """None if too little of the iris shows."""
    features = load_comparator(_COMPARATOR).encode(image, segmentation)
    return None if features is None else Template(_COMPARATOR, features)


@cache
def load_matcher() -> None:
    """Compile the matcher, or load it from its cache, so that no live frame waits for that."""
    import_module("numba")  # without it the matcher would run, but too slowly for live frames
    layout = load_comparator(_COMPARATOR).layout
    blank = Template(_COMPARATOR, {name: np.zeros(*array) for name, array in layout.items()})
    blank.distance(blank)


def is_clear(values: Mapping[str, float | str | None]) -> bool:
    """Whether a sample with these measures is good enough for a failed match to mean anything."""
    known = {name: value for name, value in values.items() if isinstance(value, int | float)}
    limits = load_policy("verification").limits
    return all(known.get(name, 0) >= least for name, least in _LEAST_CLEAR.items()) and not any(
        (limit.action == "reject" or name in _ALSO_REQUIRED) and limit.miss(known[name])
        for name, limit in limits.items()
        if name in known and name not in (*_LEAST_CLEAR, *_IGNORED)
    )


def nearest(probe: Template, references: Iterable[Template]) -> float:
    """The least distance; NaN if no comparison is possible."""
    named = {str(number): template for number, template in enumerate(references)}
    return float(np.fmin.reduce(Gallery(named).distances(probe))) if named else np.nan


def nearest_at_any_tilt(probe: Template, references: Sequence[Template]) -> float:
    """As `nearest`, but a probe that does not match is also tried with the head tilted."""
    distances = [nearest(probe, references)]
    for turn in (-_EXTRA_TURN, _EXTRA_TURN) if distances[0] > SAME_EYE else ():
        turned = {name: np.roll(probe.features[name], turn, axis=0) for name in ("code", "mask")}
        distances.append(nearest(Template(_COMPARATOR, {**probe.features, **turned}), references))
    return float(np.fmin.reduce(distances))


def side_evidence(image: Image, segmentation: Segmentation, mirrored: bool = False) -> float:
    """The log-odds that this is the person's left eye; 0 where the image does not tell."""
    odds = 0.0 if image.masked else left_log_odds(image.grey, segmentation)
    return -odds if mirrored else odds


def looks_swapped(left: Sequence[float], right: Sequence[float]) -> bool:
    """Whether the `side_evidence` of the samples labelled left and right contradicts the labels.

    One eye's samples share their errors, so they are averaged. The two eyes' evidence adds up.
    """
    return fmean(left or [0]) - fmean(right or [0]) <= _SWAPPED_LOG_ODDS
