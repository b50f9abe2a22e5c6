"""The service on loopback beside the library and the command line: latency, throughput, memory.

python -m benchmarks.service [latency] [throughput] [soak]
"""

import base64
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from statistics import median

import cv2
import numpy as np

import isoquality as iq
from isoquality._util.parallel import available_cores, use_one_thread
from isoquality.synthetic import Eye, render

COMMAND = [sys.executable, "-m", "isoquality"]


def jpeg(pixels):
    return cv2.imencode(".jpg", pixels)[1].tobytes()


@contextmanager
def serving(workers, *options):
    command = [*COMMAND, "serve", "--port", "0", "--workers", str(workers), *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process, int(process.stderr.readline().rpartition(":")[2])
        finally:
            process.terminate()


def post(connection, path, body):
    connection.request("POST", path, body)
    reply = connection.getresponse()
    reply.read()
    return reply.status


def send_all(port, requests, clients):
    """The number of replies with each status."""

    def client(share):
        connection = HTTPConnection("127.0.0.1", port)
        return Counter(post(connection, path, body) for path, body in share)

    with ThreadPoolExecutor(clients) as threads:
        return sum(threads.map(client, [requests[n::clients] for n in range(clients)]), Counter())


def seconds(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def latency(images):
    assessor = iq.Assessor()
    with serving(1) as (_, port):
        connection = HTTPConnection("127.0.0.1", port)
        served, direct = [], []
        for _ in range(5):  # in turns, so that both meet the same load
            served += [seconds(lambda i=i: post(connection, "/v1/assess", i)) for i in images * 3]
            direct += [seconds(lambda i=i: assessor.assess(i)) for i in images * 3]
    print(
        f"Median: {1000 * median(served):.1f} ms over HTTP, {1000 * median(direct):.1f} in Python"
    )


def throughput(images, count=1500):
    workers, many = available_cores(), [images[n % len(images)] for n in range(count)]
    with tempfile.TemporaryDirectory() as folder:
        for number, image in enumerate(many):
            Path(folder, f"{number}.jpg").write_bytes(image)

        def assess(path):
            command = [*COMMAND, "assess", path, "--format", "jsonl", "--jobs", str(workers)]
            return seconds(lambda: subprocess.run(command, capture_output=True))

        direct = count / (assess(folder) - assess(f"{folder}/0.jpg"))  # less its start-up
    with serving(workers) as (_, port):
        requests = [("/v1/assess", image) for image in many]
        served = count / seconds(lambda: send_all(port, requests, 3 * workers))
    print(f"{workers} workers: {served:.0f} a second over HTTP, {direct:.0f} by `assess`")


def megabytes(pid):
    """Resident memory of a process and its descendants."""
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = [child for path in lists for child in path.read_text().split()]
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20 + sum(map(megabytes, children))


def soak(images, count=100_000, rounds=5):
    record = iq.pack({"left": images[0]}, iq.Packing("iso19794-6-2011", kind="cropped")).data
    segment = {"bdbInfo": {"type": ["IRIS"]}, "bdb": base64.b64encode(record).decode()}
    request = base64.b64encode(json.dumps({"sample": {"segments": [segment]}}).encode()).decode()
    heavy = [("/v1/assess", images[0]), ("/v1/assess?overlay=1", jpeg(np.zeros((48, 64), "u1")))]
    heavy += [("/biosdk-service/check-quality", json.dumps({"request": request}))]
    light = [
        ("/v1/assess", jpeg(np.zeros((16, 16), "u1"))),
        ("/v1/records/convert?to=json", record),
        ("/v1/assess", images[0][:2000]),
        ("/v1/assess", b""),
        ("/v1/assess?policy=absent", b"x"),
        ("/v1/records/check", record[:60]),
        ("/v1/records/pack", b"{"),
        ("/biosdk-service/match", b"[]"),
        ("/absent", b"x"),
    ]
    mix = heavy + light * 13
    with serving(available_cores()) as (process, port):
        for done in range(1, rounds + 1):
            statuses = send_all(port, [mix[n % len(mix)] for n in range(count // rounds)], 7)
            print(f"{done * count // rounds:,}: {megabytes(process.pid):.0f} MB, {dict(statuses)}")


if __name__ == "__main__":
    use_one_thread()
    eyes = [jpeg(render(Eye(identity=n, seed=n)).pixels) for n in range(12)]
    for run in (latency, throughput, soak):
        if run.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            run(eyes)
