import os
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from isoquality.cli import main

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capfd):
    """Run the command line in this process: `cli("assess", path)`."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Outcome(stopped.value.code or 0, *capfd.readouterr())

    return run


@pytest.fixture(scope="session")
def reference():
    """The folder of other software's records and score files."""
    folder = os.environ.get("ISOQUALITY_REFERENCE")
    if not folder:
        pytest.skip("ISOQUALITY_REFERENCE does not name the folder of reference files")
    return Path(folder)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("ISOQUALITY_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"skipped, but ISOQUALITY_NO_SKIPS is set: {report.longrepr}"
    return report
