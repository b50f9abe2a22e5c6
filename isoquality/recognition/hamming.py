"""Masked Hamming distances at many rotations, compiled to the processor's bit-count instruction."""

from typing import Any

import numpy as np
from numba import njit, types
from numba.extending import intrinsic
from numpy.typing import NDArray

from isoquality.geometry import Floats
from isoquality.recognition.comparator import Indices

Words = NDArray[np.uint64]


@intrinsic  # type: ignore[untyped-decorator]
def _bits_set(_context: Any, _word: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, words: builder.ctpop(words[0])


@njit(cache=True, nogil=True)  # type: ignore[untyped-decorator]
def least_distances(
    turned_codes: Words,
    turned_masks: Words,
    codes: Words,
    masks: Words,
    chosen: Indices,
    typical_bits: float,
    least_bits: int,
) -> Floats:
    """For each chosen reference, the least distance over the turns of the probe; else NaN.

    The share of differing bits is drawn towards 0.5 where few bits are shared, and away from it
    where many are (Daugman's normalisation), so that chance agreement is the same for all pairs.
    """
    distances = np.full(len(chosen), np.nan, np.float32)
    for place in range(len(chosen)):
        code, mask = codes[chosen[place]], masks[chosen[place]]
        best = np.inf
        for turn in range(len(turned_codes)):
            shared = differing = 0
            for word in range(len(code)):
                both = turned_masks[turn, word] & mask[word]
                shared += _bits_set(both)
                differing += _bits_set((turned_codes[turn, word] ^ code[word]) & both)
            if shared >= least_bits:
                best = min(best, 0.5 - (0.5 * shared - differing) / np.sqrt(shared * typical_bits))
        if best < np.inf:
            distances[place] = min(max(best, 0.0), 1.0)
    return distances
