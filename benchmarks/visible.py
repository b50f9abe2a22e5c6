"""The classical segmenters' speed, the visible-light comparators, and all-in-focus.

    python -m benchmarks.visible [--peer-python PEER/bin/python] [--split train] [PART...]

Images come from ISOQUALITY_DATA. `isoquality evaluate segmentation` measures the masks.
"""

import argparse
import os
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from isoquality._util.parallel import use_one_thread

use_one_thread()  # before numpy loads

import cv2  # noqa: E402
import numpy as np  # noqa: E402
from rich.console import Console  # noqa: E402
from rich.table import Table  # noqa: E402

from benchmarks.assess import Row  # noqa: E402
from benchmarks.timing import timed  # noqa: E402
from isoquality import Image, load_image  # noqa: E402
from isoquality.all_in_focus import fuse  # noqa: E402
from isoquality.performance import Options, analyse_scores  # noqa: E402
from isoquality.recognition.comparators.registry import load_comparator  # noqa: E402
from isoquality.segmentation import load_segmenter  # noqa: E402
from isoquality.training.public_sets import images_of  # noqa: E402

CLASSICAL = ("fast", "robust", "face")
# iris-iqm stops with an error on some half-faces; its time until then is a lower bound.
PEER_MEAN = """
import contextlib, iris_iqm, sys, time
start = time.process_time()
for path in sys.argv[1:]:
    with contextlib.suppress(IndexError):
        iris_iqm.evaluate(path)
print(1000 * (time.process_time() - start) / len(sys.argv[1:]))
"""
LIGHT_FIELD_PAPER = {"lbp-src": "1.20 %", "periocular": "12.04 %", "fused": "0.81 %"}


def distances(
    name: str,
    images: list[Image],
    found: list,
    *,
    alone: bool = False,
    takes: np.ndarray | None = None,
) -> np.ndarray:
    """Each image against those of other `takes`, together or `alone`. A failure is NaN."""
    takes = np.arange(len(images)) if takes is None else takes
    comparator = load_comparator(name)
    encoded = [
        seen and comparator.encode(image, seen) for image, seen in zip(images, found, strict=True)
    ]
    usable = np.flatnonzero([features is not None for features in encoded])
    stacked = comparator.stacked(encoded, len(images))
    matrix = np.full((len(images), len(images)), np.nan)
    for index in usable:
        own = comparator.prepared(encoded[index])
        others = usable[takes[usable] != takes[index]]
        for chosen in others[others > index, None] if alone else [others]:
            matrix[index, chosen] = comparator.distances(own, stacked, chosen)
    return matrix


def rates(mated: np.ndarray, non_mated: np.ndarray) -> tuple[float, float]:
    """The EER in per cent, failures counted as non-matches, and d′ without them."""
    options = Options(polarity="distance")
    worst = np.nanmax(non_mated) + 1
    counted = analyse_scores(*(np.nan_to_num(s, nan=worst) for s in (mated, non_mated)), options)
    spread = np.sqrt((np.nanvar(mated) + np.nanvar(non_mated)) / 2)
    return 100 * counted.verification.eer, (np.nanmean(non_mated) - np.nanmean(mated)) / spread


def pair_rates(
    matrix: np.ndarray, eyes: np.ndarray, takes: np.ndarray | None = None
) -> tuple[float, float]:
    takes = np.arange(len(eyes)) if takes is None else takes
    first, second = np.nonzero(takes[:, None] < takes)
    scores, mated = matrix[first, second], eyes[first] == eyes[second]
    return rates(scores[mated], scores[~mated])


def five_of_each(options: argparse.Namespace, count: int) -> tuple[list[Image], np.ndarray]:
    """The first five different images of each of the first eyes of CASIA-Thousand's split."""
    by_eye = defaultdict(list)
    for path in images_of(options.data, "casia-thousand", options.split):
        by_eye[path.parent].append(path)
    images = []
    for paths in list(by_eye.values())[:count]:
        images += map(load_image, list(dict.fromkeys(path.read_bytes() for path in paths))[:5])
    return images, np.repeat(np.arange(count), 5)


def ubiris(options: argparse.Namespace) -> Iterable[Row]:
    paths = images_of(options.data, "ubiris-v2", options.split)
    images, eyes = list(map(load_image, paths)), np.array([p.name.split("_")[0] for p in paths])
    found = list(map(load_segmenter(options.segmenter), images))
    runs = [(name, False) for name in ("iris-code", "regional", *LIGHT_FIELD_PAPER)]
    for name, alone in [*runs, ("periocular", True)]:
        eer, d_prime = pair_rates(distances(name, images, found, alone=alone), eyes)
        label = f"UBIRIS.v2, {name}{', one to one' * alone}"
        yield label, f"d′ {d_prime:.2f}, EER {eer:.1f} %", "thesis 1.15, NICE.II 2.57"


def light_field(options: argparse.Namespace) -> Iterable[Row]:
    """Each image in turn is the probe. An eye's distance is that of its nearest reference."""
    images, eyes = five_of_each(options, 84)
    found = list(map(load_segmenter(options.segmenter), images))
    takes = np.arange(len(images)) % 5
    for name, paper in LIGHT_FIELD_PAPER.items():
        matrix = distances(name, images, found, takes=takes)
        nearest = np.fmin.reduce(matrix.reshape(len(images), -1, 5), axis=2)
        own = eyes[:, None] == np.arange(84)
        eer, _ = rates(nearest[own], nearest[~own])
        single, d_prime = pair_rates(matrix, eyes, takes)
        yield f"84 eyes, {name}", f"EER {eer:.2f} %", f"paper {paper}"
        yield "  each reference by itself", f"EER {single:.2f} %, d′ {d_prime:.2f}", ""


def focal_stack(sharp: np.ndarray, rng: np.random.Generator, shake: float) -> list[np.ndarray]:
    """Three frames, each sharp in every third of some slanted bands 80 pixels wide."""
    rows, columns = np.indices(sharp.shape)
    angle = rng.uniform(0, np.pi)
    bands = (np.cos(angle) * columns + np.sin(angle) * rows) // 80 % 3
    blurred = cv2.GaussianBlur(sharp, (0, 0), 5)
    frames = [np.where(bands == band, sharp, blurred) for band in range(3)]
    for index in (1, 2) if shake else ():
        move = np.c_[np.eye(2), rng.uniform(-shake, shake, 2)]
        size = sharp.shape[::-1]
        frames[index] = cv2.warpAffine(
            frames[index], move, size, None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT
        )
    return frames


def all_in_focus(options: argparse.Namespace) -> Iterable[Row]:
    images, eyes = five_of_each(options, 30)
    kinds, gains = (
        {"sharp original": images, "best frame": [], "all in focus": []},
        defaultdict(list),
    )
    for index, image in enumerate(images):
        shake = 4 * (index % 2)
        stack = focal_stack(image.grey, np.random.default_rng(index), shake)
        still = focal_stack(image.grey, np.random.default_rng(index), 0)
        best = max(still, key=lambda frame, sharp=image.grey: cv2.PSNR(frame, sharp))
        fused = fuse(stack).image
        gains[shake].append(cv2.PSNR(fused.grey, image.grey) - cv2.PSNR(best, image.grey))
        kinds["best frame"].append(load_image(best))
        kinds["all in focus"].append(fused)
    for shake, found in gains.items():
        value = f"{np.mean(found):.1f} dB, least {min(found):.1f}"
        yield f"Gain over the best frame, moved up to {shake} px", value, ""
    segment = load_segmenter(options.segmenter)
    for kind, each in kinds.items():
        eer, d_prime = pair_rates(distances("iris-code", each, list(map(segment, each))), eyes)
        yield f"iris-code, {kind}", f"EER {eer:.2f} %, d′ {d_prime:.2f}", ""
    for folder in sorted((options.data / "focus-stack").iterdir()):
        fused, spent = timed(fuse, sorted(folder.iterdir()))
        yield f"{len(fused.frames)} frames of {folder.name}", f"{spent / 1000:.1f} s", ""


def no_eye(options: argparse.Namespace) -> Iterable[Row]:
    scenes = list(map(load_image, sorted(options.data.glob("lytro/pairs/*-B.*"))))
    faces = list(map(load_image, sorted(options.data.glob("miche/halfface/*"))))
    for name in ("neural", *CLASSICAL):
        segment = load_segmenter(name)
        for label, images in (("half-faces", faces), ("scenes", scenes)):
            count = sum(segment(image) is not None for image in images)
            yield f"{name}: {label} given an iris", f"{count} of {len(images)}", ""


def speed(options: argparse.Namespace) -> Iterable[Row]:
    """CPU time, decoding included."""
    thousand = images_of(options.data, "casia-thousand", options.split)[::500]
    with tempfile.TemporaryDirectory() as folder:
        colour = [Path(folder, f"{index}.png") for index in range(4)]
        for path, source in zip(
            colour, images_of(options.data, "ubiris-v2", options.split)[::30], strict=False
        ):
            cv2.imwrite(str(path), cv2.resize(cv2.imread(str(source)), (640, 480)))
        large = sorted(options.data.glob("miche/halfface/*_R_*"))
        for label, paths in (
            ("640×480 grey", thousand),
            ("640×480 colour", colour),
            ("3 MP colour", large),
        ):
            yield from _timed(label, paths, options.peer_python)


def _timed(label: str, paths: list[Path], peer_python: str | None) -> Iterable[Row]:
    peer = None
    if peer_python:
        peer = float(subprocess.check_output([peer_python, "-c", PEER_MEAN, *paths]))
        yield f"{label}, iris-iqm", f"{peer:.0f} ms", ""
    for name in CLASSICAL:
        segment = load_segmenter(name)
        segment(load_image(paths[0]))
        spent = timed(list, map(segment, map(load_image, paths)))[1] / len(paths)
        yield f"{label}, {name}", f"{spent:.0f} ms", f"{peer / spent:.1f}× iris-iqm" if peer else ""


def matching(options: argparse.Namespace) -> Iterable[Row]:
    """CPU time for one probe. The gallery repeats 20 templates, which costs no less."""
    images, _ = five_of_each(options, 4)
    found = list(map(load_segmenter(options.segmenter), images))
    for name in LIGHT_FIELD_PAPER:
        comparator = load_comparator(name)
        encoded = list(map(comparator.encode, images, found))
        stacked = comparator.stacked(encoded * 100, 100 * len(encoded))
        for count in (60, 2000):
            chosen = np.arange(count)
            spent = min(timed(comparator.distances, one, stacked, chosen)[1] for one in encoded[:5])
            yield f"{name}, {count} references", f"{spent:.1f} ms", ""


PARTS = {
    part.__name__.replace("_", "-"): part
    for part in (speed, matching, no_eye, ubiris, light_field, all_in_focus)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; by default all")
    parser.add_argument("--peer-python", help="an interpreter that has iris-iqm")
    parser.add_argument("--segmenter", default="neural")
    parser.add_argument("--split", choices=["test", "train"], default="test")
    options = parser.parse_args()
    options.data = Path(os.environ["ISOQUALITY_DATA"])
    table = Table("Measure", "Value", "Compared", box=None)
    for part in options.parts or PARTS:
        for row in PARTS[part](options):
            table.add_row(*row)
    Console(width=120).print(table)


if __name__ == "__main__":
    main()
