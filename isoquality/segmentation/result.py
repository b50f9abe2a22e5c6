"""Where the iris is and what hides it: what every segmenter returns and every metric reads."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import IntEnum
from math import isfinite

import numpy as np
from numpy.typing import NDArray

from isoquality.errors import SettingsError
from isoquality.imaging.geometry import Box, Circle, Pixels


class Label(IntEnum):
    """The classes of a mask.

    OTHER is everything else, the lids included. IRIS is usable iris; LASH is iris behind lashes or
    hair, and REFLECTION is iris under a reflection.
    """

    OTHER = 0  # lids included
    SCLERA = 1
    IRIS = 2  # usable
    PUPIL = 3
    LASH = 4  # iris behind lashes or hair
    REFLECTION = 5  # iris under a reflection


ALL_LABELS = frozenset(Label)
_LAST_LABEL = max(Label).value
_MAX_UPRIGHT_ROLL = 15  # degrees


@dataclass(frozen=True, eq=False)
class Segmentation:
    """The iris and pupil circles, and a mask of what hides the iris.

    Parameters
    ----------
    iris, pupil : Circle
        The two boundaries, continued behind the lids.
    mask : 2-D ndarray of uint8
        `Label` values for the whole image, or for a window of it; outside the window everything is
        `Label.OTHER`. Sclera or pupil hidden by a lash or a reflection is `Label.OTHER` too.
    pupil_edge : 1-D ndarray of float, optional
        The distance from the pupil's centre to its actual edge at equal angles, starting along +x
        and turning towards +y; NaN where the edge is hidden.
    confidence : float, optional
        How sure the segmenter is of its result, from 0 to 1.
    origin : (int, int), optional
        The image coordinates (x, y) of the mask's top-left pixel.
    other_iris : Circle, optional
        A second iris in the same image, which this segmentation does not describe.
    provides : collection of Label, optional
        The labels that the segmenter looks for; by default, those that occur in `mask`. A measure
        that needs another label does not apply. One that needs a provided label, and finds no pixel
        of it, has failed.
    roll : float, optional
        The angle of the eye in degrees clockwise from upright, −180 to 180; None if unknown.
        `Assessor` and `Encoder` estimate it where it is None.
    """

    iris: Circle
    pupil: Circle
    mask: Pixels
    pupil_edge: NDArray[np.floating] | None = None
    confidence: float | None = None
    origin: tuple[int, int] = (0, 0)
    other_iris: Circle | None = None
    provides: Collection[Label] | None = None
    roll: float | None = None

    def __post_init__(self) -> None:
        for name, circle in (("iris", self.iris), ("pupil", self.pupil)):
            if not isinstance(circle, Circle):
                raise SettingsError(f"segmentation: the {name} must be a Circle(x, y, radius)")
            if not (isfinite(circle.x + circle.y + circle.radius) and circle.radius > 0):
                raise SettingsError(f"segmentation: the {name} is no circle: {circle}")
        if self.pupil.radius >= self.iris.radius:
            raise SettingsError("segmentation: the pupil must be smaller than the iris")
        mask = self.mask
        is_plane = isinstance(mask, np.ndarray) and mask.ndim == 2 and mask.dtype == np.uint8
        if not is_plane or mask.max(initial=0) > _LAST_LABEL:
            raise SettingsError("segmentation: the mask must be a 2-D uint8 array of labels 0 to 5")
        if self.confidence is not None and not 0 <= self.confidence <= 1:
            raise SettingsError(f"segmentation: a confidence is 0 to 1, not {self.confidence}")
        if self.roll is not None and not -180 <= self.roll <= 180:
            raise SettingsError(f"segmentation: a roll is -180 to 180 degrees, not {self.roll}")
        if self.provides is not None and not ALL_LABELS.issuperset(self.provides):
            raise SettingsError("segmentation: `provides` must hold values of Label")

    @property
    def window(self) -> Box:
        """The part of the image that `mask` covers."""
        left, top = self.origin
        return Box(left, top, left + self.mask.shape[1], top + self.mask.shape[0])

    @property
    def is_turned(self) -> bool:
        """Whether the eye is known to be too far from upright to assume where its lids are."""
        return self.roll is not None and abs(self.roll) > _MAX_UPRIGHT_ROLL

    def has_label(self, label: Label) -> bool:
        """Say whether this segmentation provides a label.

        Parameters
        ----------
        label : Label
            The class in question.

        Returns
        -------
        bool
            Whether `provides` lists it or, without `provides`, whether the mask has it.
        """
        if self.provides is None:
            return bool((self.mask == label.value).any())
        return label in self.provides

    def labels(self, box: Box) -> Pixels:
        """Read the labels of any box, inside the mask's window or not.

        Parameters
        ----------
        box : Box
            The image pixels wanted. `Box.of(image)` gives the mask at the image's size.

        Returns
        -------
        2-D ndarray of uint8
            The labels. This may be a view of `mask`, so do not change it.
        """
        window = self.window
        shared = box.within(window)
        known = self.mask[shared.relative_to(window).slices]
        if shared == box:
            return known
        labels = np.zeros(box.shape, np.uint8)
        if known.size:
            labels[shared.relative_to(box).slices] = known
        return labels
