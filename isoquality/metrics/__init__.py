"""The metrics of ISO/IEC 29794-6, and our own estimates. These measure and never judge."""

from isoquality.metrics.circles import (
    iris_pupil_concentricity,
    iris_radius,
    margin_adequacy,
    pupil_iris_ratio,
)
from isoquality.metrics.contrast import iris_pupil_contrast, iris_sclera_contrast
from isoquality.metrics.grey_scale import grey_scale_utilisation
from isoquality.metrics.measurement import measure
from isoquality.metrics.pairs import common_usable_iris_area, dilation_constancy
from isoquality.metrics.pupil_shape import pupil_boundary_circularity
from isoquality.metrics.results import Estimates, Measurements, Metrics, Occlusion
from isoquality.metrics.sharpness_filter import sharpness, sharpness_power
from isoquality.metrics.texture import focus
from isoquality.metrics.usable_area import occlusion, usable_iris_area

__all__ = [
    "Estimates",
    "Measurements",
    "Metrics",
    "Occlusion",
    "common_usable_iris_area",
    "dilation_constancy",
    "focus",
    "grey_scale_utilisation",
    "iris_pupil_concentricity",
    "iris_pupil_contrast",
    "iris_radius",
    "iris_sclera_contrast",
    "margin_adequacy",
    "measure",
    "occlusion",
    "pupil_boundary_circularity",
    "pupil_iris_ratio",
    "sharpness",
    "sharpness_power",
    "usable_iris_area",
]
