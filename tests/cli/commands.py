"""One small, valid use of every command, with the files that it reads and writes."""

import io
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from isoquality.imaging.geometry import Circle
from isoquality.packing import Packing, pack_to_file
from isoquality.synthetic import Eye
from tests.cli.test_glasses import write_set
from tests.conformance.test_check import perfect, saved
from tests.eyes import encoded, rendered, save, write_people
from tests.sensor.targets import board, captured, edge


class Use(NamedTuple):
    """Inputs are below `in/` and outputs below `out/`; a pattern may stand for several."""

    arguments: str
    public: str = ""  # outputs that anyone may read
    private: str = ""  # outputs that hold an eye
    prints: bool = True
    replaces: bool = True  # whether it writes over what is there

    @property
    def outputs(self):
        return [f"out/{name}" for name in (self.public + " " + self.private).split()]


TO = "--to iso19794-6-2011"
USES = {
    "all-in-focus": Use("in/eyes/a.png in/eyes/b.png -o out/f.png", private="f.png"),
    "assess": Use(
        "in/eyes -j 1 -o out/r.csv --masks out/m --overlays out/o --html out/p.html "
        "--embed-pictures",
        "r.csv",
        "m/*.png o/*.png p.html",
        prints=False,
    ),
    "assess (page)": Use("in/eyes -j 1 --html out/p.html", "p.html"),
    "compare": Use("in/pair.csv -j 1 -o out/s.csv", "s.csv s.attempts.csv", prints=False),
    "compare (parquet)": Use(
        "in/pair.csv -j 1 -o out/s.parquet", "s.parquet s.attempts.csv", prints=False
    ),
    "conformance check": Use("in/results.csv --html out/p.html --junit out/j.xml", "p.html j.xml"),
    "conformance export": Use("out", "README.md **/*", prints=False, replaces=False),
    "conformance run": Use("--level records --html out/p.html --junit out/j.xml", "p.html j.xml"),
    "demo": Use("-o out", "overlays/*.png **/*"),
    "enrol": Use(f"--left in/eyes --missing right:missing {TO} -o out/e.iir", private="e.iir"),
    "evaluate glasses": Use(
        "in/glasses/labels.csv --models shipped --errors out/e.png", private="e.png"
    ),
    "evaluate lenses": Use("in/lenses.csv --scores out/s.csv", "s.csv"),
    "evaluate segmentation": Use("in/labelled"),
    "plan-crew": Use("fnmr --limit 0.02"),
    "policy reasons": Use(""),
    "policy show": Use("in/policy.toml"),
    "record check": Use("in/eye.iir --level 2"),
    "record convert": Use("in/eye.iir --to json -o out/e.json", private="e.json", prints=False),
    "record extract": Use("in/eye.iir -o out", private="*.jp2"),
    "record pack": Use(f"in/eyes/a.png {TO} -o out/e.iir", private="e.iir", prints=False),
    "record show": Use("in/eye.iir"),
    "report": Use("in/scores.csv --distance --format json,csv -o out", "report.json report.csv"),
    "report-attacks": Use("in/attacks.csv --attack-is high --format json -o out", "report.json"),
    "select": Use("in/eyes --top 1 -o out", "selection.json", "best-1.png"),
    "sensor mtf": Use("in/edge.png --pixels-per-mm 16"),
    "sensor profile": Use(""),
    "sensor scale": Use("in/board.png --square-mm 2"),
    "sensor snr": Use("in/flat0.png in/flat1.png"),
    "sensor targets": Use("-o out/t.pdf", "t.pdf", prints=False),
    "sensor validate": Use("in/eyes -j 1 -o out --embed-pictures", "*.json", "*.html"),
    "stream": Use(""),
    "train adapt": Use(
        "in/people --manifest in/people.csv --steps 1 -o out", "policy.toml *.onnx *.npz"
    ),
    "train glasses": Use(
        "in/glasses/labels.csv --detector bsif --steps 1 -o out", "*.npz", prints=False
    ),
    "train lenses": Use("in/lenses.csv --steps 1 -o out", "*.onnx", prints=False),
    "train roll": Use("in/eyes --steps 1 -o out", "*.onnx", prints=False),
    "train score": Use("in/many.csv -j 1 -o out", "score.npz", prints=False),
    "train segmenter": Use("in/labelled --steps 1 -o out", "*.onnx", prints=False),
}
# These write no file, and run until they are stopped.
UNTIL_STOPPED = {"serve"}
# This one runs the other `train` commands in turn, and ends well only after an hour of training.
COMPOSED = {"train open"}


def command_of(name):
    return name.partition(" (")[0]


def standard_input():
    return io.TextIOWrapper(io.BytesIO(len(encoded()).to_bytes(4, "big") + encoded()))


def write_inputs(folder):
    small = Eye(width=200, height=160, iris=Circle(100, 80, 55))
    save(folder / "eyes/a.png")
    save(folder / "eyes/b.png", Eye(seed=1))
    pack_to_file(folder / "eye.iir", {"left": encoded()}, Packing("iso19794-6-2011"))
    write_set(folder / "glasses", range(3))
    saved(folder / "results.csv", perfect())
    save(folder / "labelled/images/eye.png", small)
    (folder / "labelled/masks").mkdir()
    mask = rendered(small).segmentation.mask
    cv2.imwrite(str(folder / "labelled/masks/eye.png.png"), mask)
    for number in range(21):
        save(folder / f"many/{number}.png", replace(small, seed=number))
    write_people(folder, people=10, captures=4)
    flat = np.full((200, 200), 128.0)
    charts = {"edge": edge(), "board": board(), "flat0": flat, "flat1": flat}
    for seed, (name, light) in enumerate(charts.items()):
        cv2.imwrite(str(folder / f"{name}.png"), captured(light, 1, seed))
    header = "file,subject,eye\n"
    texts = {
        "policy.toml": "extends = 'enrolment'\ndescription = 'blur ≤ 2'",
        "lenses.csv": "file,patterned_lens\neyes/a.png,0\neyes/b.png,0\n",
        "pair.csv": header + "eyes/a.png,ann,left\neyes/b.png,ann,left\n",
        "many.csv": header + "".join(f"many/{n}.png,ann,left\n" for n in range(21)),
        "attacks.csv": "subject,species,score\n"
        + "".join(f"{n},bona fide,0.1{n}\n{n},print,0.8{n}\n" for n in range(5)),
        "scores.csv": "probe_subject,reference_subject,score\n"
        + "".join(f"{a},{b},{0.2 if a == b else 0.4}{a}\n" for a in range(5) for b in range(5)),
    }
    for name, text in texts.items():
        (folder / name).write_text(text, "utf-8")
