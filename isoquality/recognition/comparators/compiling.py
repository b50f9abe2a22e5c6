"""Compile a function with numba, and keep the machine code where that is possible.

The small install has no numba. There the same functions run as plain Python, about a thousand
times slower, which serves for the few comparisons that check a record.
"""

from collections.abc import Callable
from functools import wraps
from importlib.util import find_spec
from typing import Any, ParamSpec, TypeVar

import numpy as np

HAS_NUMBA = find_spec("numba") is not None

if HAS_NUMBA:
    from numba import njit
    from numba.extending import intrinsic

    @intrinsic  # type: ignore[untyped-decorator]
    def popcount(_context: Any, word: Any) -> Any:
        return word(word), lambda _, builder, __, words: builder.ctpop(words[0])

else:

    def popcount(word: np.integer) -> int:
        return word.bit_count()


Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def inlined(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """For a function that only compiled ones call."""
    return njit(inline="always")(function) if HAS_NUMBA else function


def compiled(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """For a function that Python calls. Without a writable cache, each process compiles it."""
    if not HAS_NUMBA:
        return function
    uncached = njit(nogil=True)(function)
    try:
        chosen = njit(cache=True, nogil=True)(function)
    except RuntimeError:  # neither the package's folder nor the user's cache is writable
        chosen = uncached

    @wraps(function)
    def call(*arguments: Parameters.args, **options: Parameters.kwargs) -> Result:
        nonlocal chosen
        result: Result
        try:
            result = chosen(*arguments, **options)
        except OSError:  # the cache's disk is full
            chosen = uncached
            result = chosen(*arguments, **options)
        return result

    return call
