"""USABLE_IRIS_AREA, clause 6.2.1, and what hides the rest."""

from typing import NamedTuple

import cv2
import numpy as np

from isoquality.imaging.geometry import Box
from isoquality.metrics.regions import unoccluded
from isoquality.segmentation import Label, Segmentation
from isoquality.segmentation.rubber_sheet import unwrap_usable

_SHEET = (16, 128)
_OPENING_BAND = 0.2  # iris radii either side of the centre


class RingShares(NamedTuple):
    """Percentages of the ring between the circles, which sum to 100; None if it holds no pixel."""

    usable: float | None = None
    eyelid: float | None = None
    eyelash: float | None = None
    reflection: float | None = None
    out_of_frame: float | None = None


def ring_shares(segmentation: Segmentation, frame: Box) -> RingShares:
    box = segmentation.iris.box()
    ring = segmentation.iris.disc(box) > segmentation.pupil.disc(box)
    total = np.count_nonzero(ring)
    if not total:
        return RingShares()
    seen = box.within(frame)
    ring = ring[seen.relative_to(box).slices]
    labels = segmentation.labels(seen) * ring.view(np.uint8)
    in_frame = np.count_nonzero(ring)
    usable = np.count_nonzero(unoccluded(labels))
    lash = np.count_nonzero(labels == Label.LASH.value)
    reflection = np.count_nonzero(labels == Label.REFLECTION.value)
    counts = (usable, in_frame - usable - lash - reflection, lash, reflection, total - in_frame)
    return RingShares(*(float(100 * count / total) for count in counts))


def usable_iris_area(segmentation: Segmentation) -> float | None:
    """Measure the share of the iris that no lid, lash, reflection or edge of the frame hides.

    Parameters
    ----------
    segmentation : Segmentation
        The circles and the mask.

    Returns
    -------
    float or None
        0 to 100; the standard requires 70 or more. None if the ring holds no pixel.

    References
    ----------
    ISO/IEC 29794-6:2015, clause 6.2.1.

    Examples
    --------
    >>> from isoquality import metrics
    >>> from isoquality.synthetic import Eye, render
    >>> eye = render(Eye(upper_lid=0.15, lower_lid=0.75))
    >>> metrics.usable_iris_area(eye.segmentation) < 70
    True
    """
    return ring_shares(segmentation, segmentation.window).usable


def unwrapped_usable_area(segmentation: Segmentation) -> float:
    """The usable percentage of the rubber sheet, where the inner iris counts as much as the rim."""
    usable = unwrap_usable(segmentation, _SHEET)
    return float(100 * np.count_nonzero(usable) / usable.size)


def lid_opening(segmentation: Segmentation, frame: Box) -> float | None:
    """The height between the lids at the middle of the iris, as a percentage of the iris's own.

    What lies outside the frame counts as open. None if the middle is out of the frame.
    """
    if segmentation.is_turned:
        segmentation = _turned_upright(segmentation, frame)
        frame = segmentation.window
    iris = segmentation.iris
    whole, middle = iris.box(), iris.box(_OPENING_BAND)
    column = Box(middle.left, whole.top, middle.right, whole.bottom)
    seen = column.within(frame)
    if not min(seen.shape):
        return None
    # From the first open row to the last, as a glint on the pupil is `OTHER` like a lid.
    _, first, _, rows = cv2.boundingRect(segmentation.labels(seen))
    if not rows:
        return 0.0
    top = column.top if first == 0 else seen.top + first
    bottom = column.bottom if first + rows == seen.shape[0] else seen.top + first + rows
    return float(min(100, 50 * (bottom - top) / iris.radius))


def _turned_upright(segmentation: Segmentation, frame: Box) -> Segmentation:
    """The mask around the iris with the roll undone, and open where it lay outside the frame."""
    iris = segmentation.iris
    box = iris.box(1 + _OPENING_BAND)
    seen = box.within(frame)
    labels = np.full(box.shape, Label.SCLERA, np.uint8)
    labels[seen.relative_to(box).slices] = segmentation.labels(seen)
    turn = cv2.getRotationMatrix2D((iris.x - box.left, iris.y - box.top), segmentation.roll or 0, 1)
    mask = np.asarray(
        cv2.warpAffine(labels, turn, box.shape[::-1], flags=cv2.INTER_NEAREST), np.uint8
    )
    return Segmentation(iris, segmentation.pupil, mask, origin=(box.left, box.top))
