"""Run the three detectors on one view of an image."""

from collections.abc import Mapping

from isoquality.detectors import Detection
from isoquality.glasses.bsif import BsifDetector
from isoquality.glasses.cnn import CnnDetector
from isoquality.glasses.explicit import ExplicitDetector, fixed_thresholds
from isoquality.glasses.region import EyeRegion, region_of
from isoquality.glasses.result import DETECTORS, DetectorName
from isoquality.imaging.geometry import Pixels
from isoquality.models import Models
from isoquality.segmentation.result import Segmentation

_MIN_FIXED = 0.25  # how far past a fixed threshold a score must be, as no other detector checks it
# Log-odds of the cnn.
_TIGHT_CROP_MARGIN = 2.5  # at that size, the wet margin of a lid looks like a frame
_MIN_UNSUPPORTED = 1.25  # of glasses that neither SVM sees, for each SVM that denies them
_SURELY_BARE = -1.6
_MIN_EYE = 0.5


class GlassesDetectors:
    """The explicit, bsif and cnn glasses detectors.

    They are loaded once, take about a millisecond together, and may be shared between threads.

    Parameters
    ----------
    models : Models or None
        With None, explicit uses the paper's fixed thresholds and the other two abstain.
    """

    def __init__(self, models: Models | None) -> None:
        self._trained = (
            None
            if models is None
            else (ExplicitDetector(models), BsifDetector(models), CnnDetector(models))
        )

    def detect(
        self, grey: Pixels, segmentation: Segmentation | None
    ) -> dict[DetectorName, Detection]:
        """Run each detector on an image.

        Parameters
        ----------
        grey : (H, W) ndarray of uint8
            The image.
        segmentation : Segmentation or None
            The iris, if one was found. None is allowed, as glare may have hidden it.

        Returns
        -------
        dict of str to Detection
            Each detector's decision and score, for `fuse`.
        """
        return self.detect_in(region_of(grey, segmentation.iris if segmentation else None))

    def detect_in(self, region: EyeRegion) -> dict[DetectorName, Detection]:
        """Run each detector on a region that has been cut out already, as training does.

        Parameters
        ----------
        region : EyeRegion
            The surroundings of the eye at the working size.

        Returns
        -------
        dict of str to Detection
            Each detector's decision and score.
        """
        scores = self._scores(region)
        return {name: Detection.of(scores.get(name)) for name in DETECTORS}

    def _scores(self, region: EyeRegion) -> Mapping[DetectorName, float | None]:
        """The scores of the detectors that can tell."""
        if self._trained is None:
            score = fixed_thresholds(region)
            doubtful = score and score > 0 and (score < _MIN_FIXED or region.iris_is_guessed)
            return {} if doubtful else {"explicit": score}
        explicit, bsif, cnn = self._trained
        network = cnn(region)
        if region.is_tight_crop:
            # Glasses may be seen here, but never ruled out.
            score = network.glasses - _TIGHT_CROP_MARGIN
            return {"cnn": score} if score > 0 else {}
        scores: dict[DetectorName, float | None]
        scores = {"explicit": explicit(region), "bsif": bsif(region), "cnn": network.glasses}
        positive = {name for name, score in scores.items() if (score or 0) > 0}
        # Many things have rims and highlights. Without an eye behind them they are not glasses.
        if region.iris_is_guessed and network.eye < _MIN_EYE:
            return {name: score for name, score in scores.items() if name not in positive}
        if (region.is_close_up or region.is_coarse) and "cnn" not in positive:
            return {}  # the frame may lie outside the picture, or be too fine for it
        if positive == {"explicit", "bsif"} and network.glasses < _SURELY_BARE:
            return {}  # to the SVMs, deep wrinkles look like rims
        if positive == {"cnn"}:
            # The SVMs miss plain rims, so they can cast doubt on the cnn but not outvote it.
            denials = 1 if scores["explicit"] is None else 2
            sure = network.glasses >= denials * _MIN_UNSUPPORTED
            return {**scores, "explicit": None} if sure else {}
        return scores
