"""Find the finest cause of a missed limit, so that its advice can say what to change."""

from collections.abc import Callable
from math import inf
from typing import NamedTuple

from isoquality.imaging.margins import SIDE_MARGIN, VERTICAL_MARGIN
from isoquality.policy.model import Policy
from isoquality.policy.observations import Observations
from isoquality.policy.orientation import roll_cause

_USUAL_LIDS = 25  # percentage of the ring that the lids and lashes of an open eye may hide
_MIN_SHARE = 3  # percentage of the ring; ordinary glints hide less
_BLACK, _WHITE = 5.0, 5.5  # bits below which a dark or a bright picture can hide an iris


class _Sign(NamedTuple):
    """A defect that is within its own limit, yet strong enough to explain another miss."""

    cause: str
    measure: str
    low: float
    high: float = inf


_WAVELETS = _Sign("compressed", "wavelet_loss", 1.25)
_SIGNS = {
    ("focus", "low"): (_WAVELETS,),
    ("pupil_irregularity", "high"): (_Sign("torn", "tear", 1.9),),
    ("score", "low"): (
        _Sign("dark", "iris_level", 0, 35),
        _Sign("bright", "iris_level", 225),
        _Sign("reflection", "reflection", _MIN_SHARE),
        _Sign("interlaced", "interlace", 3),
        _Sign("noisy", "noise", 5),
        _Sign("compressed", "blockiness", 1.7),
        _WAVELETS,
    ),
}


def cause_of_miss(name: str, value: float, side: str, seen: Observations, policy: Policy) -> str:
    """One of the code's own causes, or else `side`, which is "low" or "high"."""
    if name == "roll":
        return roll_cause(value, side)
    find = _FINER.get((name, side))
    if find and (cause := find(seen, policy)):
        return cause
    for sign in _SIGNS.get((name, side), ()):
        if (level := seen.values.get(sign.measure)) is not None and sign.low <= level <= sign.high:
            return sign.cause
    return side


def cause_of_no_iris(seen: Observations) -> str:
    bits = seen.values.get("grey_scale_utilisation")
    limit = {"dark": _BLACK, "bright": _WHITE}.get(seen.exposure or "")
    if seen.exposure and limit and bits is not None and bits < limit:
        return seen.exposure
    return "glasses" if seen.detections.get("glasses") else "absent"


def _occluder(seen: Observations, policy: Policy) -> str:
    """Lids always hide part of an iris, so glare or the frame need only exceed their excess."""

    def share(part: str) -> float:
        return seen.values.get(part) or 0

    other = max(("reflection", "out_of_frame"), key=share)
    lids = max(("eyelid", "eyelash"), key=share)
    excess = max(share("eyelid") + share("eyelash") - _USUAL_LIDS, _MIN_SHARE)
    return other if share(other) > min(excess, share(lids)) else lids


def _framing(seen: Observations, policy: Policy) -> str | None:
    largest = _largest_radius(seen, policy)
    if seen.iris is None or largest is None:
        return None
    if _frame_too_small(seen, policy):
        return "frame_too_small"
    return "too_close" if seen.iris.radius > largest else _nearest_edge(seen, policy)


def _nearest_edge(seen: Observations, policy: Policy) -> str | None:
    if seen.iris is None or seen.shape is None:
        return None
    (height, width), iris = seen.shape, seen.iris
    margins = {
        "left": (iris.x - iris.radius) / SIDE_MARGIN,
        "right": (width - iris.x - iris.radius) / SIDE_MARGIN,
        "top": (iris.y - iris.radius) / VERTICAL_MARGIN,
        "bottom": (height - iris.y - iris.radius) / VERTICAL_MARGIN,
    }
    return min(margins, key=margins.__getitem__)


def _frame_too_small(seen: Observations, policy: Policy) -> str | None:
    """Whether no radius satisfies both limits, even with the iris centred."""
    largest = _largest_radius(seen, policy)
    too_small = largest is not None and largest < _minimum("iris_radius", policy)
    return "frame_too_small" if too_small else None


def _largest_radius(seen: Observations, policy: Policy) -> float | None:
    """The radius of a centred iris that just has the margins that the policy asks for."""
    if seen.shape is None or "margin_adequacy" in seen.not_applicable:
        return None
    (height, width), share = seen.shape, _minimum("margin_adequacy", policy) / 100
    return min(width / (1 + share * SIDE_MARGIN), height / (1 + share * VERTICAL_MARGIN)) / 2


def _minimum(name: str, policy: Policy) -> float:
    limit = policy.limits.get(name)
    return max(0, limit.min or 0) if limit and limit.action != "off" else 0


def _stretched(seen: Observations, policy: Policy) -> str | None:
    limit, stretch = policy.limits.get("stretch"), seen.values.get("stretch")
    return "stretched" if limit and stretch is not None and limit.miss(stretch) else None


_FINER: dict[tuple[str, str], Callable[[Observations, Policy], str | None]] = {
    ("usable_iris_area", "low"): _occluder,
    ("margin_adequacy", "low"): _framing,
    ("out_of_frame", "high"): _nearest_edge,
    ("iris_radius", "low"): _frame_too_small,
    ("grey_scale_utilisation", "low"): lambda seen, _: seen.exposure,
    ("iris_level", "low"): lambda *_: "dark",
    ("iris_level", "high"): lambda *_: "bright",
    ("pupil_irregularity", "high"): _stretched,
    ("pupil_boundary_circularity", "low"): _stretched,
}
