"""Time and peak memory of every feature, through each interface, on small and large inputs.

    python -m benchmarks [--peer-python PEER/bin/python] [FEATURE...]

Eyes are held-out people of CASIA-Iris-Thousand if ISOQUALITY_DATA has it, and else synthetic.
Linux only: it reads /proc.
"""

import argparse
import json
import os
import platform
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import cache
from pathlib import Path

from benchmarks.features import ASSESS, Feature, Request, features
from benchmarks.inputs import Input
from benchmarks.round_trips import http_ms, stream_ms
from benchmarks.tables import show
from benchmarks.timing import command, least_ms

# One process for each feature. The first call loads what is lazy; quick calls are repeated.
IN_PYTHON = r"""
import json, os, re, sys, time
from pathlib import Path
result, setup, statement, *folders = sys.argv[1:]
names, code, rows = {"Path": Path}, compile(statement, "<statement>", "exec"), []
exec(setup, names)
for folder in folders:
    os.chdir(folder)
    if not rows:
        exec(code, names)
    times = []
    while len(times) < 20 and sum(times) < 0.4:
        start = time.process_time()
        exec(code, names)
        times.append(time.process_time() - start)
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    rows.append([1000 * min(times), int(peak[1]) / 1024])
Path(result).write_text(json.dumps(rows))
"""
HEADER = [
    "Feature",
    "Input",
    "Command, s",
    "MB",
    "Python, ms",
    "MB",
    "`stream`, ms",
    "HTTP, ms",
    "Baseline, ms",
    "Ratio",
]


@cache
def prepared(writer: Callable[[bool], Input], folder: Path) -> tuple[Input, float]:
    """An input, written once, and the time of its baseline."""
    folder.mkdir(exist_ok=True)
    with chdir(folder):
        written = writer(folder.name == "large")
    return written, least_ms(written.work, rounds=3)


def milliseconds(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{value:.2g}"


def round_trips(request: Request | None, folder: Path) -> list[str]:
    if request is None:
        return ["", ""]
    bodies = [path.read_bytes() for path in sorted(folder.glob(request.files))]
    streamed = milliseconds(stream_ms(request.options, bodies)) if request.route == ASSESS else ""
    return [streamed, milliseconds(http_ms(request.options, request.route, bodies))]


def rows_of(feature: Feature, scratch: Path) -> Iterator[list[str]]:
    folders = [scratch / size for size in feature.sizes]
    given = [prepared(feature.writer, folder) for folder in folders]
    result = scratch / "result.json"
    code = [IN_PYTHON, result, feature.setup, feature.statement, *folders]
    subprocess.run([feature.python, "-c", *code], stdout=subprocess.DEVNULL, check=True)
    calls = json.loads(result.read_text())
    for folder, (written, baseline), (call, peak) in zip(folders, given, calls, strict=True):
        whole = command(feature.arguments, folder, written.stdin)
        yield [
            feature.name if folder == folders[0] else "",
            written.label,
            f"{whole.cpu:.2f}",
            f"{whole.megabytes:.0f}",
            milliseconds(call),
            f"{peak:.0f}",
            *round_trips(feature.request, folder),
            f"{milliseconds(baseline)} {written.baseline}",
            milliseconds(call / baseline),
        ]


def hardware() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = model[1] if model else platform.machine()
    cores = len(os.sched_getaffinity(0))
    return f"{processor}, {cores} cores, Python {platform.python_version()}."


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="FEATURE", help="how its name starts")
    parser.add_argument("--peer-python", type=os.path.abspath, help="one that has iris-iqm")
    options = parser.parse_args()
    starts = tuple(options.names or [""])
    chosen = [each for each in features(options.peer_python) if each.name.startswith(starts)]
    if not chosen:
        parser.error("no feature has such a name")
    if data := os.environ.get("ISOQUALITY_DATA"):  # the inputs are written from another folder
        os.environ["ISOQUALITY_DATA"] = str(Path(data).absolute())
    with tempfile.TemporaryDirectory() as scratch:
        show(HEADER, (row for feature in chosen for row in rows_of(feature, Path(scratch))))
    print(hardware())


if __name__ == "__main__":
    main()
