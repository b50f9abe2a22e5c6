import json
import subprocess
from io import BytesIO, TextIOWrapper

import numpy as np
import pytest

import isoquality as iq
from tests.eyes import COMMAND, GOOD, NARROW, encoded, json_rows, rendered


def framed(content):
    return len(content).to_bytes(4, "big") + content


@pytest.fixture
def stream(cli, monkeypatch):
    def run(content, *options):
        monkeypatch.setattr("sys.stdin", TextIOWrapper(BytesIO(content)))
        status, out, _ = cli("stream", *options)
        return status, json_rows(out)

    return run


def test_each_frame_is_answered_before_the_next_is_sent(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "stream"], cwd=tmp_path, **pipes) as server:
        for content, decision in [
            (encoded(), "accept"),
            (b"", "error"),
            (encoded(NARROW), "reject"),
        ]:
            server.stdin.write(framed(content))
            server.stdin.flush()
            assert json.loads(server.stdout.readline())["decision"] == decision
    assert not list(tmp_path.iterdir())


def test_raw_frames(stream):
    grey = rendered(GOOD).pixels
    frames = [grey, grey.astype("<u2") << 4, np.dstack([grey] * 3), grey[1:]]
    content = b"".join(framed(frame.tobytes()) for frame in frames)
    status, (*rows, wrong) = stream(content, "--raw", "640x480", "--bit-depth", 12)
    assert [row["metrics"] for row in rows] == [iq.assess(grey).metrics.model_dump()] * 3
    assert (status, wrong["error"].startswith("frame 4: 306560 bytes are not")) == (2, True)


@pytest.mark.parametrize(
    ("end", "cause"),
    [(b"\0\0", "truncated"), (framed(b"abcdef")[:7], "3 of 6 bytes"), (b"\x89PNG....", "limit")],
)
def test_a_broken_stream_ends_with_an_error_line(stream, end, cause):
    status, (good, bad) = stream(framed(encoded()) + end)
    assert (status, good["decision"]) == (2, "accept")
    assert cause in bad["error"]


def test_no_frames_or_a_wrong_size_is_bad_input(stream):
    assert stream(b"") == stream(framed(b"a"), "--raw", "640") == (2, [])
