"""A progress bar on standard error, when that is a terminal."""

import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

import typer

Item = TypeVar("Item")

_CLEAR_LINE = "\r\x1b[K"


def progress(items: Iterable[Item], total: int, label: str) -> Iterator[Item]:
    """Yield `items`. The bar is off the screen while the caller has one, so it may print."""
    if total < 2 or not sys.stderr.isatty():
        yield from items
        return
    shared = sys.stdout.isatty()
    with typer.progressbar(length=total, label=label, show_pos=True, file=sys.stderr) as bar:
        for item in items:
            if shared:
                print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)
            yield item
            bar.update(1)
