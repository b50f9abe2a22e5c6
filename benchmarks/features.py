"""Each feature as a command and as a Python statement, both run in the folder of its input."""

import sys
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from benchmarks import inputs
from benchmarks.report import LISTS, SCIKIT_LEARN

ASSESSOR = "import isoquality as iq; assessor = iq.Assessor()"
SENSOR = "from isoquality.sensor import *"
ASSESS = "/v1/assess"
RECORDS = "from isoquality.records import *"


class Request(NamedTuple):
    """The same work over HTTP, and through `stream` if it is an assessment."""

    route: str
    files: str  # a pattern; each file is one request
    options: tuple[str, ...] = ()


class Feature(NamedTuple):
    name: str
    writer: Callable[[bool], inputs.Input]
    arguments: list
    setup: str
    statement: str
    sizes: tuple[str, ...] = ("small", "large")
    python: str = sys.executable
    request: Request | None = None


def ours(
    name: str,
    writer: Callable,
    line: str,
    setup: str,
    statement: str,
    request: Request | None = None,
) -> Feature:
    arguments = [sys.executable, "-m", "isoquality", *line.split()]
    return Feature(name, writer, arguments, setup, statement, request=request)


def assessing(peer_python: str | None) -> Iterator[Feature]:
    statement = "assessor.assess('eye.jpg')"
    segmenters = [("segmenter", name) for name in ("neural", "fast", "robust", "face")]
    for option, name in [*segmenters, ("models", "open"), ("models", "none")]:
        line = f"assess eye.jpg --format jsonl --{option} {name}"
        setup = f"import isoquality as iq; assessor = iq.Assessor({option}='{name}')"
        request = Request(ASSESS, "eye.jpg", (f"--{option}", name))
        yield ours(f"assess, {name}", inputs.eye, line, setup, statement, request)
    if peer_python:
        arguments = [Path(peer_python).with_name("iris-iqm"), "eye.jpg"]
        code = "import iris_iqm", "iris_iqm.evaluate('eye.jpg')"
        yield Feature("Peer: iris-iqm", inputs.eye, arguments, *code, ("small",), peer_python)
    line, statement = "assess colour.jpg --format jsonl", "assessor.assess('colour.jpg')"
    yield ours(
        "assess, colour", inputs.colour, line, ASSESSOR, statement, Request(ASSESS, "colour.jpg")
    )
    yield ours(
        "stream",
        inputs.frames,
        "stream",
        f"{ASSESSOR}; from isoquality import assess_stream",
        "list(assess_stream(open('frames.bin', 'rb'), assessor, None))",
        Request(ASSESS, "frames/*"),
    )
    yield ours(
        "select",
        inputs.frames,
        "select frames",
        f"{ASSESSOR}; from isoquality.capture.frames import frames_in",
        "iq.Capture(assessor, seconds=None, max_frames=None, enough=None).run(frames_in('frames'))",
    )
    yield ours(
        "enrol",
        inputs.two_eye_frames,
        "enrol both --to iso19794-6-2011 -o person.iir",
        ASSESSOR,
        "iq.enrol_files('person.iir', iq.Packing('iso19794-6-2011'), 'both', assessor=assessor)",
    )


def auditing() -> Iterator[Feature]:
    for name in ("iris-code", "regional", "lbp-src", "periocular", "fused"):
        yield ours(
            f"compare, {name}",
            inputs.manifest,
            f"compare manifest.csv -o scores.csv --jobs 1 --comparator {name}",
            "from isoquality.output.score_file import compare",
            f"compare('manifest.csv', 'scores.csv', '{name}', jobs=1)",
        )
    setup = "from isoquality.performance import *; from isoquality.output.report import *"
    options = "Options(polarity='similarity', mated='mated.txt', non_mated='non-mated.txt')"
    for name in ("json", "html"):
        line = f"report --similarity {' '.join(LISTS)} -o out --format {name}"
        statement = f"write_report(analyse({options}), 'out', ['{name}'])"
        yield ours(f"report, {name.upper()}", inputs.scores, line, setup, statement)
    yield ours(
        "report-attacks",
        inputs.attacks,
        "report-attacks attacks.csv --attack-is high --format json -o attacks",
        f"{setup}; from isoquality import make_attack_report as write",
        "write(AttackOptions(scores='attacks.csv', attack_is='high'), 'attacks', ['json'])",
    )
    if find_spec("sklearn"):
        files = ["mated.txt", "non-mated.txt"]
        arguments = [sys.executable, "-c", SCIKIT_LEARN, *files]
        setup = f"import sys; sys.argv[1:] = {files}"
        yield Feature("Peer: scikit-learn's DET", inputs.scores, arguments, setup, SCIKIT_LEARN)


def records() -> Iterator[Feature]:
    yield ours(
        "record pack",
        inputs.photograph,
        "record pack --left eye.png --to iso19794-6-2011 -o packed.iir",
        f"{ASSESSOR}; from isoquality.packing import Packing, pack",
        "pack({'left': 'eye.png'}, Packing('iso19794-6-2011'), assessor=assessor)",
        Request("/v1/records/pack", "pack.json"),
    )
    yield ours(
        "record check",
        inputs.record,
        "record check eye.iir",
        f"{ASSESSOR}; {RECORDS}; from isoquality.conformance.level3 import Level3",
        "check_record('eye.iir', level3=Level3(assessor.segment))",
        Request("/v1/records/check", "eye.iir"),
    )
    for verb, options, statement in (
        ("show", "", "read_record('eye.iir')"),
        (
            "convert",
            "--to iso39794-6 -o eye.der",
            "convert_record('eye.iir', 'iso39794-6', 'eye.der')",
        ),
        ("extract", "-o images", "extract_images('eye.iir', 'images')"),
    ):
        line = f"record {verb} eye.iir {options}"
        served = (
            Request("/v1/records/convert?to=iso39794-6", "eye.iir") if verb == "convert" else None
        )
        yield ours(f"record {verb}", inputs.record, line, RECORDS, statement, served)


def sensors() -> Iterator[Feature]:
    setup, statement = "from isoquality.conformance.suite.run import run_suite", "run_suite(jobs=1)"
    suite = ours("conformance run", inputs.suite, "conformance run --jobs 1", setup, statement)
    yield suite._replace(sizes=("small",))
    yield ours(
        "sensor mtf",
        inputs.slanted_edge,
        "sensor mtf edge.png --pixels-per-mm 15.7",
        SENSOR,
        "measure_mtf(load_frame('edge.png'), 15.7)",
    )
    yield ours(
        "sensor snr",
        inputs.flats,
        "sensor snr flat0.png flat1.png flat2.png",
        SENSOR,
        "measure_snr(load_frame(f'flat{n}.png') for n in range(3))",
    )
    yield ours(
        "sensor scale",
        inputs.checkerboard,
        "sensor scale board.png --square-mm 2",
        SENSOR,
        "measure_scale(load_frame('board.png'), 2)",
    )
    yield ours(
        "sensor validate",
        inputs.frames,
        "sensor validate frames -o validation --jobs 1",
        f"{ASSESSOR}; from isoquality.conformance.validation import *",
        "validate_sensor(Submission(Path('frames')), assessor, jobs=1)",
    )
    yield ours(
        "all-in-focus",
        inputs.stack,
        "all-in-focus focus0.png focus1.png focus2.png -o sharp.png",
        "from isoquality.all_in_focus import fuse",
        "fuse([f'focus{n}.png' for n in range(3)])",
    )


def features(peer_python: str | None) -> list[Feature]:
    return [*assessing(peer_python), *auditing(), *records(), *sensors()]
