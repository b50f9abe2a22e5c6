"""What `measure` returns. A value that could not be computed is None, never 0."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Percent = Annotated[float, Field(ge=0, le=100)]
EyeSide = Literal["left", "right"]


class _Values(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Metrics(_Values):
    """The ten required metrics of ISO/IEC 29794-6, in the order of its clauses."""

    usable_iris_area: Percent | None = None
    iris_sclera_contrast: Percent | None = None
    iris_pupil_contrast: Percent | None = None
    pupil_boundary_circularity: Percent | None = None
    grey_scale_utilisation: float | None = None
    iris_radius: float | None = None
    pupil_iris_ratio: Percent | None = None
    iris_pupil_concentricity: Percent | None = None
    margin_adequacy: Percent | None = None
    sharpness: Percent | None = None


class Occlusion(_Values):
    """Percentages of the iris ring; with the usable iris area they sum to 100."""

    eyelid: Percent
    eyelash: Percent
    reflection: Percent
    out_of_frame: Percent


class Estimates(_Values):
    """This library's own measures, which no standard defines."""

    focus: Percent | None = None
    motion_blur: float | None = None
    motion_angle: float | None = None
    gaze_azimuth: float | None = None
    gaze_elevation: float | None = None
    eye_side: EyeSide | None = None
    lid_opening: Percent | None = None
    pupil_brightness: float | None = None
    pupil_irregularity: float | None = None
    pupil_edge_width: float | None = None
    pupil_edge_seen: Percent | None = None
    texture: float | None = None
    texture_snr: float | None = None
    texture_coherence: Percent | None = None
    specks: Percent | None = None
    shading: float | None = None
    unwrapped_usable_area: Percent | None = None
    segmentation_confidence: float | None = None


@dataclass(frozen=True)
class Measurements:
    """A measure named in `not_applicable` says nothing of this image; any other None has failed."""

    metrics: Metrics
    occlusion: Occlusion | None
    estimates: Estimates
    not_applicable: frozenset[str] = frozenset()

    def values(self) -> dict[str, float | str | None]:
        """Every measure by name."""
        shares = vars(self.occlusion) if self.occlusion else dict.fromkeys(Occlusion.model_fields)
        return {**vars(self.metrics), **shares, **vars(self.estimates)}
