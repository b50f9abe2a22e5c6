"""Decision fusion (Struck 2017, section 4.3)."""

from collections.abc import Iterable, Mapping
from typing import Literal

from isoquality.glasses.result import DETECTORS, Detection, DetectorName, Glasses

FusionRule = Literal["majority", "and", "or"]


def fuse(
    detections: Mapping[DetectorName, Detection],
    rule: FusionRule = "majority",
    voters: Iterable[DetectorName] = DETECTORS,
) -> Glasses:
    """Combine the decisions of `voters`. Those that abstained do not count.

    The cnn breaks a tied majority; a tie without it is not a finding of glasses.
    """
    votes = {name: vote for name in voters if (vote := detections[name].present) is not None}
    found = sum(votes.values())
    outcomes = {
        "and": found == len(votes),
        "or": found > 0,
        "majority": votes.get("cnn", False) if 2 * found == len(votes) else 2 * found > len(votes),
    }
    return Glasses(present=outcomes[rule] if votes else None, detectors=dict(detections))
