"""Refit the score to a camera, starting from one that was fitted to others."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from isoquality.score import Curve, Scorer, penalties, save_score
from isoquality.training.score.examples import Examples
from isoquality.training.score.fitting import fit

_OWN_SHARE = 0.5  # of the penalty. A few hundred captures are too few to trust alone
_QUANTILES = np.linspace(0, 1, 26)


def refit(start: Scorer, examples: Examples, folder: Path) -> None:
    """Write a score that orders samples anew, but spreads them as `start` does.

    A limit on the score then accepts as many of this camera's samples as it did before.
    """
    curves = _times(start.curves, 1 - _OWN_SHARE) + _times(fit([examples])[0], _OWN_SHARE)
    old, new = (
        np.quantile([sum(penalties(each, m).values()) for m in examples.measurements], _QUANTILES)
        for each in (start.curves, curves)
    )
    # Beyond these samples the scale goes on as it did, a unit of penalty for a unit.
    x, y = np.array(start.scale.x), np.array(start.scale.y)
    above, below = x < old[0], x > old[-1]
    totals = np.concatenate([x[above] + new[0] - old[0], new, x[below] + new[-1] - old[-1]])
    scores = np.concatenate([y[above], np.interp(old, x, y), y[below]])
    totals, kept = np.unique(totals, return_index=True)
    scale = Curve("score", totals.tolist(), scores[kept].tolist())
    save_score(folder, curves, start.ceilings, scale)


def _times(curves: Sequence[Curve], share: float) -> list[Curve]:
    return [replace(c, y=[share * y for y in c.y], usual=share * c.usual) for c in curves]
