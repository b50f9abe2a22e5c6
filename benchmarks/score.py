"""How well the score predicts errors on real cameras, and how well any score could.

    python -m benchmarks.score [--models DIR|open] [--jobs N]

Thousand's and Interval's people are those held out from training.
"""

import argparse
import os
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.tables import show
from isoquality._util.parallel import ordered_map, use_one_thread
from isoquality.assessment.assessor import Assessor
from isoquality.models import Models
from isoquality.recognition.manifest import Entry
from isoquality.score import Scorer, save_score
from isoquality.training.score.evaluation import area_of_pairs, discard_area, scores_of
from isoquality.training.score.examples import EyeExaminer, compared, eyes_of
from isoquality.training.score.fitting import MIN_PAIRS, fit
from isoquality.training.score.public import public_entries

SETS = ("casia-thousand", "casia-interval", "casia-v1", "mmu1", "casia-twins", "upol")
MAX_EYES = 200
HEADER = [
    "Camera", "Mated pairs", "`score`", "`usable_iris_area`", "`score`, with copies",
    "`usable_iris_area`, with copies", "Fitted to this camera", "Oracle",
]  # fmt: skip


def tested_eyes(root, name):
    if name in ("casia-thousand", "casia-interval", "mmu1"):
        return eyes_of(public_entries(root, name, "test"))[:MAX_EYES]
    # V1 has a folder for each eye and, within it, for each visit.
    return eyes_of(
        Entry(str(path), path, path.parts[-3], "" if name == "casia-v1" else path.parts[-2])
        for path in sorted((root / name).glob("*/*/*.*"))
    )


def oracle(examples):
    """The area if each sample's quality were its mean distance to its other mates."""
    pairs, distances = (part[examples.of_originals] for part in examples.mates)
    total, count = np.bincount(pairs.ravel(), distances.repeat(2)), np.bincount(pairs.ravel())
    others = (total[pairs] - distances[:, None]) / np.maximum(count[pairs] - 1, 1)
    return area_of_pairs(-others.max(axis=1), distances)


def own_fit(eyes, examples):
    """The area if each half of the eyes is scored by a fit to the other half."""
    halves = [compared(eyes[: len(eyes) // 2]), compared(eyes[len(eyes) // 2 :])]
    if min(half.of_originals.sum() for half in halves) < MIN_PAIRS:
        return np.nan
    scores = []
    for tested, training in (halves, halves[::-1]):
        with TemporaryDirectory() as folder:
            save_score(Path(folder), *fit([training]))
            scores += scores_of(Scorer(Models(folder)), tested)
    return discard_area(scores, examples)


def figures(eyes, scorer):
    examples = compared(eyes)
    usable = [measured.metrics.usable_iris_area or 0 for measured in examples.measurements]
    areas = [
        discard_area(quality, examples, copies)
        for copies in (False, True)
        for quality in (scores_of(scorer, examples), usable)
    ]
    return examples.of_originals.sum(), [*areas, own_fit(eyes, examples), oracle(examples)]


def report(found):
    rows = [[name, f"{pairs:,}", *values] for name, (pairs, values) in found.items()]
    rows.append(["Mean", "", *np.mean([values for _, values in found.values()], axis=0)])
    show(HEADER, [[*r[:2], *("" if np.isnan(v) else f"{v:.2f}" for v in r[2:])] for r in rows])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models")
    parser.add_argument("--jobs", type=int)
    arguments, root = parser.parse_args(), Path(os.environ["ISOQUALITY_DATA"])
    use_one_thread()
    examiner, found = EyeExaminer(Assessor(models=arguments.models), 0), {}
    for name in SETS:
        eyes = ordered_map(examiner, enumerate(tested_eyes(root, name)), jobs=arguments.jobs)
        found[name] = figures(list(eyes), Scorer(Models(arguments.models)))
    report(found)


if __name__ == "__main__":
    main()
