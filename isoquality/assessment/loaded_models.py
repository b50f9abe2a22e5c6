"""A caller's choice of policy, segmenter, models and detectors → the loaded stages."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from isoquality._util.parameters import parameter
from isoquality.detectors import Detector
from isoquality.detectors.lenses import LensDetector
from isoquality.errors import SettingsError
from isoquality.glasses import GlassesDetectors
from isoquality.glasses.vote import GlassesVote
from isoquality.imaging.image import Image
from isoquality.models import OPEN, OPEN_FOLDER, Models, model_files
from isoquality.policy import Policy, reason_codes
from isoquality.score import Scorer
from isoquality.segmentation import Segmentation, Segmenter, load_segmenter
from isoquality.segmentation.fit import check_fit
from isoquality.segmentation.roll import RollEstimator
from isoquality.segmentation.turned import segment_at_any_roll

NO_MODELS = "none"

# What `Assessor`, `Encoder` and every whole command accept.
ModelsChoice = Models | str | os.PathLike[str] | None
SegmenterChoice = str | Segmenter | None


@dataclass(frozen=True)
class SegmentationStage:
    """Finds the iris, or takes the caller's segmentation, and estimates its roll if it has none.

    Only our own segmentations go unchecked.
    """

    name: str
    segmenter: Segmenter
    built_in: bool
    roll: RollEstimator | None

    def __call__(self, image: Image, given: Segmentation | None = None) -> Segmentation | None:
        found = given
        if given is None and not image.is_tiny:
            if self.built_in and self.roll:
                return segment_at_any_roll(image, self.segmenter, self.roll)
            found = self.segmenter(image)
        if found is not None and (given is not None or not self.built_in):
            check_fit(found, image.grey, image.name)
        if found is not None and found.roll is None and self.roll:
            found = replace(found, roll=self.roll(image.grey, found.iris))
        return found


@dataclass(frozen=True)
class Stages:
    """Everything that the pipeline needs, loaded once."""

    segment: SegmentationStage
    detectors: tuple[Detector | LensDetector, ...]
    scorer: Scorer | None
    policy: Policy
    models_version: str


def models_key(models: ModelsChoice) -> str | None:
    """None for the default models, "open", "none", or an absolute path, which any worker finds."""
    if isinstance(models, Models):
        models = OPEN if models.folder == OPEN_FOLDER else models.folder
    if models is None or models in (OPEN, NO_MODELS):
        return models and str(models)
    if not isinstance(models, str | os.PathLike):
        kind = type(models).__name__
        raise SettingsError(
            f"{parameter('models')} must be a folder, Models, 'open' or 'none', not {kind}"
        )
    return str(Path(models).absolute())


def own_model_files(models: str | None) -> list[Path]:
    """The weights in a user's folder, for a key from `models_key`."""
    return [] if _is_shipped(models) else list(model_files(Path(str(models))).values())


def load_segmentation_stage(segmenter: SegmenterChoice, models: str | None) -> SegmentationStage:
    roll = (_load_roll_once if _is_shipped(models) else _load_roll)(models)
    if callable(segmenter):
        name = getattr(segmenter, "__name__", type(segmenter).__name__)
        return SegmentationStage(name, segmenter, built_in=False, roll=roll)
    name = str(segmenter or ("robust" if models == NO_MODELS else "neural"))
    if name == "neural" and models == NO_MODELS:
        raise SettingsError(
            f"the neural segmenter needs models: with {parameter('models', NO_MODELS)}, "
            "choose fast, robust or face"
        )
    load = _load_segmenter_once if _is_shipped(models) else _load_segmenter
    return SegmentationStage(name, load(name, models), built_in=True, roll=roll)


def load_stages(
    policy: Policy, segmenter: SegmenterChoice, models: str | None, own: Sequence[Detector]
) -> Stages:
    """`own` are the user's detectors, which reject unless the policy has a rule for them.

    One that has the lens detector's name takes its place.
    """
    segment = load_segmentation_stage(segmenter, models)
    glasses, lenses, scorer, version = (_load_once if _is_shipped(models) else _load)(models)
    rule, advice = policy.glasses, reason_codes()["glasses"]["present"]
    vote = GlassesVote(glasses, rule.fusion, rule.detectors, advice)
    replaced = any(detector.name == lenses.name for detector in own)
    detectors: tuple[Detector | LensDetector, ...] = (vote, *([] if replaced else [lenses]), *own)
    available = {detector.name for detector in detectors}
    for name, wanted in policy.detectors.items():
        if name not in available and wanted.action != "off":
            raise SettingsError(
                f"policy {policy.name}: it has a rule for the detector '{name}', which is not "
                "loaded: pass that detector to the Assessor, or set its action to 'off'"
            )
    policy = policy.with_detectors({detector.name: detector.advice for detector in own})
    return Stages(segment, detectors, scorer, policy, version)


def _is_shipped(models: str | None) -> bool:
    """Shipped weights are shared within a process. A user's folder may change, so it is reread."""
    return models in (None, OPEN, NO_MODELS)


def _load_segmenter(name: str, folder: str | None) -> Segmenter:
    return load_segmenter(name, None if folder == NO_MODELS else Models(folder))


def _load_roll(folder: str | None) -> RollEstimator | None:
    return None if folder == NO_MODELS else RollEstimator(Models(folder))


def _load(folder: str | None) -> tuple[GlassesDetectors, LensDetector, Scorer | None, str]:
    if folder == NO_MODELS:
        return GlassesDetectors(None), LensDetector(None), None, NO_MODELS
    models = Models(folder)
    return GlassesDetectors(models), LensDetector(models), Scorer(models), models.version


_load_segmenter_once, _load_roll_once = cache(_load_segmenter), cache(_load_roll)
_load_once = cache(_load)
