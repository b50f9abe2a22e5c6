"""How well a quality predicts false non-matches."""

import numpy as np
from numpy.typing import ArrayLike

from isoquality.performance.statistics.discard import error_versus_discard
from isoquality.score import Scorer
from isoquality.training.score.examples import Examples

_STARTING_FNMR, _DISCARDED = 0.05, 0.2


def scores_of(scorer: Scorer, examples: Examples) -> list[int]:
    return [scorer.score(measured) or 0 for measured in examples.measurements]


def discard_area(quality: ArrayLike, examples: Examples, copies: bool = False) -> float:
    """The area for samples of this `quality`, with or without the degraded copies."""
    pairs, distances = examples.mates
    kept = slice(None) if copies else examples.of_originals
    return area_of_pairs(np.asarray(quality, float)[pairs[kept]].min(axis=1), distances[kept])


def area_of_pairs(quality: ArrayLike, distances: np.ndarray) -> float:
    """The area under the error-versus-discard curve, over that of chance: 1 is useless."""
    threshold = np.quantile(distances, 1 - _STARTING_FNMR)
    # Where failed comparisons are more than that share, they are the errors.
    wrong = (distances > threshold) | (distances == distances.max())
    stairs = error_versus_discard(quality, wrong)
    return float(stairs.area(_DISCARDED) / (_DISCARDED * stairs.error[0]))
