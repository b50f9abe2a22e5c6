"""What a person's eye keeps from one capture to the next. Lengths are in iris radii."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Traits:
    hooded: bool  # a fold of skin hangs over the upper lid's margin and hides the lashes' roots
    upper_margin: float  # the visible thickness of each lid
    lower_margin: float
    age: float  # from 0 for a child to 1
    lash_length: float
    lash_sweep: float  # towards the temple
    lash_clumping: float

    @classmethod
    def of(cls, identity: int) -> "Traits":
        rng = np.random.default_rng([identity, 0x7A17])
        hooded = rng.random() < 0.3
        return cls(
            hooded=hooded,
            upper_margin=0.0 if hooded else max(0.0, rng.uniform(-0.04, 0.2)),
            lower_margin=rng.uniform(0.07, 0.24),
            age=rng.random() ** 1.5,
            lash_length=rng.uniform(0.25, 0.8),
            lash_sweep=rng.uniform(-0.1, 0.8),
            lash_clumping=rng.uniform(0, 0.9),
        )


def person_rng(identity: int, part: int) -> np.random.Generator:
    """Randomness for one `part` of the face that is the same in each of a person's captures."""
    return np.random.default_rng([identity, 0x7A18, part])
