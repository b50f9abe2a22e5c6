"""Search from coarse to fine, and stop at the first scale with a confident iris."""

from math import prod

from isoquality.imaging.geometry import Box, Circle, Pixels
from isoquality.imaging.image import Image
from isoquality.imaging.view import View
from isoquality.models import Models
from isoquality.segmentation.neural.inputs import Pyramid, crop_around, standardise
from isoquality.segmentation.neural.locating import FINE_SCALE, Candidate, candidates, frame_views
from isoquality.segmentation.neural.prediction import Prediction
from isoquality.segmentation.result import Segmentation

_MIN_PRESENCE = 0.97  # real irises score far higher, and a search tries many places
_CONFIDENT = 0.8  # presence times confidence at which the search stops
_MIN_RETRY_PRESENCE = 0.05  # below it, a badly framed crop is not tried again
_MAX_FRAMING_ERROR = 0.17  # beyond it the disc nears the crop's edge
_MAX_CROPS = 3
_MIN_RADIUS = 8.0  # pixels


class NeuralSegmenter:
    """Segments an image with the locator and the refiner. Safe to share between threads."""

    def __init__(self, models: Models) -> None:
        self._locator = models.network("iris-locator")
        self._refiner = models.network("iris-refiner")

    def __call__(self, image: Image) -> Segmentation | None:
        found = self.find(image.grey)
        if not found:
            return None
        return found[0].segmentation(image, found[1].iris if len(found) > 1 else None)

    def every_iris(self, image: Image) -> list[Segmentation]:
        """A segmentation of each iris in the image, best first."""
        found: list[Prediction] = []
        for prediction in self.find(image.grey):
            if not any(_overlap(prediction.iris, known.iris) for known in found):
                found.append(prediction)
        others = (next((p.iris for p in found if p is not one), None) for one in found)
        made = (one.segmentation(image, o) for one, o in zip(found, others, strict=True))
        return [segmentation for segmentation in made if segmentation]

    def find(self, grey: Pixels) -> list[Prediction]:
        """The irises in the image, best first."""
        pyramid = Pyramid(grey)
        found: list[Prediction] = []
        for view in frame_views(*grey.shape[::-1]):
            found += self._confirm(pyramid, self.propose(pyramid, view))
            found.sort(key=lambda prediction: -_rank(prediction, Box.of(grey)))
            confident = found and found[0].presence * found[0].confidence >= _CONFIDENT
            if confident or (found and view.scale <= FINE_SCALE):
                break
        return found[:1] + [other for other in found if not _overlap(other.iris, found[0].iris)]

    def likeliest(self, grey: Pixels) -> Circle | None:
        """The locator's best candidate in the coarsest view, unconfirmed."""
        proposed = self.propose(Pyramid(grey), next(frame_views(*grey.shape[::-1])))
        return proposed[0].iris if proposed else None

    def propose(self, pyramid: Pyramid, view: View) -> list[Candidate]:
        """The locator's candidates in one view."""
        (output,) = self._locator(standardise(pyramid.resample(view)))
        return candidates(output[0], view)

    def _confirm(self, pyramid: Pyramid, proposed: list[Candidate]) -> list[Prediction]:
        found: list[Prediction] = []
        for iris, heat in proposed:
            # Once one iris is known, only a likely second is worth the time.
            if found and (heat < 0 or any(_overlap(iris, known.iris) for known in found)):
                continue
            prediction = self.refine(pyramid, iris)
            if prediction.presence >= _MIN_PRESENCE and prediction.iris.radius >= _MIN_RADIUS:
                found.append(prediction)
        return found

    def refine(self, pyramid: Pyramid, iris: Circle) -> Prediction:
        """Outline the iris near a rough circle, cropping again while it is badly framed."""
        for _ in range(_MAX_CROPS):
            view = crop_around(iris)
            shapes, occluders, scores = self._refiner(standardise(pyramid.resample(view)))
            prediction = Prediction(view, shapes[0], occluders[0], *scores[0].tolist())
            if (
                prediction.presence < _MIN_RETRY_PRESENCE
                or prediction.framing_error < _MAX_FRAMING_ERROR
            ):
                break
            iris = prediction.iris
        return prediction


def _rank(prediction: Prediction, frame: Box) -> float:
    """Ranks irises by confidence, reduced by the share that lies outside the frame."""
    whole = prediction.iris.box()
    in_frame = prod(whole.within(frame).shape) / prod(whole.shape)
    return prediction.presence * prediction.confidence * in_frame


def _overlap(one: Circle, other: Circle) -> bool:
    return abs(complex(one.x - other.x, one.y - other.y)) < one.radius + other.radius
