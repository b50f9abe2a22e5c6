"""A clear message when an optional dependency is missing."""

from collections.abc import Iterator
from contextlib import contextmanager

from isoquality.errors import MissingExtraError

# Dependencies of the usual install that the small one leaves out.
NOT_IN_SMALL_INSTALL = ("matplotlib", "numba", "polars", "scipy")


def small_install_message(error: BaseException) -> str | None:
    """What to install, if `error` is the import of a package that the small install lacks."""
    package = (error.name or "").split(".")[0] if isinstance(error, ModuleNotFoundError) else ""
    if package not in NOT_IN_SMALL_INSTALL:
        return None
    return (
        f"this needs {package}, which the small install leaves out: for every command, "
        f"pip install {' '.join(NOT_IN_SMALL_INSTALL)}"
    )


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wrap the imports of an optional feature."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{error.name} is not installed: install isoquality with its '{extra}' extra "
            f"(in a checkout: pip install '.[{extra}]')"
        ) from error
