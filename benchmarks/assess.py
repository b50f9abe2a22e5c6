"""Speed and memory of `assess`, beside iris-iqm.

    python -m benchmarks.assess --peer-python PEER/bin/python [PART...]

Images are held-out people of CASIA-Iris-Thousand if ISOQUALITY_DATA has it, and else synthetic.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from statistics import mean, median

from isoquality._util.parallel import use_one_thread

use_one_thread()  # before numpy loads; the commands that we start inherit it

import cv2  # noqa: E402
import numpy as np  # noqa: E402
from rich.console import Console  # noqa: E402
from rich.table import Table  # noqa: E402

import isoquality as iq  # noqa: E402
from benchmarks.timing import command, cpu_ms  # noqa: E402
from isoquality.assessment.detection import run_detectors  # noqa: E402
from isoquality.metrics.measurement import measure_checked  # noqa: E402
from isoquality.output.assessment.rows import json_line  # noqa: E402
from isoquality.synthetic import Eye, render  # noqa: E402
from isoquality.training.public_sets import images_of  # noqa: E402

ASSESS = [sys.executable, "-m", "isoquality", "assess", "--format", "jsonl"]
PEER_LOOP = """
import iris_iqm, sys, time
for line in sys.stdin:
    start = time.process_time()
    iris_iqm.evaluate(line.rstrip("\\n"))
    print(1000 * (time.process_time() - start), flush=True)
"""

Row = tuple[str, str, str]


def sample_images(count: int, scratch: Path) -> list[Path]:
    real = images_of(Path(os.environ.get("ISOQUALITY_DATA", scratch)), "casia-thousand", "test")
    if real:
        return real[:: max(1, len(real) // count)][:count]
    paths = [scratch / f"{number}.jpg" for number in range(min(count, 40))]
    for number, path in enumerate(paths):
        cv2.imwrite(str(path), render(Eye(identity=number, seed=number)).pixels)
    return paths


@contextmanager
def peer_timer(python: str) -> Iterator[Callable[[Path], float]]:
    """A function that gives iris-iqm's milliseconds for an image, from one lasting process."""
    pipe = subprocess.PIPE
    with subprocess.Popen([python, "-c", PEER_LOOP], stdin=pipe, stdout=pipe, text=True) as peer:

        def milliseconds(path: Path) -> float:
            print(path, file=peer.stdin, flush=True)
            return float(peer.stdout.readline())

        yield milliseconds


def stage_times(assessor: iq.Assessor, paths: list[Path]) -> dict[str, float]:
    """The mean of each stage."""
    spent: dict[str, float] = defaultdict(float)

    @contextmanager
    def stage(name: str):
        start = time.process_time()
        yield
        spent[name] += 1000 * (time.process_time() - start) / len(paths)

    for path in paths:
        with stage("read and decode"):
            image = iq.load_image(path)
        with stage("segment"):
            found = assessor.segment(image)
        with stage("metrics and estimates"):
            measured = measure_checked(image.grey, found, image.masked)
        for detector in assessor.stages.detectors:
            with stage(detector.name):
                run_detectors([detector], image, found, measured)
        with stage("score"):
            assessor.stages.scorer.score(measured)
    return spent


def one_core(paths: list[Path], options: argparse.Namespace, scratch: Path) -> Iterable[Row]:
    assessor = iq.Assessor()
    result = assessor.assess(paths[0])
    times, peer_times, stages = [], [], []
    step = max(1, len(paths) // options.peer_images)
    with peer_timer(options.peer_python) if options.peer_python else nullcontext() as time_peer:
        if time_peer:
            time_peer(paths[0])
        # The two programs take turns, so that both meet the same load on the machine.
        for start in range(0, len(paths), step):
            turn = paths[start : start + step]
            peer_times += [time_peer(turn[0])] if time_peer else []
            stages.append(stage_times(assessor, turn))
            times += [cpu_ms(partial(assessor.assess, path)) for path in turn]
    spent = {name: mean(stage[name] for stage in stages) for name in stages[0]}
    if peer := peer_times and mean(peer_times):
        yield "iris-iqm, mean", f"{peer:.0f} ms", ""

    def row(name: str, milliseconds: float) -> Row:
        return (
            name,
            f"{milliseconds:.2f} ms",
            f"{peer / milliseconds:.0f}× iris-iqm" if peer else "",
        )

    yield row("Full assessment, mean", mean(times))
    yield row("Less glasses", mean(times) - spent["glasses"])
    yield row("Less glasses and score", mean(times) - spent["glasses"] - spent["score"])
    slow = np.percentile(times, 99)
    yield "99th percentile", f"{slow:.2f} ms", f"{slow / median(times):.2f}× the median"
    for name, milliseconds in spent.items():
        yield f"  {name}", f"{milliseconds:.2f} ms", ""
    yield "  policy and result (the rest)", f"{mean(times) - sum(spent.values()):.2f} ms", ""
    line = median(cpu_ms(lambda: json_line(result)) for _ in range(100))
    yield "Writing a JSON line", f"{line:.2f} ms", ""


def cold_start(paths: list[Path], options: argparse.Namespace, scratch: Path) -> Iterable[Row]:
    def best(arguments: list) -> np.ndarray:
        return np.min([command([*arguments, paths[0]]) for _ in range(3)], axis=0)

    ours = best(ASSESS)
    peer = options.peer_python and best([Path(options.peer_python).with_name("iris-iqm")])
    for index, clock in enumerate(("wall", "CPU")):
        ratio = f"{peer[index] / ours[index]:.1f}× iris-iqm" if options.peer_python else ""
        yield f"Cold start, one image, {clock}", f"{ours[index]:.2f} s", ratio


def file_list(paths: list[Path], count: int, scratch: Path) -> Path:
    listed = scratch / "list.txt"
    listed.write_text("".join(f"{paths[n % len(paths)]}\n" for n in range(count)))
    return listed


def cluster(paths: list[Path], options: argparse.Namespace, scratch: Path) -> Iterable[Row]:
    """What the two processes that do not scale cost per file, start-up included."""
    from distributed import LocalCluster

    listed, loopback = file_list(paths, options.batch, scratch), "127.0.0.1:0"
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=loopback,
        worker_dashboard_address=loopback,
    ) as local:
        start = time.process_time()
        _, client, _ = command(
            [*ASSESS, "--files-from", listed, "--scheduler", local.scheduler_address]
        )
        scheduler = time.process_time() - start
    for name, seconds in (("the command", client), ("the scheduler", scheduler)):
        yield f"Dask, CPU of {name}", f"{1000 * seconds / options.batch:.2f} ms a file", ""


def workers(paths: list[Path], options: argparse.Namespace, scratch: Path) -> Iterable[Row]:
    listed = file_list(paths, options.batch, scratch)
    runs = [command([*ASSESS, "--files-from", listed, "--jobs", jobs]) for jobs in "12"]
    for jobs, (wall, cpu, peak) in enumerate(runs, 1):
        note = (
            f"{runs[0][0] / wall:.2f}× one; {1000 * cpu / options.batch:.2f} ms CPU; {peak:.0f} MB"
        )
        yield f"{options.batch} files, --jobs {jobs}", f"{options.batch / wall:.0f} a second", note


def enlarged(path: Path, size: tuple[int, int] = (5184, 3888)) -> tuple[np.ndarray, np.ndarray]:
    """In grey and in colour, with noise so that it is no quicker to decode than a photograph."""
    grey = cv2.resize(iq.load_image(path).grey, size, interpolation=cv2.INTER_CUBIC)
    grey = cv2.add(grey, np.random.default_rng(0).integers(0, 8, grey.shape, np.uint8))
    return grey, cv2.merge([cv2.convertScaleAbs(grey, alpha=gain) for gain in (0.6, 0.8, 1.0)])


def large_image(paths: list[Path], options: argparse.Namespace, scratch: Path) -> Iterable[Row]:
    grey, colour = enlarged(paths[0])
    assessor = iq.Assessor()
    for name, pixels in (("grey", grey), ("colour", colour)):
        encoded = cv2.imencode(".jpg", pixels)[1]
        content = encoded.tobytes()
        calls = partial(cv2.imdecode, encoded, -1), partial(assessor.assess, content)
        decoding, whole = np.min([list(map(cpu_ms, calls)) for _ in range(7)], axis=0)
        yield f"20-megapixel {name} JPEG", f"{whole:.0f} ms", f"{whole / decoding:.2f}× decoding"


def memory(paths: list[Path], options: argparse.Namespace, scratch: Path) -> Iterable[Row]:
    """Links to a tiny image, so that the time goes on what is done per file."""
    tiny = scratch / "tiny.png"
    cv2.imwrite(str(tiny), np.zeros((8, 8), np.uint8))
    for count in (2_000, 200_000):
        folder = scratch / str(count)
        for number in range(count):
            if number % 1000 == 0:
                (below := folder / str(number)).mkdir(parents=True)
            (below / f"{number}.png").symlink_to(tiny)
        _, cpu, peak = command([*ASSESS, folder, "--jobs", "2"])
        yield (
            f"Peak memory, {count:,} files",
            f"{peak:.0f} MB",
            f"{1000 * cpu / count:.2f} ms a file",
        )


PARTS = {
    part.__name__: part for part in (one_core, cold_start, workers, large_image, cluster, memory)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", help=f"of {', '.join(PARTS)}; by default the first four"
    )
    parser.add_argument("--peer-python", help="an interpreter that has iris-iqm")
    parser.add_argument("--images", type=int, default=500)
    parser.add_argument("--peer-images", type=int, default=10)
    parser.add_argument("--batch", type=int, default=4000, help="files for the workers")
    options = parser.parse_args()
    table = Table("Measure", "Value", "Compared", box=None)
    with tempfile.TemporaryDirectory() as name:
        paths = sample_images(options.images, Path(name))
        for part in options.parts or list(PARTS)[:-2]:
            for row in PARTS[part](paths, options, Path(name)):
                table.add_row(*row)
    Console().print(table)


if __name__ == "__main__":
    main()
