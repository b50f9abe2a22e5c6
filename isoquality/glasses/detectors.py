from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from isoquality.geometry import Box, Pixels
from isoquality.glasses.result import DETECTORS, Detection, DetectorName
from isoquality.models import Models
from isoquality.segmentation.result import Segmentation


class GlassesDetectors:
    """Not yet trained: every detector abstains."""

    def __init__(self, models: Models | None) -> None:
        self._models = models

    def detect(
        self, grey: Pixels, segmentation: Segmentation | None
    ) -> dict[DetectorName, Detection]:
        return dict.fromkeys(DETECTORS, Detection.of(None))


@dataclass(frozen=True)
class Evidence:
    reflections: list[Box] = field(default_factory=list)
    edges: list[NDArray[np.int32]] = field(default_factory=list)


def find_evidence(grey: Pixels, segmentation: Segmentation | None) -> Evidence:
    return Evidence()
