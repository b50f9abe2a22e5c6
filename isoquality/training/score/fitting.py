"""Monotone penalty curves, by logistic regression on false non-matches and false matches."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from isoquality.errors import TableError
from isoquality.score import Curve, penalties
from isoquality.training.score.examples import Examples

Doubles = NDArray[np.float64]

HIGHER, LOWER = 1, -1


class Input(NamedTuple):
    """An input of the score: its `better` direction, and the value that makes a sample unusable."""

    name: str
    better: int
    unusable: float | None = None


INPUTS = (
    Input("unwrapped_usable_area", HIGHER, 20),
    Input("usable_iris_area", HIGHER),
    Input("eyelash", LOWER),
    Input("reflection", LOWER),
    Input("iris_radius", HIGHER, 15),
    Input("pupil_iris_ratio", LOWER, 88),
    Input("pupil_iris_ratio", HIGHER),
    Input("iris_pupil_concentricity", HIGHER, 60),
    Input("iris_sclera_contrast", HIGHER),
    Input("iris_pupil_contrast", HIGHER),
    Input("pupil_irregularity", LOWER),
    Input("pupil_edge_seen", HIGHER),
    Input("pupil_edge_width", LOWER, 6),
    Input("motion_blur", LOWER, 8),
    Input("focus", HIGHER, 0),
    Input("texture", HIGHER, 0),
    Input("texture_snr", HIGHER, 1),
    Input("texture_coherence", HIGHER),
    Input("specks", LOWER),
    Input("shading", LOWER),
    Input("segmentation_confidence", HIGHER),
)
MIN_PAIRS = 200

_KNOTS = (0.002, 0.01, 0.03, 0.07, 0.15, 0.3, 0.5, 0.75, 0.95)  # quantiles, from the bad end
_CEILING_KNOTS, _CEILING_SHARE = (0.002, 0.01, 0.03, 0.07, 0.15, 0.3), 0.95
_UNUSABLE_PENALTY = 9.0  # minimum log-odds from the worst knot to the unusable value
_FAILING_SHARE = 0.15  # of the pairs of originals; a strict threshold gives more to learn from
_SOFTNESS = 0.025  # of distance; soft labels let near failures contribute
_NEAR_STRANGER, _STRANGER_SOFTNESS = 0.385, 0.005  # the distance at an FMR of about 0.01 %
_WORSE_SIDE = 1.5  # higher values let the worse sample dominate a pair's penalty
_RIDGE = 30.0  # regularisation against steep curves, in units of pairs
_SCALE_POINTS = 26
_SCALE_POWER = 0.6  # gives more of the range to poor samples, among which limits are set
_RENDERED_POWER = 0.8  # more rendered samples are poor; this gives real ones the same range


# The comparator undoes a roll only if both estimates are right, and most others never do. Its own
# errors cannot show that risk, so this curve is fixed.
_ROLL = Curve("roll", [-45, -25, -12, 12, 25, 45], [6.0, 2.0, 0.0, 0.0, 2.0, 6.0])
# Heavy JPEG hides noise and sharpens edges, so it flatters the other inputs. A fitted curve would
# also blame the mild JPEG that many cameras write.
_BLOCKINESS = Curve("blockiness", [2.0, 2.6, 3.5, 5.0], [0.0, 1.0, 5.0, 9.0])


class _Outcomes(NamedTuple):
    """Pairs that share an intercept, and the extent to which each is an error."""

    samples: NDArray[np.intp]
    wrong: Doubles


def fit(
    cameras: Sequence[Examples], *, rendered: bool = False
) -> tuple[list[Curve], list[Curve], Curve]:
    """A curve for each input that varies, the ceilings, and the scale from penalty to score."""
    outcomes = _outcomes(cameras)
    measurements = [measured for camera in cameras for measured in camera.measurements]
    degraded = np.concatenate([camera.degraded for camera in cameras])
    values = [measured.values() for measured in measurements]
    parts, merits = [], {}
    for one in INPUTS:
        merit = one.better * np.array([row[one.name] for row in values], np.float64)
        merits[one] = merit
        skipped = np.array([one.name in m.not_applicable for m in measurements])
        if len(knots := _knots(one, merit)) > 1:
            parts.append((one, knots, _ramps(merit, knots, skipped, degraded)))
    least = [
        _UNUSABLE_PENALTY * (one.unusable is not None and step == 0)
        for one, knots, _ in parts
        for step in range(len(knots) - 1)
    ]
    weights = _regress(np.hstack([ramps for *_, ramps in parts]), least, outcomes)

    curves = []
    for one, knots, ramps in parts:
        steps, weights = np.split(weights, [len(knots) - 1])
        x, y = one.better * knots, np.append(steps[::-1].cumsum()[::-1], 0)
        usual = float((ramps[~degraded] @ steps).mean())
        curves.append(Curve(one.name, x[:: one.better].tolist(), y[:: one.better].tolist(), usual))
    curves.append(_ROLL)
    totals = [sum(penalties(curves, m).values()) for m in measurements]
    scale = _scale(totals, _RENDERED_POWER if rendered else _SCALE_POWER)
    scores = np.interp(totals, scale.x, scale.y)
    ruinous = (one for one, *_ in parts if one.unusable is not None)
    if any(row[_BLOCKINESS.name] is not None for row in values):  # as any input, only if measured
        curves.append(_BLOCKINESS)
    return curves, [_ceiling(one, merits[one], scores) for one in ruinous], scale


def _outcomes(cameras: Sequence[Examples]) -> list[_Outcomes]:
    """Each camera has its own threshold, so that no input can stand for the camera itself."""
    originals = [c.mates.distances[c.of_originals] for c in cameras]
    if (count := sum(map(len, originals))) < MIN_PAIRS:
        raise TableError(f"a score needs {MIN_PAIRS} mated pairs with an iris; found {count}")
    outcomes, start = [], 0
    for camera, distances in zip(cameras, originals, strict=True):
        if len(distances):
            mates, strangers = camera.mates, camera.strangers
            threshold = np.quantile(distances, 1 - _FAILING_SHARE)
            refused = expit((mates.distances - threshold) / _SOFTNESS)
            matched = expit((_NEAR_STRANGER - strangers.distances) / _STRANGER_SOFTNESS)
            outcomes.append(_Outcomes(start + mates.samples, refused))
            outcomes.append(_Outcomes(start + strangers.samples, matched))
        start += len(camera.measurements)
    return outcomes


def _ceiling(one: Input, merit: Doubles, scores: Doubles) -> Curve:
    """Cap the score at a high quantile of the samples that are at least as bad in this input."""
    knots = np.unique(np.nanquantile(merit, _CEILING_KNOTS))
    best = [float(np.quantile(scores[merit <= knot], _CEILING_SHARE)) for knot in knots[:-1]]
    x, y = one.better * knots, np.maximum.accumulate([*best, 100.0])
    return Curve(one.name, x[:: one.better].tolist(), y[:: one.better].tolist())


def _knots(one: Input, merit: Doubles) -> Doubles:
    known = merit[np.isfinite(merit)]
    knots = np.unique(np.quantile(known, _KNOTS)) if len(known) else known
    if one.unusable is None:
        return knots
    unusable = one.better * one.unusable
    return np.append(unusable, knots[knots > unusable])


def _ramps(
    merit: Doubles, knots: Doubles, skipped: NDArray[np.bool_], degraded: NDArray[np.bool_]
) -> Doubles:
    """A column for each step between knots: 0 on its good side, rising to 1 on its bad side."""
    ramps = np.clip((knots[1:] - merit[:, None]) / np.diff(knots), 0, 1)
    ramps[np.isnan(merit)] = 1
    known = ~skipped & ~degraded
    ramps[skipped & np.isnan(merit)] = ramps[known].mean(axis=0) if known.any() else 0
    return np.asarray(ramps)


def _regress(ramps: Doubles, least: list[float], outcomes: list[_Outcomes]) -> Doubles:
    """Logistic regression with non-negative steps, which keep each curve monotone."""
    first, second = np.concatenate([one.samples for one in outcomes]).T
    wrong = np.concatenate([one.wrong for one in outcomes])
    count = len(outcomes)
    group = np.repeat(np.arange(count), [len(one.wrong) for one in outcomes])

    def loss(parameters: Doubles) -> tuple[float, Doubles]:
        intercepts, steps = np.split(parameters, [count])
        own = _WORSE_SIDE * (ramps @ steps)
        odds = intercepts[group] + np.logaddexp(own[first], own[second]) / _WORSE_SIDE
        error = expit(odds) - wrong
        blame = error * expit(own[first] - own[second])
        each = np.bincount(first, blame, len(own)) + np.bincount(second, error - blame, len(own))
        value = np.sum(np.logaddexp(0, odds) - wrong * odds) + _RIDGE * steps @ steps
        return value, np.append(np.bincount(group, error, count), each @ ramps + 2 * _RIDGE * steps)

    bounds = [(None, None)] * count + [(low, None) for low in least]
    start = [-4.0] * count + least
    found = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-7)
    return np.asarray(found.x[count:])


def _scale(totals: list[float], power: float) -> Curve:
    """Map total penalty to score, by the fraction of training samples that are worse."""
    scores = np.linspace(1, 0, _SCALE_POINTS)
    x, kept = np.unique(np.quantile(totals, 1 - scores ** (1 / power)), return_index=True)
    return Curve("score", x.tolist(), (100 * scores[kept]).tolist())
