"""The time that a client waits for a running `stream` or `serve` to answer."""

import subprocess
import time
from collections.abc import Callable, Sequence
from http.client import HTTPConnection

from benchmarks.service import COMMAND, post, serving


def _least_ms(exchange: Callable[[], object]) -> float:
    """Wall time, as the work is in another process. The first exchange loads what is lazy."""
    exchange()
    times: list[float] = []
    while len(times) < 20 and sum(times) < 0.4:
        start = time.perf_counter()
        exchange()
        times.append(time.perf_counter() - start)
    return 1000 * min(times)


def stream_ms(options: Sequence[str], frames: Sequence[bytes]) -> float:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "stream", *options], **pipes) as process:

        def exchange() -> None:
            for frame in frames:
                process.stdin.write(len(frame).to_bytes(4, "big") + frame)
                process.stdin.flush()
                assert b'"decision":"error"' not in process.stdout.readline()

        return _least_ms(exchange)


def http_ms(options: Sequence[str], route: str, bodies: Sequence[bytes]) -> float:
    with serving(1, *options) as (_, port):
        connection = HTTPConnection("127.0.0.1", port)

        def exchange() -> None:
            for body in bodies:
                assert post(connection, route, body) == 200

        return _least_ms(exchange)
