"""What a policy file may say."""

import hashlib
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from isoquality._util.settings import Range, Settings, suggestion
from isoquality.detectors import lenses
from isoquality.glasses import DETECTORS, DetectorName, FusionRule
from isoquality.policy.advice import MEASURES, advice_catalogue, own_advice, reason_codes

Action = Literal["reject", "warn", "off"]
Bound = Annotated[float, Field(strict=True)]


class Limit(Range):
    """The acceptable range of one measure."""

    min: Bound | None = Field(None, description="The lowest acceptable value.")
    max: Bound | None = Field(None, description="The highest acceptable value.")
    exclusive: bool = Field(False, description="Whether a value equal to a bound fails.")
    action: Action = Field("reject", description="What follows when the limit is missed.")
    advice: str | dict[str, str] | None = Field(None, description="One text, or one per cause.")

    @model_validator(mode="after")
    def _has_a_bound(self) -> Self:
        if not self.bounded and self.action != "off":
            raise ValueError("give a min or a max")
        return self

    def miss(self, value: float) -> Literal["low", "high"] | None:
        return self.outside(value, exclusive=self.exclusive)

    def text(self, side: str | None = None) -> str:
        """Such as ">= 70": the bound on one side, or both."""
        sign = "" if self.exclusive else "="
        bounds = {"low": (">", self.min), "high": ("<", self.max)}
        return " and ".join(
            f"{relation}{sign} {bound:.10g}"
            for name, (relation, bound) in bounds.items()
            if bound is not None and side in (name, None)
        )


class Floor(Range):
    """How far a measure may miss its limit in the frame that an enrolment settles for."""

    min: Bound | None = Field(None, description="The lowest value to settle for.")
    max: Bound | None = Field(None, description="The highest value to settle for.")


class DetectorRule(Settings):
    """What follows when a detector finds what it looks for."""

    action: Action = Field("reject", description="Whether a finding rejects or only warns.")
    advice: str | None = Field(None, description="In place of the detector's own advice.")


class GlassesRule(DetectorRule):
    """The rule for glasses, which also says which of the three detectors vote, and how."""

    fusion: FusionRule = Field("majority", description="How the votes are combined.")
    detectors: tuple[DetectorName, ...] = Field(
        DETECTORS, min_length=1, description="Those that vote. All three are reported."
    )


class Policy(Settings):
    """Limits and advice: what turns measurements into a verdict."""

    version: Literal[1] = Field(1, description="The version of this file format.")
    name: str = Field("custom", description="Results carry it, with a digest of the rules.")
    description: str = Field("", description="What the policy is for.")
    extends: str | None = Field(None, description="A built-in policy, or a file beside this one.")
    not_applicable: Literal["warn", "reject"] = Field(
        "warn", description="What follows when a measure or a detector does not apply to an image."
    )
    no_iris_advice: str | None = Field(None, description="What to say when no iris is found.")
    glasses: GlassesRule = Field(
        default_factory=lambda: GlassesRule(action="off"), description="The rule for glasses."
    )
    detectors: dict[Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")], DetectorRule] = Field(
        default_factory=dict, description="The rule for each other detector, by its name."
    )
    limits: dict[str, Limit] = Field(
        default_factory=dict,
        description="The limit on each measure, by its name.",
        json_schema_extra={"propertyNames": {"enum": list(MEASURES)}},
    )

    floor: dict[str, Floor] = Field(
        default_factory=dict,
        description="The limits that an enrolment may relax when no frame meets them all.",
        json_schema_extra={"propertyNames": {"enum": list(MEASURES)}},
    )

    @field_validator("limits", "floor", mode="before")
    @classmethod
    def _names_are_measures(cls, limits: object) -> object:
        for name in limits if isinstance(limits, dict) else ():
            if name not in MEASURES:
                raise ValueError(f"unknown measure '{name}': {suggestion(name, list(MEASURES))}")
        return limits

    @field_validator("detectors")
    @classmethod
    def _glasses_are_not_here(cls, rules: dict[str, DetectorRule]) -> dict[str, DetectorRule]:
        if "glasses" in rules:
            raise ValueError("the rule for glasses goes in [glasses]")
        return rules

    @model_validator(mode="after")
    def _advice_is_for_known_causes(self) -> Self:
        for name, limit in self.limits.items():
            for cause in limit.advice if isinstance(limit.advice, dict) else ():
                if cause not in (known := list(advice_catalogue()[name])):
                    key = f"limits.{name}.advice.{cause}"
                    raise ValueError(f"unknown key '{key}': {suggestion(cause, known)}")
        return self

    def detector_rules(self) -> dict[str, DetectorRule]:
        """List the rule of every detector.

        Returns
        -------
        dict of str to DetectorRule
            By the detector's name, glasses first.
        """
        return {"glasses": self.glasses, **self.detectors}

    def with_detectors(self, advice: Mapping[str, str]) -> Self:
        """Add a rule that rejects, and its advice, for detectors that have none.

        Parameters
        ----------
        advice : mapping of str to str
            Each detector's own advice, by its name.

        Returns
        -------
        Policy
            A policy with a complete rule for each of those detectors.
        """
        rules = dict(self.detectors)
        for name, text in advice.items():
            rule = rules.get(name, DetectorRule())
            rules[name] = DetectorRule(action=rule.action, advice=rule.advice or text)
        return self.model_copy(update={"detectors": rules}) if advice else self

    def rules(self) -> dict[str, Any]:
        """Spell out everything that shapes a verdict, with the default advice filled in.

        Returns
        -------
        dict
            The same for any two policies that judge and advise alike.
        """
        no_part_in_a_verdict = {"name", "description", "extends", "floor"}
        rules = self.model_dump(exclude=no_part_in_a_verdict, exclude_none=True)
        rules["glasses"]["advice"] = (
            rules["glasses"].pop("advice", None) or reason_codes()["glasses"]["present"]
        )
        if lens := rules["detectors"].get(lenses.NAME):
            lens["advice"] = lens.get("advice") or reason_codes()[lenses.NAME]["present"]
        if not self.detectors:  # so that the digest of a stored policy stays as it was
            del rules["detectors"]
        names = [name for name in reason_codes() if name in self.limits]
        return rules | {"limits": {name: _spelt_out(name, self.limits[name]) for name in names}}

    @property
    def identity(self) -> str:
        """The name and a digest of the rules, for the `versions` of a result."""
        return f"{self.name}@{hashlib.sha256(repr(self.rules()).encode()).hexdigest()[:8]}"


def _spelt_out(name: str, limit: Limit) -> dict[str, Any]:
    keys = limit.model_dump(exclude_none=True, exclude=None if limit.exclusive else {"exclusive"})
    if not isinstance(limit.advice, str):
        own = keys.pop("advice", {})
        # A default is left out where the policy's text for a side of the limit may stand in for it.
        stands_in = any(own_advice(name, side, side, own) for side in ("low", "high"))
        defaults = reason_codes()[name]
        advice = {c: t for c, t in defaults.items() if not stands_in or c in ("low", "high")} | own
        keys |= {f"advice.{cause}": text for cause, text in advice.items()}
    return keys
