"""Measurements and a policy → reasons and warnings."""

from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass, field
from math import isnan
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from isoquality.metrics import Occlusion
from isoquality.policy.model import GENERAL_ADVICE, Action, Limit, Policy, reason_codes

_NEAR_MISS = 0.05  # of the bound; a clear miss is told before a near one
_MOSTLY_HIDDEN = 35  # usable area below which the other measures say little
_UNMEASURED = ("failed", "not_applicable")


class Reason(BaseModel):
    """Why a sample is rejected or warned about."""

    model_config = ConfigDict(frozen=True)

    code: str = Field(description="Stable: a measure's name, or a code such as no_iris.")
    value: float | None
    limit: str | None
    advice: str
    cause: str = Field(description="Stable: with the code, it identifies the advice.")


@dataclass(frozen=True)
class Findings:
    """What is known about a sample. A measure that is None has failed, unless it does not apply."""

    values: Mapping[str, float | None]
    not_applicable: Set[str] = field(default_factory=frozenset)
    iris_found: bool = True
    glasses: bool | None = None
    colour: bool = False
    side_of_two: Literal["left", "right"] | None = None  # in the picture, if two eyes are in view
    too_close: bool = False  # the margins would not be met even with the iris centred


class Verdict(NamedTuple):
    reasons: tuple[Reason, ...]
    warnings: tuple[Reason, ...]


def judge(findings: Findings, policy: Policy) -> Verdict:
    """A sample is accepted if the verdict has no reasons. Both lists come most useful first."""
    found = list(_checks(findings, policy))
    return Verdict(
        tuple(reason for action, reason in found if action == "reject"),
        tuple(reason for action, reason in found if action == "warn"),
    )


def _checks(findings: Findings, policy: Policy) -> Iterator[tuple[Action, Reason]]:
    if not findings.iris_found:
        cause = "glasses" if findings.glasses else "absent"
        yield "reject", _plain_reason("no_iris", cause, policy.no_iris_advice)
    if findings.glasses:
        yield policy.glasses.action, _plain_reason("glasses", "present", policy.glasses.advice)
    misses = [
        miss
        for name in reason_codes()
        if (limit := policy.limits.get(name))
        and limit.action != "off"
        and (miss := _check(name, limit, findings, policy))
    ]
    yield from sorted(misses, key=lambda miss: _urgency(miss[1], policy))
    if findings.glasses is None and findings.iris_found and policy.glasses.action != "off":
        action = policy.glasses.action if policy.not_applicable == "reject" else "warn"
        yield action, _plain_reason("glasses", "not_applicable", None)
    if findings.side_of_two:
        yield "warn", _plain_reason("two_eyes", findings.side_of_two, None)
    if findings.colour:
        yield "warn", _plain_reason("colour_image", "present", None)


def _check(
    name: str, limit: Limit, findings: Findings, policy: Policy
) -> tuple[Action, Reason] | None:
    value = findings.values.get(name)
    value = None if value is None or isnan(value) else value
    if value is None and not findings.iris_found:
        return None  # "no_iris" says it all
    skipped = name in findings.not_applicable
    if skipped and policy.not_applicable == "warn":
        return "warn", _reason(name, "not_applicable", value, limit)
    if value is None:
        return limit.action, _reason(name, "not_applicable" if skipped else "failed", None, limit)
    side = limit.miss(value)
    if side is None:
        return None
    cause = _cause_of_low(name, findings) if side == "low" else side
    return limit.action, _reason(name, cause, value, limit, side)


def _cause_of_low(name: str, findings: Findings) -> str:
    if name == "usable_iris_area":
        return max(Occlusion.model_fields, key=lambda part: findings.values.get(part) or 0)
    return "too_close" if name == "margin_adequacy" and findings.too_close else "low"


def _urgency(reason: Reason, policy: Policy) -> int:
    if reason.value is None or reason.cause in _UNMEASURED:
        return 3
    if reason.code == "score":  # it sums up the others, which say more
        return 2
    if reason.code == "usable_iris_area" and reason.value < _MOSTLY_HIDDEN:
        return -1
    limit = policy.limits[reason.code]
    bound = (limit.max if reason.cause == "high" else limit.min) or 0
    return int(abs(reason.value - bound) < _NEAR_MISS * abs(bound))


def _reason(
    name: str, cause: str, value: float | None, limit: Limit, side: str | None = None
) -> Reason:
    own = limit.advice
    if isinstance(own, dict):
        own = own.get(cause) or own.get(side or "")
    elif cause in _UNMEASURED:
        own = None
    advice = own or reason_codes()[name].get(cause) or GENERAL_ADVICE[cause]
    return Reason(code=name, value=value, limit=limit.text(side), advice=advice, cause=cause)


def _plain_reason(code: str, cause: str, own_advice: str | None) -> Reason:
    advice = own_advice or reason_codes()[code][cause]
    return Reason(code=code, value=None, limit=None, advice=advice, cause=cause)
