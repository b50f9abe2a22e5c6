"""Every command against every fault of its outputs."""

import ctypes
import errno
import io
import os
import resource
import stat
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path

import pytest
import typer

from isoquality._util.files import locked_for_appending
from isoquality.cli import main
from isoquality.cli.app import app
from tests.cli.commands import (
    COMPOSED,
    UNTIL_STOPPED,
    USES,
    command_of,
    standard_input,
    write_inputs,
)

every = pytest.mark.parametrize("name", USES)
writing = pytest.mark.parametrize("name", [name for name, use in USES.items() if use.outputs])
printing = pytest.mark.parametrize("name", [name for name, use in USES.items() if use.prints])
reading = pytest.mark.parametrize("name", [n for n, use in USES.items() if "in/" in use.arguments])
VERDICTS = (0, 1)


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    write_inputs(folder := tmp_path_factory.mktemp("in"))
    return folder


@pytest.fixture
def run(inputs, tmp_path, monkeypatch):
    """Returns the exit status and standard error. The console knows only Windows-1252."""
    monkeypatch.chdir(tmp_path)
    Path("in").symlink_to(inputs)
    Path("out").mkdir()

    def run_command(name, stdout=None, arguments=None):
        monkeypatch.setattr(sys, "stdin", standard_input())
        console, errors = io.TextIOWrapper(stdout or io.BytesIO(), "cp1252"), io.StringIO()
        with redirect_stdout(console), redirect_stderr(errors), pytest.raises(SystemExit) as stop:
            main([*command_of(name).split(), *(arguments or USES[name].arguments).split()])
        console.flush()  # as Python does on exit
        return stop.value.code or 0, errors.getvalue()

    umask = os.umask(0o022)
    yield run_command
    os.umask(umask)


def files(*patterns):
    return [path for one in patterns for path in sorted(Path().glob(one)) if not path.is_dir()]


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def assert_fails(outcome, cause):
    status, errors = outcome
    assert status == 2, errors
    assert cause in errors and "unexpected" not in errors


@contextmanager
def size_limit(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@contextmanager
def closed_to_us(folder, permissions=0):
    """Root's exemption from permissions is given up meanwhile, on this thread."""
    libc, header = ctypes.CDLL(None), (ctypes.c_uint32 * 2)(0x20080522, 0)
    held, reduced = (ctypes.c_uint32 * 6)(), (ctypes.c_uint32 * 6)()
    assert libc.capget(header, held) == 0
    reduced[:] = [0, *held[1:]]  # the first word has the effective file capabilities
    before = mode(folder)
    folder.chmod(permissions)
    assert libc.capset(header, reduced) == 0
    try:
        yield
    finally:
        libc.capset(header, held)
        folder.chmod(before)


def test_the_table_has_every_command(cli):
    def names(command, path=()):
        if not hasattr(command, "commands"):
            return {" ".join(path)}
        return set().union(*(names(sub, (*path, key)) for key, sub in command.commands.items()))

    cli("--version")  # which registers them
    assert names(typer.main.get_command(app)) - UNTIL_STOPPED - COMPOSED == set(
        map(command_of, USES)
    )


@every
def test_new_and_existing_outputs(run, name):
    """Each step needs the files of the first, which may take seconds to make."""
    use = USES[name]
    status, errors = run(name)
    assert status in VERDICTS, errors
    assert all(files(pattern) for pattern in use.outputs)
    private = files(*(f"out/{pattern}" for pattern in use.private.split()))
    written = {path: mode(path) for path in files("out/**/*")}
    assert written == {path: 0o600 if path in private else 0o644 for path in files(*use.outputs)}
    if written:
        first = files(*use.outputs)[0]
        check_a_locked_output_is_left_alone(run, name, first)
        check_a_failed_write_leaves_no_litter(run, name, list(written))
    if written and use.replaces:
        check_links_and_pipes_are_written_through(run, name, first, list(written), status)


def check_a_locked_output_is_left_alone(run, name, output):
    with locked_for_appending(output):
        before = output.stat()
        assert_fails(run(name), f"{output.name}: cannot write: another run is writing it")
        assert output.stat().st_mtime_ns == before.st_mtime_ns


def check_a_failed_write_leaves_no_litter(run, name, outputs):
    before = {path: path.read_bytes() for path in outputs}
    with size_limit(100):
        assert_fails(run(name), "File too large")
    after = {path: path.read_bytes() for path in files("out/**/*")}
    assert after == before


def check_links_and_pipes_are_written_through(run, name, pipe, outputs, status):
    Path("elsewhere").mkdir()
    targets = {path: Path("elsewhere", str(n)).absolute() for n, path in enumerate(outputs)}
    for path, target in targets.items():
        path.rename(target).chmod(0o640)
        path.symlink_to(target)
    start = targets.pop(pipe).read_bytes()[:4]
    times = {target: target.stat().st_mtime_ns for target in targets.values()}
    pipe.unlink()
    os.mkfifo(pipe)
    with ThreadPoolExecutor(1) as reader:
        received = reader.submit(pipe.read_bytes)
        with pipe.open("wb"):  # so that the reader ends even if the command never writes
            outcome = run(name)
    assert outcome[0] == status, outcome[1]
    assert pipe.is_fifo() and received.result().startswith(start)
    for path, target in targets.items():
        assert (path.is_symlink(), mode(target)) == (True, 0o640)
        assert target.stat().st_mtime_ns > times[target]


@writing
def test_an_unsearchable_output_folder(run, name):
    with closed_to_us(Path("out")):
        assert_fails(run(name), "Permission denied")


@reading
def test_an_unsearchable_input_folder(run, inputs, name):
    printed = io.BytesIO()
    printed.close = lambda: None
    with closed_to_us(inputs):
        status, errors = run(name, printed)
    assert_fails((status, errors + printed.getvalue().decode()), "Permission denied")


@printing
def test_a_full_device(run, name):
    class Full(io.FileIO):
        def write(self, content):
            if stat.S_ISREG(os.fstat(self.fileno()).st_mode):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            return super().write(content)

    outcome = run(name, io.BufferedWriter(Full("device", "w")))
    assert_fails(outcome, "standard output: cannot write: No space left on device")


@printing
def test_a_closed_pipe(run, name):
    reader, writer = os.pipe()
    os.close(reader)
    status, errors = run(name, os.fdopen(writer, "wb"))
    assert status == 141 and "pipe" not in errors
