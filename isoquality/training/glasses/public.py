"""The labels files of the public sets, from which the shipped models are trained and measured.

python -m isoquality.training.glasses.public DATA THOUSAND_LABELS.csv train|test > labels.csv
"""

import csv
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import typer

from isoquality.training.glasses.labels import read_labels
from isoquality.training.public_sets import Split, images_of, person_of

_SETS = ("casia-thousand", "casia-interval", "mrl-eye", "ubiris-v2", "mmu1")
_MRL_THINNING = 8  # its images are frames of video, most of them nearly alike
_UBIRIS_WEARER = 4  # eyes C7 and C8
_MMU1_WEARING = ("chongpkl2.bmp", "chongpkr2.bmp")  # model-labelled


class PublicImage(NamedTuple):
    file: Path
    glasses: int
    subject: str
    sensor: str


def public_images(root: Path, thousand_labels: Path, split: Split) -> Iterator[PublicImage]:
    """The one wearer in UBIRIS.v2 is held out, as the only test of glasses in colour."""
    thousand = read_labels(thousand_labels, root / "casia-thousand")
    wearing = {label.path for label in thousand if label.glasses}
    wearing |= {p for p in images_of(root, "mrl-eye", "all") if p.name.split("_")[3] == "1"}
    wearing |= {p for p in images_of(root, "mmu1", "all") if p.name in _MMU1_WEARING}
    colour = images_of(root, "ubiris-v2", "all")
    in_colour = [path for path in colour if person_of("ubiris-v2", path) == _UBIRIS_WEARER]
    wearing |= set(in_colour)
    for name in _SETS:
        paths = images_of(root, name, split)
        if name == "mrl-eye" and split == "train":
            paths = paths[::_MRL_THINNING]
        if name == "ubiris-v2":
            paths = [p for p in paths if p not in wearing] + (in_colour if split != "train" else [])
        for path in paths:
            yield PublicImage(path, int(path in wearing), f"{name}/{person_of(name, path)}", name)


def _print_labels(data: Path, thousand_labels: Path, split: Split) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(PublicImage._fields)
    writer.writerows(public_images(data.absolute(), thousand_labels, split))


if __name__ == "__main__":
    typer.run(_print_labels)
