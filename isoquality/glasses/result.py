"""What the glasses detectors report."""

from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict

DetectorName = Literal["explicit", "bsif", "cnn"]
DETECTORS: tuple[DetectorName, ...] = get_args(DetectorName)


class Detection(BaseModel):
    """One detector's decision. A score above 0 means glasses; both are null if it abstained."""

    model_config = ConfigDict(frozen=True)

    present: bool | None
    score: float | None

    @staticmethod
    def of(score: float | None) -> "Detection":
        return Detection(present=None if score is None else score > 0, score=score)


class Glasses(BaseModel):
    """The fused decision, null if every voter abstained, and each detector's own."""

    model_config = ConfigDict(frozen=True)

    present: bool | None
    detectors: dict[DetectorName, Detection]
