"""A simulated test crew, in which some people are harder to recognise or easier to imitate."""

import numpy as np
import polars as pl

COLUMNS = {"": "name", "_subject": "subject", "_eye": "eye"}


def samples(people, per_eye, random, eyes=("left", "right")):
    rows = [(p, eye, n) for p in range(people) for eye in eyes for n in range(per_eye)]
    person = np.array([row[0] for row in rows])
    glasses = (random.random(people) < 0.3)[person]
    return pl.DataFrame(
        {
            "name": [f"{p:03}/{eye}-{n}.png" for p, eye, n in rows],
            "subject": [f"s{p:03}" for p in person],
            "eye": [row[1] for row in rows],
            "glasses": np.where(glasses, "yes", "no"),
            "quality": (random.normal(70, 12, len(rows)) - 10 * glasses).clip(0, 100).round(),
            "goat": random.normal(0, 0.03, people)[person],
            "lamb": random.normal(0, 0.005, people)[person],
        }
    )


def cross_comparison(crew, random, extra=("glasses", "quality"), mated=0.28):
    """Distances of every unordered pair, in our own layout."""
    first, second = np.triu_indices(crew.height, 1)
    probe, reference = crew[first], crew[second]
    same = (probe["subject"] == reference["subject"]) & (probe["eye"] == reference["eye"])
    worse = np.minimum(probe["quality"].to_numpy(), reference["quality"].to_numpy())
    noise = random.normal(size=len(first))
    own = mated + probe["goat"].to_numpy() + 0.003 * (60 - worse) + 0.04 * noise
    other = 0.46 + (probe["lamb"] + reference["lamb"]).to_numpy() + 0.018 * noise
    columns = COLUMNS | {f"_{name}": name for name in extra}
    sides = {"probe": probe, "reference": reference}
    return pl.DataFrame(
        {side + suffix: sides[side][name] for suffix, name in columns.items() for side in sides}
    ).with_columns(score=np.where(same, own, other).round(5))


def write_test(folder, people=40, per_eye=3, seed=0, failures=0, **settings):
    """Write scores.csv and attempts.csv, with `failures` samples that were not acquired."""
    random = np.random.default_rng(seed)
    crew = samples(people, per_eye, random)
    failed = crew["name"].gather(range(0, failures * per_eye, per_eye)).to_list()
    lost = pl.col("probe").is_in(failed) | pl.col("reference").is_in(failed)
    scores = cross_comparison(crew, random, **settings)
    scores.with_columns(score=pl.when(~lost).then("score")).write_csv(folder / "scores.csv")
    outcome = pl.when(pl.col("name").is_in(failed)).then(pl.lit("no_iris")).otherwise(pl.lit("ok"))
    attempts = crew.select("subject", "eye", sample="name", role=pl.lit("both"), outcome=outcome)
    attempts.write_csv(folder / "attempts.csv")
    return folder / "scores.csv"
