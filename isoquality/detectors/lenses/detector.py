"""Decide whether an iris is behind a printed lens, or abstain where a print would not show."""

from collections.abc import Mapping
from math import inf

import numpy as np

from isoquality.detectors.lenses.strip import COLUMNS, ROWS, cut_strip, network_input
from isoquality.detectors.protocol import Detection
from isoquality.errors import ModelError
from isoquality.imaging.image import Image
from isoquality.models import Models
from isoquality.segmentation import Segmentation

NAME = "patterned_lens"
MODEL = "patterned-lens"

Values = Mapping[str, float | str | None]
Ranges = Mapping[str, tuple[float, float]]

# No range is narrower than the enrolment policy's, so it accepts no near-infrared eye unchecked.
# Outside these, a print is lost, and the picture's own artefacts could pass for one.
_READABLE: Ranges = {
    "iris_radius": (65, inf),
    "usable_iris_area": (30, inf),
    "blockiness": (0, 2.1),
    "wavelet_loss": (0, 1.5),
    "noise": (0, 14),
    "iris_level": (15, 240),
}
# Blur hides a print, but does not imitate one. Outside these, only a print that is found counts.
_SHARP: Ranges = {"focus": (45, inf), "pupil_edge_width": (0, 4), "motion_streak": (0, 5.5)}


def obstacle(image: Image, values: Values) -> str | None:
    """What would hide a print: "no_iris", "colour_image" or a measure's name; None if nothing."""
    if values.get("iris_radius") is None:
        return "no_iris"
    if image.rgb is not None:
        return "colour_image"
    for name, (low, high) in (*_READABLE.items(), *_SHARP.items()):
        if isinstance(value := values.get(name), int | float) and not low <= value <= high:
            return name
    return None


class LensDetector:
    """Unlike a user's detector, it is given the measurements. Without models it abstains."""

    name = NAME

    def __init__(self, models: Models | None) -> None:
        self._network = models.network(MODEL) if models else None
        try:
            if self._network:
                self._network(np.zeros((1, 1, ROWS, COLUMNS), np.float32))[0].item()
        except Exception as error:  # onnxruntime's errors share no base class
            raise ModelError(f"{MODEL}.onnx: not a lens network: {error}") from error

    def detect(self, image: Image, segmentation: Segmentation | None, values: Values) -> Detection:
        hidden = obstacle(image, values)
        if self._network is None or segmentation is None or (hidden and hidden not in _SHARP):
            return Detection.of(None)
        strip = cut_strip(image.grey, segmentation.iris, segmentation.roll or 0.0)
        score = self._network(network_input(strip)[None, None])[0].item()
        return Detection.of(None if hidden and score <= 0 else score)
