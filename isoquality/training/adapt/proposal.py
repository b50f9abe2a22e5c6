"""Propose a policy for a camera, and count what it and the built-in ones let through."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from isoquality.assessment.assessor import Assessor
from isoquality.imaging.image import Image
from isoquality.metrics import Measurements
from isoquality.performance.results import Rate
from isoquality.performance.statistics.people import person_rate_from_flags
from isoquality.policy import load_policy
from isoquality.score import Scorer
from isoquality.training.adapt.splitting import Numbers, encoded
from isoquality.training.adapt.trial import Pairs
from isoquality.training.score.examples import Examples, distances_among

THRESHOLD = 0.375  # the iris code's distance at an FMR of about 0.001 %
CONFIDENCE = 0.95
BASE = "verification"
_MIN_KEPT = 0.5  # of the captures that the base policy accepts; a stricter limit is of no use


@dataclass(frozen=True)
class Proposal:
    min_score: int
    target_fnmr: float
    reached: bool  # on the training people

    def toml(self, models_version: str) -> str:
        outcome = "the lowest that gives" if self.reached else "the nearest to"
        return (
            f'version = 1\nname = "adapted"\nextends = "{BASE}"\n'
            f'description = "Proposed by train adapt for the models {models_version}."\n\n'
            f"[limits]\n# Of the limits tried, {outcome} an FNMR of {self.target_fnmr:.2%} on the "
            f"training people.\nscore.min = {self.min_score}\n"
        )


@dataclass(frozen=True)
class PolicyTrial:
    """Errors are among the pairs whose captures were both accepted."""

    name: str
    accepted: Rate
    fnmr: Rate
    false_matches: int
    non_mated: int
    commonest_reason: str | None


def propose(examples: Examples, scorer: Scorer, target_fnmr: float) -> Proposal:
    """The base policy with the lowest limit on the score that meets the target.

    Degraded copies count too, as a station sees worse samples than a collection holds.
    """
    limits = load_policy(BASE).limits

    def passes(measured: Measurements) -> bool:
        return not any(
            limits[name].action == "reject" and limits[name].miss(value)
            for name, value in measured.values().items()
            if name in limits and isinstance(value, float)
        )

    scores = np.array([(scorer.score(m) or 0) if passes(m) else -1 for m in examples.measurements])
    lowest = int(limits["score"].min or 0)
    usual = scores[~examples.degraded & (scores >= lowest)]
    highest = int(np.quantile(usual, 1 - _MIN_KEPT)) if len(usual) else lowest
    worse, wrong = scores[examples.mates.samples].min(axis=1), examples.mates.distances > THRESHOLD
    rates = {
        limit: float(kept.mean())
        for limit in range(lowest, highest + 1)
        if len(kept := wrong[worse >= limit])
    }
    best = min(rates, key=lambda limit: max(rates[limit], target_fnmr), default=lowest)
    return Proposal(best, target_fnmr, rates.get(best, 1) <= target_fnmr)


def try_policies(
    policies: Mapping[str, str | Path],
    models: Path,
    images: Sequence[Image],
    pairs: Pairs,
    person: Numbers,
) -> list[PolicyTrial]:
    segment = Assessor(models=models).segment
    seen = [(image, segment(image)) for image in images]
    matches = distances_among([encoded(*each) for each in seen]) <= THRESHOLD
    trials = []
    for name, policy in policies.items():
        assessor = Assessor(policy, models=models)
        reasons = [assessor.assess(image, found).reasons for image, found in seen]
        accepted = np.array([not some for some in reasons])
        mated, others = (np.array(which)[:, accepted[np.array(which)].all(0)] for which in pairs)
        codes = [reason.code for some in reasons for reason in some]
        trials.append(
            PolicyTrial(
                name,
                person_rate_from_flags(accepted, person, CONFIDENCE),
                person_rate_from_flags(~matches[*mated], person[mated[0]], CONFIDENCE),
                int(matches[*others].sum()),
                others.shape[1],
                max(codes, key=codes.count, default=None),
            )
        )
    return trials
