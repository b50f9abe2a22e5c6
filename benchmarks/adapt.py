"""What `train adapt` gains on real cameras, against masks and identities that it never saw.

    python -m benchmarks.adapt [--keep DIR] [casia-interval] [mmu1]

It adapts to the training people's images, without a manifest, and is measured on other people.
"""

import argparse
import os
import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.tables import show
from isoquality._util.parallel import use_one_thread
from isoquality.assessment.assessor import Assessor
from isoquality.output.adaptation import adaptation_text
from isoquality.training.adapt.recipe import STEPS
from isoquality.training.adapt.splitting import encoded
from isoquality.training.adapt.trial import Pairs, matching
from isoquality.training.public_sets import images_of, person_of
from isoquality.training.score.examples import distances_among
from isoquality.training.segmenter import truth
from isoquality.training.segmenter.evaluation import compare
from isoquality.workflows.training.adapt import train_adapt

CAMERAS = ("casia-interval", "mmu1")
HEADER = ["Camera", "Models", "Images", "Iris found", "IoU", "Worst 5 %", "d′", "EER", "CPU, s"]
MMU1_TRAINED = 23  # it has no split of its own: people up to this number


def training_and_tested(root, name):
    """The paths to adapt to, and the other people's paths, each with its truth."""
    tested = zip(images_of(root, name, "test"), truth.named(name, root, None, 0), strict=True)
    if name != "mmu1":
        return images_of(root, name, "train"), list(tested)
    training = [p for p in images_of(root, name, "all") if person_of(name, p) <= MMU1_TRAINED]
    return training, [(path, known) for path, known in tested if path not in training]


def figures(name, tested, models):
    segment = Assessor(models=models).segment
    seen = [(known, segment(known.image)) for _, known in tested]
    overlaps = [compare(found, known)["iou"] for known, found in seen]
    eye = np.unique([str(path.parent) for path, _ in tested], return_inverse=True)[1]
    pairs = Pairs.of(eye, np.array([person_of(name, path) for path, _ in tested]))
    distances = distances_among([encoded(known.image, found) for known, found in seen])
    separation, eer = matching(distances, pairs)
    return [
        len(seen),
        f"{np.mean([found is not None for _, found in seen]):.1%}",
        *(f"{value:.3f}" for value in (np.mean(overlaps), np.quantile(overlaps, 0.05))),
        f"{separation:.2f}",
        f"{eer:.2%}",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cameras", nargs="*", default=CAMERAS)
    parser.add_argument("--keep", type=Path, help="a folder for the adapted models")
    arguments, root, rows = parser.parse_args(), Path(os.environ["ISOQUALITY_DATA"]), []
    use_one_thread()
    for name in arguments.cameras:
        training, tested = training_and_tested(root, name)
        rows.append([name, "open", *figures(name, tested, "open"), ""])
        with TemporaryDirectory() as scratch:
            for path in training:
                shutil.copy(path, scratch)
            models, start = (arguments.keep or Path(scratch)) / name, time.process_time()
            outcome = train_adapt(Path(scratch), models, steps=STEPS)  # with no time limit
            seconds = f"{time.process_time() - start:.0f}"
            print(adaptation_text(outcome, models), flush=True)
            if outcome.improved:
                rows.append(["", "adapted", *figures(name, tested, models), seconds])
    show(HEADER, rows)


if __name__ == "__main__":
    main()
