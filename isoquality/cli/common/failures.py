"""How a command ends when it fails: never with a traceback, nor with a verdict's exit status."""

import os
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import TextIOWrapper
from typing import NoReturn, TextIO

import typer

from isoquality._util.extras import small_install_message
from isoquality._util.parallel import stop_signals
from isoquality.cli.app import BAD_INPUT
from isoquality.errors import IsoQualityError
from isoquality.output.sink import CLOSED_PIPE, complain

_SIGNAL_STATUS = 128  # shells add the signal's number to this


@contextmanager
def reporting_failures() -> Iterator[None]:
    """Wrap a whole command."""
    streams = sys.stdout, sys.stderr
    if isinstance(sys.stdout, TextIOWrapper):  # a console may lack "≤"
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with _unwinding_on_signals():
            try:
                yield
            finally:
                sys.stdout, sys.stderr = streams  # on a closed pipe, Typer wraps them
                if sys.stdout is not None:
                    sys.stdout.flush()
    except SystemExit as stop:
        # Typer ends with status 1, which is a verdict here, on a closed pipe and on an EOFError.
        cause = stop.__context__
        if stop.code == 1 and isinstance(cause, BrokenPipeError | typer.Abort):
            _fail(cause.__cause__ or cause)
        raise
    except KeyboardInterrupt:
        sys.exit(_SIGNAL_STATUS + signal.SIGINT)
    except BaseException as error:  # a panic in polars is not an Exception
        _fail(error)


def _fail(error: BaseException) -> NoReturn:
    stdout_works = _flushes(sys.stdout)
    closed_pipe = isinstance(error, BrokenPipeError)
    with suppress(OSError, ValueError):
        if os.environ.get("ISOQUALITY_TRACEBACK"):
            traceback.print_exception(error)
        if not closed_pipe:
            complain(_describe(error, stdout_works))
    _flushes(sys.stderr)
    sys.exit(CLOSED_PIPE if closed_pipe else BAD_INPUT)


def _describe(error: BaseException, stdout_works: bool) -> str:
    if isinstance(error, IsoQualityError):
        return str(error)
    if message := small_install_message(error):
        return message
    if isinstance(error, MemoryError):
        return "not enough memory"
    if isinstance(error, OSError) and error.strerror:
        if isinstance(error.filename, str | bytes | os.PathLike):
            return f"{os.fsdecode(error.filename)}: {error.strerror}"
        return ("" if stdout_works else "standard output: cannot write: ") + error.strerror
    return (
        f"unexpected {type(error).__name__}: {error} "
        "(set ISOQUALITY_TRACEBACK=1 to see where it happened)"
    )


def _flushes(stream: TextIO | None) -> bool:
    """If it does not, its text is discarded: Python would try again on exit, and exit with 120."""
    try:
        if stream is not None:
            stream.flush()
            stream.buffer.raw.write(b"")  # type: ignore[attr-defined]  # fails on a full device
    except (AttributeError, ValueError):  # not a file
        pass
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())  # type: ignore[union-attr]
        return False
    return True


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """Let a stopped command remove its partial files. A signal that is ignored stays so."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    taken = [s for s in stop_signals() if in_main_thread and signal.getsignal(s) == signal.SIG_DFL]
    command = os.getpid()

    def stop(number: int, _frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        if os.getpid() != command:  # a forked worker
            signal.raise_signal(number)
        sys.exit(_SIGNAL_STATUS + number)

    for number in taken:
        signal.signal(number, stop)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
