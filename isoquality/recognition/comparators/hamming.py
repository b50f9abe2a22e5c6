"""Masked Hamming distances at many rotations, compiled to the processor's bit-count instruction.

A code is 256 columns of 32 bits: 16 rows of the real part, then 16 of the imaginary part.
Each function must give the same result as plain Python, which the small install runs.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from isoquality.imaging.geometry import Floats
from isoquality.recognition.comparators.compiling import compiled, inlined, popcount
from isoquality.recognition.comparators.registry import Indices

Bytes = NDArray[np.uint8]
Columns = NDArray[np.uint32]
Words = NDArray[np.uint64]

COLUMNS = 256  # lengths that are known when compiling give faster loops
WORDS, SECTORS = COLUMNS // 2, 8
REACH = 12  # columns searched either side, which is ±17°
_TURNS = 2 * REACH + 1
_MIN_TILT = 7  # columns; a smaller tilt is within reach, even with the estimates' error
_SEARCH_COST = 0.1  # about 2 / z² at a usual threshold z: keeps the tail of a maximum in place
MOVE_COST = 0.015  # added to a sector's Hamming distance for each direction in which it shifts

ROW_LAGS, COLUMN_LAGS = 8, 32
LAGS = 2 * ROW_LAGS * COLUMN_LAGS
_UNIT = 127  # a correlation of 1, as stored
_TYPICAL_REDUNDANCY = 6.8  # bits per independent bit, between sharp near-infrared irises


@inlined
def _counts(probe: Words, row: int, turn: int, other: Words, word: int) -> Any:
    """Count the bits valid in both masks and those that differ, packed into one integer."""
    start = -turn % COLUMNS
    odd, at = np.uint64(start % 2), np.uint64(start // 2 + word)
    both = probe[1, row, odd, at] & other[1, word]
    differing = (probe[0, row, odd, at] ^ other[0, word]) & both
    return (np.int64(popcount(both)) << 32) + np.int64(popcount(differing))


@inlined
def _unpacked(counts: int) -> tuple[int, float]:
    """The number of shared bits, and the number of agreeing bits in excess of half."""
    shared = counts >> 32
    return shared, 0.5 * shared - (counts & 0xFFFFFFFF)


@compiled
def autocorrelation(code: Columns, mask: Columns) -> NDArray[np.int8]:
    """The real and imaginary autocorrelation of a masked code, read as complex numbers ±1 ± i.

    The first row of a column is its most significant bit.
    """
    found, valid = np.zeros((ROW_LAGS, 2, COLUMN_LAGS), np.int8), 0
    moved = np.empty((2, COLUMNS + COLUMN_LAGS), np.uint32)
    for column in range(COLUMNS):
        valid += popcount(mask[column])
    for row in range(ROW_LAGS):
        kept = (0xFFFF >> row) * 0x10001
        for part in range(2):
            for column in range(COLUMNS + COLUMN_LAGS):
                source = np.uint64((column - COLUMN_LAGS // 2) % COLUMNS)
                moved[0, column] = (code[source] * np.uint64(0x100000001)) >> (16 * part + row)
                moved[1, column] = (mask[source] * np.uint64(0x100000001)) >> (16 * part + row)
                moved[0, column] ^= 0xFFFF * part  # the complex conjugate
                moved[1, column] &= kept
            for lag in range(COLUMN_LAGS):
                total = np.int32(0)
                for column in range(COLUMNS):
                    at = np.uint64(column + lag)
                    both = np.uint32(mask[column] & moved[1, at])
                    differing = np.uint32((code[column] ^ moved[0, at]) & both)
                    total = np.int32(total + popcount(both) - 2 * popcount(differing))
                found[row, part, lag] = round(_UNIT * total / max(valid, 1))
    return found.reshape(LAGS)


@inlined
def _redundancy(own: NDArray[np.int16], others: NDArray[np.int8], index: int) -> float:
    """The variance of two unrelated codes' agreement, over that of independent bits (Bartlett)."""
    total = np.int32(0)
    for lag in range(LAGS):
        total = np.int32(total + own[lag] * others[index, lag])
    return float(total) / _UNIT**2


@inlined
def _turns_to_try(tilt: int, turns: Indices) -> int:
    """Fill `turns`, and count them. Those near 0 stay, as the tilt may be wrong or unknown."""
    half = COLUMNS // 2
    tilt, count = (tilt + half) % COLUMNS - half, _TURNS
    for step in range(_TURNS):
        turns[step] = step - REACH
        turn = (tilt + step - REACH + half) % COLUMNS - half
        if abs(tilt) >= _MIN_TILT and abs(turn) > REACH:
            turns[count] = turn
            count += 1
    return count


@inlined
def _shifted(code: Bytes, mask: Bytes) -> Words:
    """A code and its mask: unshifted, one row in and one row out.

    Each goes twice round, from column 0 and from column 1, so any rotation is a slice of words.
    """
    moved = np.empty((2, 3, 2, 2 * COLUMNS), np.uint32)
    octets = np.empty((3, COLUMNS, 4), np.uint8)
    words = octets.view(np.uint32)
    for part in range(2):
        bits = mask if part else code
        for column in range(COLUMNS):
            for first in (0, 2):  # the real rows, then the imaginary
                rows = int(bits[column, first]) << 8 | int(bits[column, first + 1])
                for move, value in enumerate((rows, rows << 1, rows >> 1)):
                    octets[move, column, first] = value >> 8 & 0xFF
                    octets[move, column, first + 1] = value & 0xFF
        for move in range(3):
            for odd in range(2):
                for column in range(2 * COLUMNS):
                    moved[part, move, odd, column] = words[move, (column + odd) % COLUMNS, 0]
    return moved.view(np.uint64)


@compiled
def min_distances(
    probe_code: Bytes,
    probe_mask: Bytes,
    probe_lags: NDArray[np.int8],
    codes: Columns,
    masks: Columns,
    lags: NDArray[np.int8],
    chosen: Indices,
    tilts: Floats,
    typical_bits: float,
    least_bits: int,
) -> Floats:
    """The distance to each chosen reference, or NaN.

    The best rotation of the whole iris is found first, near 0 and near the pair's estimated tilt,
    in columns. Each sector may then shift by one column and one row, to tolerate dilation and
    misplaced circles. Where few independent bits are shared, or more rotations were tried, the
    distance is scaled towards 0.5, so that chance matches are no more frequent.
    """
    distances = np.full(len(chosen), np.nan, np.float32)
    probe, width = _shifted(probe_code, probe_mask), WORDS // SECTORS
    twice, columns = np.empty((2, 2 * COLUMNS), np.uint32), np.empty((2, COLUMNS), np.uint32)
    unturned, reference = twice.view(np.uint64), columns.view(np.uint64)
    gains, counts = np.empty(SECTORS), np.empty(WORDS, np.int64)
    turns = np.empty(2 * _TURNS, np.intp)
    own_lags = probe_lags.astype(np.int16)
    own_lags[2 * COLUMN_LAGS :] *= 2  # each lag outwards has its mirror image inwards
    for place, index in enumerate(chosen):
        # Unsigned indices avoid the check for negative values, which prevents vectorisation.
        for start in (0, COLUMNS):
            for column in range(COLUMNS):
                twice[0, np.uint64(start + column)] = codes[index, column]
                twice[1, np.uint64(start + column)] = masks[index, column]
        best, best_turn, bits = -np.inf, 0, 0
        tilt = round(tilts[place] % COLUMNS) if np.isfinite(tilts[place]) else 0
        tried = _turns_to_try(tilt, turns)
        for turn in turns[:tried]:
            total = 0
            for word in range(WORDS):
                total += _counts(probe, 0, turn, unturned, word)
            shared, gain = _unpacked(total)
            if shared >= least_bits and gain * abs(gain) > best * shared:
                best, best_turn, bits = gain * abs(gain) / shared, turn, shared
        if not bits:
            continue
        gains[:] = -np.inf
        for turn in range(best_turn - 1, best_turn + 2):
            # Split the rotation between the two codes, so that the distance is symmetric.
            start, rest = (turn // 2) % COLUMNS, turn - turn // 2
            for part in range(2):
                for column in range(COLUMNS):
                    columns[part, column] = twice[part, np.uint64(start + column)]
            for row in range(3):
                cost = MOVE_COST * (int(row != 0) + int(turn != best_turn))
                for word in range(WORDS):  # a sector is too short a loop to be vectorised
                    counts[word] = _counts(probe, row, rest, reference, word)
                for sector in range(SECTORS):
                    total = 0
                    for word in range(width):
                        total += counts[sector * width + word]
                    shared, gain = _unpacked(total)
                    gains[sector] = max(gains[sector], gain - cost * shared)
        excess = max(1.0, _redundancy(own_lags, lags, index) / _TYPICAL_REDUNDANCY)
        excess *= 1 + _SEARCH_COST * np.log(tried / _TURNS)
        agreement = gains.sum() / np.sqrt(bits * typical_bits * excess)
        distances[place] = min(max(0.5 - agreement, 0.0), 1.0)
    return distances
