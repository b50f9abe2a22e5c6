"""PUPIL_BOUNDARY_CIRCULARITY, clause 6.2.4."""

from functools import lru_cache

import numpy as np

from isoquality.imaging.geometry import Reals
from isoquality.segmentation import Segmentation

_HARMONICS = 16  # the standard's M − 1
_ANGLES = 256  # its N; our interpretation, as is dividing the distances by their mean
_MIN_SEEN = 1 / 3  # of the edge; with less, the result would be mostly interpolation
_MIN_ANGLES = 8


def harmonic_power(segmentation: Segmentation) -> float | None:
    """Σ |C(k) / N|² over the edge's harmonics, which does not depend on N."""
    edge = segmentation.pupil_edge
    if edge is None:
        return None
    (seen,) = (np.isfinite(edge) & (edge > 0)).nonzero()
    if len(seen) < max(_MIN_ANGLES, _MIN_SEEN * len(edge)):
        return None
    radii = edge.astype(np.float64)
    if len(seen) < len(edge):
        around = np.concatenate([seen - len(edge), seen, seen + len(edge)])
        radii = np.interp(np.arange(len(edge)), around, radii[around % len(edge)])
    terms = _fourier_basis(len(radii)) @ radii
    return float(terms @ terms / radii.sum() ** 2)


@lru_cache(maxsize=8)
def _fourier_basis(count: int) -> Reals:
    """The cosine and the sine of each harmonic. For so few, a product is quicker than an FFT."""
    harmonics = np.arange(1, min(_HARMONICS, count // 2) + 1)
    phases = np.outer(harmonics, np.arange(count) * (2 * np.pi / count))
    return np.concatenate([np.cos(phases), np.sin(phases)])


def circularity_from(power: float | None) -> float | None:
    return None if power is None else max(0.0, 100 - _ANGLES * power)


def irregularity_from(power: float | None) -> float | None:
    """The RMS deviation of the edge from a circle, as a percentage of its radius."""
    return None if power is None else float(100 * (2 * power) ** 0.5)


def pupil_boundary_circularity(segmentation: Segmentation) -> float | None:
    """Measure how nearly the pupil's edge is a circle.

    Parameters
    ----------
    segmentation : Segmentation
        The circles and the mask.

    Returns
    -------
    float or None
        0 to 100, where 100 is a circle; the standard sets no limit. None without a `pupil_edge`,
        or if less than a third of it is seen. Hidden angles are interpolated.

    References
    ----------
    ISO/IEC 29794-6:2015, clause 6.2.4.

    Examples
    --------
    >>> from isoquality import metrics
    >>> from isoquality.synthetic import Eye, render
    >>> eye = render(Eye())
    >>> round(metrics.pupil_boundary_circularity(eye.segmentation))
    100
    """
    return circularity_from(harmonic_power(segmentation))


def edge_seen(segmentation: Segmentation) -> float | None:
    """The percentage of the pupil's edge that was traced."""
    edge = segmentation.pupil_edge
    if edge is None or not len(edge):
        return None
    return float(100 * np.count_nonzero(np.isfinite(edge)) / len(edge))
