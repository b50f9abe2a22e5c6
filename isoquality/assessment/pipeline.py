"""The stages of an assessment: image → segmentation → measurements → verdict."""

from typing import NamedTuple

from isoquality.assessment.both_eyes import Located
from isoquality.assessment.detection import Detections, run_detectors
from isoquality.assessment.loaded_models import Stages
from isoquality.assessment.observation import observe
from isoquality.imaging.image import Image
from isoquality.metrics.measurement import Measurements, measure_checked
from isoquality.policy import Verdict, judge
from isoquality.segmentation import Segmentation


class Analysis(NamedTuple):
    """What each stage produced."""

    segmentation: Segmentation | None
    measurements: Measurements
    detections: Detections
    score: int | None
    verdict: Verdict


def analyse_image(
    image: Image, stages: Stages, given: Segmentation | None = None, *, cropped: bool = False
) -> Analysis:
    """Run every stage. `given` replaces the segmenter; `cropped` says that a record is a crop."""
    return _analyse(image, stages.segment(image, given), stages, cropped)


def analyse_located(image: Image, stages: Stages, located: Located) -> Analysis:
    """Run the stages after segmentation, on the eye's own part of the frame."""
    analysis = _analyse(*located.alone(image), stages, cropped=False)
    return analysis._replace(segmentation=located.segmentation)


def _analyse(
    image: Image, segmentation: Segmentation | None, stages: Stages, cropped: bool
) -> Analysis:
    measurements = measure_checked(image.grey, segmentation, image.masked)
    detections = run_detectors(stages.detectors, image, segmentation, measurements)
    score = stages.scorer.score(measurements) if stages.scorer else None
    observations = observe(image, segmentation, measurements, detections, score, stages, cropped)
    verdict = judge(observations, stages.policy)
    return Analysis(segmentation, measurements, detections, score, verdict)
