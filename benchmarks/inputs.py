"""The inputs of the table of every feature: the same file names, once small and once large."""

import base64
import json
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from benchmarks.assess import enlarged, sample_images  # first: it sets one thread

# isort: split
import cv2
import numpy as np
import PIL.Image

from benchmarks.report import write_lists
from benchmarks.visible import focal_stack
from isoquality.conformance.suite.cases import Suite
from isoquality.packing.options import Packing
from isoquality.packing.packer import pack
from isoquality.records import Metadata, decode_pixels
from isoquality.synthetic import Eye, render
from tests.sensor.targets import board, captured, edge

VGA, FIVE_MEGAPIXELS = (640, 480), (2560, 1920)
PORTRAIT = (3648, 5472)
DATED = Metadata(capture_time="2024-02-29")  # ISO/IEC 39794-6 requires a year


class Input(NamedTuple):
    """What a writer left in the current folder, and the least that any program must do with it."""

    label: str
    baseline: str
    work: Callable[[], object]
    stdin: bytes = b""


def pictures(label: str, paths: list[Path]) -> Input:
    paths = [path.absolute() for path in paths]
    return Input(label, "decoding", lambda: [cv2.imread(str(p), -1).shape for p in paths])


def saved(label: str, named: dict[str, np.ndarray]) -> Input:
    for name, pixels in named.items():
        cv2.imwrite(name, pixels)
    return pictures(f"{label}, {pixels.shape[1]}×{pixels.shape[0]}", list(map(Path, named)))


def real_eyes(count: int) -> list[Path]:
    Path("drawn").mkdir(exist_ok=True)
    found = sample_images(count, Path("drawn").absolute())
    return [found[number % len(found)] for number in range(count)]


def grey_eye(large: bool) -> np.ndarray:
    (path,) = real_eyes(1)
    return enlarged(path, FIVE_MEGAPIXELS)[0] if large else cv2.imread(str(path), 0)


def eye(large: bool) -> Input:
    (path,) = real_eyes(1)
    if large:
        return saved("JPEG", {"eye.jpg": enlarged(path)[0]})
    return pictures("JPEG, 640×480", [Path(shutil.copy(path, "eye.jpg"))])


def colour(large: bool) -> Input:
    """The first portrait of 20 megapixels if there is one, and else a tinted eye."""
    if large:
        folder = Path(os.environ.get("ISOQUALITY_DATA", "."), "portraits-p3", "images")
        for path in sorted(folder.glob("*.jpg")):
            with PIL.Image.open(path) as header:
                if header.size == PORTRAIT:
                    return pictures("Portrait, 3648×5472", [Path(shutil.copy(path, "colour.jpg"))])
    return saved("JPEG", {"colour.jpg": enlarged(*real_eyes(1), *([] if large else [VGA]))[1]})


def copies(folder: str, count: int) -> list[Path]:
    Path(folder).mkdir()
    return [Path(shutil.copy(p, f"{folder}/{n:03}.jpg")) for n, p in enumerate(real_eyes(count))]


def frames(large: bool) -> Input:
    paths = copies("frames", 200 if large else 10)
    stream = b"".join(p.stat().st_size.to_bytes(4, "big") + p.read_bytes() for p in paths)
    Path("frames.bin").write_bytes(stream)
    return pictures(f"{len(paths)} frames", paths)._replace(stdin=stream)


def two_eye_frames(large: bool) -> Input:
    """One synthetic person, whose lids are too narrow until the last three frames."""
    Path("both").mkdir()
    paths = [Path(f"both/{number:03}.jpg") for number in range(60 if large else 5)]
    for seed, path in enumerate(paths):
        lid = 0.85 if seed >= len(paths) - 3 else 0.3
        eyes = (
            Eye(identity=n, side=side, seed=seed, upper_lid=lid)
            for n, side in enumerate(["right", "left"])
        )
        cv2.imwrite(str(path), np.hstack([render(eye).pixels for eye in eyes]))
    return pictures(f"{len(paths)} frames of two eyes", paths)


def attacks(large: bool) -> Input:
    count, path = 1_000_000 if large else 10_000, Path("attacks.csv").absolute()
    species, noise = ("bona fide", "print", "lens"), np.random.default_rng(0).normal(size=count)
    rows = (f"{n % 1000},{species[n % 3]},{n % 3 + e:.5f}" for n, e in enumerate(noise.tolist()))
    path.write_text("\n".join(["subject,species,score", *rows]))
    options = {"delimiter": ",", "skiprows": 1, "usecols": 2}
    return Input(f"{count:,} scores", "numpy.loadtxt", lambda: np.loadtxt(path, **options))


def manifest(large: bool) -> Input:
    """The subjects are made up, which changes no work: every pair is compared.

    The eyes are tinted, as the regional comparator needs colour.
    """
    paths = copies("samples", 60 if large else 6)
    for path in paths:
        cv2.imwrite(str(path), enlarged(path, VGA)[1])
    lines = [f"{path},{number // 3},left" for number, path in enumerate(paths)]
    Path("manifest.csv").write_text("\n".join(["file,subject,eye", *lines]))
    return pictures(f"{len(paths)} colour images", paths)


def scores(large: bool) -> Input:
    count = 2_000_000 if large else 10_000
    write_lists(count)
    paths = [Path(name).absolute() for name in ("mated.txt", "non-mated.txt")]
    return Input(f"{count:,} scores", "numpy.loadtxt", lambda: list(map(np.loadtxt, paths)))


def photograph(large: bool) -> Input:
    written = saved("PNG", {"eye.png": grey_eye(large)})
    images = {"left": base64.b64encode(Path("eye.png").read_bytes()).decode()}
    Path("pack.json").write_text(json.dumps({"format": "iso19794-6-2011", "images": images}))
    return written


def record(large: bool) -> Input:
    written = pack({"left": grey_eye(large)}, Packing("iso19794-6-2011", metadata=DATED))
    Path("eye.iir").write_bytes(written.data)
    image = written.record.representations[0].payload
    label = f"JPEG 2000, {image.width}×{image.height}"
    return Input(label, "decoding", lambda: decode_pixels(image))


def suite(large: bool) -> Input:
    cases = Suite()
    return pictures("The suite", [cases.folder / c.file for c in cases.cases_at("end-to-end")])


def _shape(large: bool) -> tuple[int, int]:
    return (FIVE_MEGAPIXELS if large else VGA)[::-1]


def slanted_edge(large: bool) -> Input:
    return saved("PNG", {"edge.png": captured(edge(shape=_shape(large)), 2)})


def flats(large: bool) -> Input:
    light = np.full(_shape(large), 150.0)
    return saved("3 PNGs", {f"flat{n}.png": captured(light, 2, n) for n in range(3)})


def checkerboard(large: bool) -> Input:
    light = board(64 if large else 32, shape=_shape(large))
    return saved("PNG", {"board.png": captured(light, 2)})


def stack(large: bool) -> Input:
    shaken = focal_stack(grey_eye(large), np.random.default_rng(0), shake=4)
    return saved("3 PNGs", {f"focus{n}.png": pixels for n, pixels in enumerate(shaken)})
