"""Reading and writing files safely, and finding those that ship with the package."""

import errno
import hashlib
import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import FileIO
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from isoquality._util.locks import exclusive_lock
from isoquality.errors import OutputError

_CHUNK_BYTES = 1 << 20


def read_limited(path: str | os.PathLike[str], limit: int) -> bytes:
    """The content of a file or a pipe, of at most `limit` bytes.

    Raises `OSError`, whose `strerror` gives the cause; its `errno` is EFBIG past the limit.
    """
    try:
        with open(path, "rb") as file:  # noqa: PTH123
            size = os.fstat(file.fileno()).st_size  # 0 for a pipe
            content = b"" if size > limit else file.read(size or limit + 1)
    except ValueError as error:  # a null byte in the name
        raise OSError(errno.EINVAL, str(error)) from error
    except IsADirectoryError:
        os.stat(os.path.join(path, os.curdir))  # noqa: PTH116, PTH118  (says if it is unsearchable)
        raise
    if max(size, len(content)) > limit:
        raise OSError(errno.EFBIG, f"larger than the limit of {limit >> 20} MB")
    return content


def check_output_folder(path: Path) -> None:
    """Raise if `path` exists and is not a folder, or cannot be looked up."""
    with writing(path):
        status = _status(path)
    if status and not stat.S_ISDIR(status.st_mode):
        raise OutputError(f"{path}: cannot write: this output must be a folder, not a file")


def require_writable(folder: Path) -> None:
    """Create `folder` and test that it is writable, before any long work starts."""
    check_output_folder(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except OSError as error:
        raise OutputError(f"{folder}: cannot write: {error.strerror or error}") from error


def check_output_file(path: Path) -> None:
    """Raise if `path` is a folder, or cannot be looked up."""
    with writing(path):
        status = _status(path)
    if status and stat.S_ISDIR(status.st_mode):
        raise OutputError(f"{path}: cannot write: this output must be a file, not a folder")


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn an `OSError` in the block into an `OutputError` that names `path`."""
    try:
        yield
    except OSError as error:
        raise OutputError(f"{path}: cannot write: {error.strerror or error}") from error


def write_atomically(path: Path, content: bytes, *, private: bool = True) -> None:
    """Write a whole file; see `atomic_path`."""
    with atomic_path(path, private=private) as partial:
        partial.write_bytes(content)


@contextmanager
def atomic_path(path: Path, *, private: bool = True) -> Iterator[Path]:
    """Yield an empty file with the suffix of `path`; it becomes `path` once the block finishes.

    A new file is for its owner only. Pass `private=False` if it holds no eye and no template.
    A replaced file keeps its permissions. Symbolic links, pipes and devices are written through.
    Another run that tries to write the same file meanwhile gets an `OutputError`.
    """
    with writing(path):
        if is_stream(path):
            with _open_stream(path) as stream, TemporaryDirectory() as folder:
                partial = Path(folder, f"partial{path.suffix}")
                partial.touch()
                yield partial
                with partial.open("rb") as content:
                    while chunk := content.read(_CHUNK_BYTES):
                        write_all(stream, chunk)
            return
        with _locked(path) as target:
            replaced = _status(target)
            partial = _hidden_sibling(target, f".partial{path.suffix}")
            partial.unlink(missing_ok=True)  # left by a run that was killed
            try:
                partial.touch(_new_mode(private or replaced is not None), exist_ok=False)
                yield partial
                if replaced:
                    _copy_permissions(replaced, partial)
                partial.replace(target)
            finally:
                partial.unlink(missing_ok=True)


@contextmanager
def locked_for_appending(path: Path, *, private: bool = True) -> Iterator[Callable[[], FileIO]]:
    """Lock an output that grows in place, and yield a function that opens it, unbuffered.

    Until that is called, the output is neither created nor changed. Otherwise as `atomic_path`.
    """
    with ExitStack() as stack:
        with writing(path):
            target = None if is_stream(path) else stack.enter_context(_locked(path))

        def open_it() -> FileIO:
            with writing(path):
                if target is None:
                    return stack.enter_context(_open_stream(path))
                with suppress(FileExistsError):
                    target.touch(_new_mode(private), exist_ok=False)
                return stack.enter_context(FileIO(target, "a"))

        yield open_it


def write_all(file: FileIO, content: bytes) -> None:
    """Write all of `content` to an unbuffered file, which may accept less in one call."""
    rest = memoryview(content)
    while rest:
        rest = rest[file.write(rest) :]


def is_stream(path: Path) -> bool:
    """Whether `path` is a pipe, a device, or the file that standard output or error goes to."""
    status = _status(path)
    if status is None or stat.S_ISDIR(status.st_mode):
        return False
    return not stat.S_ISREG(status.st_mode) or _standard_descriptor(status) is not None


def _open_stream(path: Path) -> FileIO:
    descriptor = _standard_descriptor(path.stat())
    return FileIO(path if descriptor is None else os.dup(descriptor), "w")


def _standard_descriptor(status: os.stat_result) -> int | None:
    for descriptor in (1, 2):
        with suppress(OSError):  # closed
            if status.st_ino and os.path.samestat(status, os.fstat(descriptor)):
                return descriptor
    return None


@contextmanager
def _locked(path: Path) -> Iterator[Path]:
    """Lock the file that `path` leads to, and yield its real path."""
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    # In a read-only folder nothing can replace the file, so it can be its own lock.
    in_place = target.is_file() and not os.access(target.parent, os.W_OK)
    with ExitStack() as stack:
        try:
            lock = target if in_place else _hidden_sibling(target, ".lock")
            stack.enter_context(exclusive_lock(lock, remove=not in_place))
        except BlockingIOError:
            raise OutputError(f"{path}: cannot write: another run is writing it") from None
        yield target


def _hidden_sibling(target: Path, suffix: str) -> Path:
    """The same name in every run, and short however long the target's name is."""
    digest = hashlib.sha256(os.fsencode(os.path.normcase(target.name))).hexdigest()
    return target.with_name(f".isoquality-{digest[:16]}{suffix}")


def _new_mode(private: bool) -> int:
    return 0o600 if private else 0o666  # the umask applies to both


def _copy_permissions(source: os.stat_result, path: Path) -> None:
    mode = stat.S_IMODE(source.st_mode)
    if sys.platform != "win32":
        with suppress(OSError):  # only root may give a file away
            os.chown(path, source.st_uid, -1)
        with suppress(OSError):
            os.chown(path, -1, source.st_gid)
        if path.stat().st_gid != source.st_gid:  # another group must not gain access
            mode &= ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3
    with suppress(PermissionError):  # FAT and some network shares have no modes
        path.chmod(mode)


def _status(path: Path) -> os.stat_result | None:
    try:
        return path.stat()
    except FileNotFoundError:
        return None
    except ValueError as error:  # a null byte in the name
        raise OSError(errno.EINVAL, str(error)) from error


def refuse_overwriting(outputs: Iterable[Path], inputs: Iterable[str | Path]) -> None:
    """Raise if an output is one of the inputs, under any name."""
    existing = {_identity(path): path for path in outputs}
    existing.pop(None, None)
    for path in inputs if existing else ():
        if clash := existing.get(_identity(path)):
            raise OutputError(f"{clash}: this output would overwrite the input {path}")


def _identity(path: str | Path) -> tuple[int, int] | None:
    try:
        status = os.stat(path)  # noqa: PTH116
    except (OSError, ValueError):
        return None
    # A terminal can be both read and written.
    return None if stat.S_ISCHR(status.st_mode) else (status.st_dev, status.st_ino)


def shipped(folder: str) -> Path:
    """A top-level data folder (`schemas`, `conformance`), in a wheel or in a checkout."""
    package = Path(__file__).parent.parent
    in_wheel = package / "_data" / folder
    return in_wheel if in_wheel.is_dir() else package.parent / folder
