"""IRIS_SCLERA_CONTRAST and IRIS_PUPIL_CONTRAST, clauses 6.2.2 and 6.2.3."""

from math import hypot
from typing import NamedTuple

from isoquality.imaging.geometry import Box, Circle, Pixels
from isoquality.imaging.histogram import histogram, median
from isoquality.metrics.regions import require_grey, unoccluded
from isoquality.segmentation import Segmentation

# The standard's regions, in radii of the pupil and of the iris.
_PUPIL_CORE, _PUPIL_CLEARANCE = 0.8, 1.1
_IRIS_RIM, _SCLERA_START, _SCLERA_END = 0.9, 1.1, 1.2
# The constants of its iris-pupil formula.
_DARK_OFFSET, _HALF_CONTRAST = 20, 0.75


class GreyLevels(NamedTuple):
    """The median of each region's unoccluded pixels; None where it has none."""

    pupil: float | None
    inner_iris: float | None
    outer_iris: float | None
    sclera: float | None

    @property
    def iris_sclera_contrast(self) -> float | None:
        pupil, _, iris, sclera = self
        if pupil is None or iris is None or sclera is None:
            return None
        if pupil >= iris or pupil >= sclera:
            return 0.0
        return 100 * abs(sclera - iris) / (sclera + iris - 2 * pupil)

    @property
    def iris_pupil_contrast(self) -> float | None:
        if self.pupil is None or self.inner_iris is None:
            return None
        weber = abs(self.inner_iris - self.pupil) / (_DARK_OFFSET + self.pupil)
        return 100 * weber / (_HALF_CONTRAST + weber)

    @property
    def iris(self) -> float | None:
        known = [level for level in (self.inner_iris, self.outer_iris) if level is not None]
        return sum(known) / len(known) if known else None

    @property
    def pupil_brightness(self) -> float | None:
        """The pupil's grey as a percentage of the iris's, which the contrast cannot tell."""
        if self.pupil is None or not self.inner_iris:
            return None
        return 100 * self.pupil / self.inner_iris


def grey_levels(grey: Pixels, segmentation: Segmentation) -> GreyLevels:
    require_grey(grey)
    iris, pupil = segmentation.iris, segmentation.pupil
    midway = Circle(
        (iris.x + pupil.x) / 2, (iris.y + pupil.y) / 2, (iris.radius + pupil.radius) / 2
    )

    # A box that holds all four regions, wherever the pupil lies.
    whole = iris.box(_SCLERA_END + hypot(pupil.x - iris.x, pupil.y - iris.y) / iris.radius)
    whole = whole.within(Box.of(grey))
    clear = unoccluded(segmentation.labels(whole))

    def level(outer: Circle, end: float, inner: Circle | None, start: float = 1.0) -> float | None:
        box = outer.box(end).within(whole)
        region = outer.disc(box, end) & clear[box.relative_to(whole).slices]
        if inner is not None:
            region = region > inner.disc(box, start)
        return median(histogram(grey[box.slices], region))

    return GreyLevels(
        pupil=level(pupil, _PUPIL_CORE, None),
        inner_iris=level(midway, 1.0, pupil, _PUPIL_CLEARANCE),
        outer_iris=level(iris, _IRIS_RIM, midway),
        sclera=level(iris, _SCLERA_END, iris, _SCLERA_START),
    )


def iris_sclera_contrast(grey: Pixels, segmentation: Segmentation) -> float | None:
    """Measure the contrast between the outer iris and the sclera.

    Parameters
    ----------
    grey : (H, W) ndarray of uint8
        The image.
    segmentation : Segmentation
        The circles and the mask.

    Returns
    -------
    float or None
        0 to 100; the standard requires 5 or more. None if the pupil, the outer iris or the
        sclera cannot be seen.

    References
    ----------
    ISO/IEC 29794-6:2015, clause 6.2.2.

    Examples
    --------
    >>> from isoquality import metrics
    >>> from isoquality.synthetic import Eye, render
    >>> eye = render(Eye())
    >>> metrics.iris_sclera_contrast(eye.pixels, eye.segmentation) >= 5
    True
    """
    return grey_levels(grey, segmentation).iris_sclera_contrast


def iris_pupil_contrast(grey: Pixels, segmentation: Segmentation) -> float | None:
    """Measure the contrast between the inner iris and the pupil.

    Parameters
    ----------
    grey : (H, W) ndarray of uint8
        The image.
    segmentation : Segmentation
        The circles and the mask.

    Returns
    -------
    float or None
        0 to 100; the standard requires 30 or more. None if either cannot be seen.

    References
    ----------
    ISO/IEC 29794-6:2015, clause 6.2.3.

    Examples
    --------
    >>> from isoquality import metrics
    >>> from isoquality.synthetic import Eye, render
    >>> eye = render(Eye())
    >>> metrics.iris_pupil_contrast(eye.pixels, eye.segmentation) >= 30
    True
    """
    return grey_levels(grey, segmentation).iris_pupil_contrast
