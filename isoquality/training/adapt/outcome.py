"""What an adaptation found."""

from collections.abc import Sequence
from dataclasses import dataclass

from isoquality.training.adapt.proposal import PolicyTrial, Proposal
from isoquality.training.adapt.trial import Trial

POLICY_FILE = "policy.toml"


@dataclass(frozen=True)
class ScoreTrial:
    """Discard areas on held-out people, without degraded copies and with them."""

    before: float
    after: float
    before_with_copies: float
    after_with_copies: float

    @property
    def is_better(self) -> bool:
        gain, with_copies = (
            self.before - self.after,
            self.before_with_copies - self.after_with_copies,
        )
        return gain > 0 and gain + with_copies > 0


@dataclass(frozen=True)
class Outcome:
    """The last three need a manifest."""

    trained_on: int
    held_out: int
    people: int  # held out; without a manifest, eyes as the iris code groups them
    mated_pairs: int
    before: Trial
    after: Trial
    refusal: str | None  # why the adapted segmenter is not kept
    score: ScoreTrial | None = None
    proposal: Proposal | None = None
    policies: Sequence[PolicyTrial] = ()

    @property
    def improved(self) -> bool:
        return self.refusal is None or bool(self.score and self.score.is_better)
