"""The small install, imitated by hiding what it lacks. `.ci/check-install` makes a real one."""

import json
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import isoquality as iq
from isoquality._util.extras import NOT_IN_SMALL_INSTALL
from tests.eyes import eye_of, save

ROOT = Path(__file__).parent.parent
HIDE = f"import sys; sys.modules.update(dict.fromkeys({NOT_IN_SMALL_INSTALL}))\n"
PACK = ("record", "pack", "--policy", "verification", "--to", "iso19794-6-2011", "-o", "eyes.iir")
EYES = {"left": eye_of(0, "left"), "again": eye_of(0, "left", 5), "right": eye_of(0, "right")}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("small")
    for name, eye in EYES.items():
        save(made / f"{name}.png", eye)
    return made


def python(folder, code, *arguments, stdin=b""):
    command = [sys.executable, "-W", "error::RuntimeWarning", "-c", HIDE + code, *arguments]
    return subprocess.run(command, cwd=folder, input=stdin, capture_output=True)


def isoquality(folder, *arguments, stdin=b""):
    return python(folder, "from isoquality.cli import main; main()", *arguments, stdin=stdin)


def test_it_lists_every_other_dependency():
    usual = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    lines = (ROOT / "requirements-small.txt").read_text().splitlines()
    small = [line for line in lines if not line.startswith("#")]
    assert small == [line for line in usual if line.split(">=")[0] not in NOT_IN_SMALL_INSTALL]
    assert len(usual) - len(small) == len(NOT_IN_SMALL_INSTALL)


def test_assess_and_stream_give_the_usual_result(folder):
    frame = (folder / "left.png").read_bytes()
    usual = iq.assess(frame).model_dump(mode="json", exclude={"source"})
    for ran in (
        isoquality(folder, "assess", "left.png", "--format", "jsonl"),
        isoquality(folder, "stream", stdin=len(frame).to_bytes(4) + frame),
    ):
        assert json.loads(ran.stdout).items() >= usual.items()


def test_pack_still_refuses_one_eye_given_as_two(folder):
    refused = isoquality(folder, *PACK, "--left", "left.png", "--right", "again.png")
    assert b"same_eye" in refused.stderr and not (folder / "eyes.iir").exists()
    isoquality(folder, *PACK, "--left", "left.png", "--right", "right.png")
    assert len(iq.read_record(folder / "eyes.iir").representations) == 2


def test_the_matcher_gives_the_same_distances_uncompiled(folder):
    code = (
        "from isoquality.recognition import Encoder\n"
        "first, *others = map(Encoder().encode, sys.argv[1:])\n"
        "print([first.distance(other) for other in others])"
    )
    paths = [str(folder / f"{name}.png") for name in EYES]
    first, *others = map(iq.Encoder().encode, paths)
    compiled = [first.distance(other) for other in others]
    assert json.loads(python(folder, code, *paths).stdout) == pytest.approx(compiled, abs=1e-6)


@pytest.mark.parametrize(
    ("arguments", "package"),
    [
        (("stream", "--enrol"), "numba"),
        (("report", "scores.csv", "--distance", "-o", "out"), "polars"),
        (("assess", "left.png", "-o", "out", "--format", "csv", "--html", "page.html"), "polars"),
    ],
)
def test_another_command_names_what_to_install_before_it_starts(folder, arguments, package):
    ran = isoquality(folder, *arguments)
    assert ran.returncode == 2 and not (folder / "out").exists()
    assert f"this needs {package}" in ran.stderr.decode() and b"pip install" in ran.stderr
