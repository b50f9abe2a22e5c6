"""Admit a user's detectors, and run all detectors so that each can fail alone."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from isoquality.assessment.columns import columns, detector_columns
from isoquality.detectors import Detection, Detector, Presence
from isoquality.detectors.lenses import LensDetector
from isoquality.errors import SettingsError
from isoquality.glasses.vote import GlassesVote
from isoquality.imaging.image import Image
from isoquality.metrics import Measurements
from isoquality.policy import reason_codes
from isoquality.segmentation import Segmentation


class Detections(NamedTuple):
    """Each detector's answer by name, and the exceptions of those that raised one."""

    answers: dict[str, Presence]
    errors: dict[str, str]


def run_detectors(
    detectors: Iterable[Detector | LensDetector],
    image: Image,
    segmentation: Segmentation | None,
    measurements: Measurements,
) -> Detections:
    answers, errors = {}, {}
    answer: Presence
    for detector in detectors:
        try:
            if isinstance(detector, LensDetector):
                answer = detector.detect(image, segmentation, measurements.values())
            else:
                answer = detector.detect(image, segmentation)
            if not isinstance(answer, Detection) and not isinstance(detector, GlassesVote):
                raise TypeError(f"expected a Detection, not {type(answer).__name__}")
        except Exception as error:
            answer, errors[detector.name] = Detection.of(None), repr(error)
        answers[detector.name] = answer
    return Detections(answers, errors)


def check_detectors(detectors: Sequence[Detector]) -> None:
    """Raise unless each is a `Detector` whose name can serve as a reason code and a column."""
    taken = {*reason_codes(), *columns()} - {LensDetector.name} if detectors else set()
    for detector in detectors:
        if isinstance(detector, type) or not isinstance(detector, Detector):
            raise SettingsError(
                f"{detector!r:.60} is not a detector: give an object with a name, advice and a "
                "detect method"
            )
        name = detector.name
        if not (isinstance(name, str) and re.fullmatch(r"[a-z][a-z0-9_]*", name)):
            raise SettingsError(f"detector {name!r}: use lower-case letters, digits and _")
        if not (isinstance(detector.advice, str) and detector.advice):
            raise SettingsError(f"detector '{name}': its advice must be text")
        if taken & detector_columns(name).keys():
            raise SettingsError(f"detector '{name}': results already use this name")
        taken.update(detector_columns(name))
