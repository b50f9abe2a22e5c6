"""Dot products of the tiles of feature grids at every move, compiled to integer instructions."""

from itertools import product
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from isoquality.recognition.comparators.compiling import compiled, inlined
from isoquality.recognition.comparators.registry import Indices

Grids = NDArray[np.int8]  # grids × rows × (columns × features)
Tiles = NDArray[np.int16]
Pair = tuple[int, int]

_LANES = 32  # values in a vector; a tile is padded to a multiple of this
_ROWS, _COLUMNS = 2, 4  # of a block of products, whose sums stay in registers


@inlined
def _cut(grids: Grids, index: int, top: int, left: int, size: Pair, tiles: Tiles, to: int) -> None:
    high, wide = size
    for row in range(high):
        for place in range(wide):  # unsigned indices let the loop be vectorised
            tiles[to, np.uint64(row * wide + place)] = grids[
                index, top + row, np.uint64(left + place)
            ]


@inlined
def _blank(count: int, length: int) -> Tiles:
    """Zeros that start at a cache line, so that no vector straddles two."""
    spare = np.zeros(count * length + _LANES, np.int16)
    start = -np.intp(spare.ctypes.data) // 2 % _LANES
    return spare[start : start + count * length].reshape(count, length)


@intrinsic  # type: ignore[untyped-decorator]
def _block(_context: Any, own: Any, other: Any, row: Any, column: Any) -> Any:
    """The dot products of `_ROWS` tiles of `own` with `_COLUMNS` of `other`, row by row.

    Written in vectors, as the compiler does not find the instruction that multiplies and adds
    16-bit pairs by itself. The code is the same for every processor.
    """
    result = types.UniTuple(types.int32, _ROWS * _COLUMNS)
    word = ir.IntType(32)
    narrow, wide = ir.VectorType(ir.IntType(16), _LANES), ir.VectorType(word, _LANES)
    sums = ir.VectorType(word, _LANES // 2)

    def generate(context: Any, build: Any, signature: Any, arguments: Any) -> Any:
        arrays = [context.make_array(own)(context, build, each) for each in arguments[:2]]
        length = build.extract_value(arrays[0].shape, 1)
        totals = [cgutils.alloca_once_value(build, sums(None)) for _ in range(len(result))]

        def loaded(side: int, tile: int, step: Any) -> Any:
            start = build.mul(build.add(arguments[2 + side], length.type(tile)), length)
            vectors = build.bitcast(build.gep(arrays[side].data, [start]), narrow.as_pointer())
            return build.sext(build.load(build.gep(vectors, [step]), align=2), wide)

        with cgutils.for_range(build, build.udiv(length, length.type(_LANES))) as loop:
            left = [loaded(0, tile, loop.index) for tile in range(_ROWS)]
            right = [loaded(1, tile, loop.index) for tile in range(_COLUMNS)]
            for total, pair in zip(totals, product(left, right), strict=True):
                each = build.mul(*pair)
                even, odd = (
                    build.shuffle_vector(each, each, sums(list(range(first, _LANES, 2))))
                    for first in (0, 1)
                )
                build.store(build.add(build.load(total), build.add(even, odd)), total)
        reduce = cgutils.get_or_insert_function(
            build.module, ir.FunctionType(word, [sums]), f"llvm.vector.reduce.add.v{sums.count}i32"
        )
        found = [build.call(reduce, [build.load(total)]) for total in totals]
        return context.make_tuple(build, result, found)

    return result(own, other, types.intp, types.intp), generate


@compiled
def tile_products(
    padded: Grids, references: Grids, chosen: Indices, size: Pair, moves: Pair, depth: int
) -> NDArray[np.int32]:
    """Tiles × probes × moves down × moves across × `chosen`.

    `padded` holds the probes with a margin for the moves. `size` is a tile's rows and its values
    in each; a move across is `depth` values.
    """
    (high, wide), (down, across) = size, moves
    rows, columns = references.shape[1] // high, references.shape[2] // wide
    count, length = len(padded) * down * across, -(-high * wide // _LANES) * _LANES
    own = _blank(-(-count // _ROWS) * _ROWS, length)
    other = _blank(-(-len(chosen) // _COLUMNS) * _COLUMNS, length)
    products = np.empty((rows * columns, len(own), len(other)), np.int32)
    for tile in range(rows * columns):
        top, left = tile // columns * high, tile % columns * wide
        for place in range(count):
            probe, move = divmod(place, down * across)
            _cut(
                padded, probe, top + move // across, left + move % across * depth, size, own, place
            )
        for place, index in enumerate(chosen):
            _cut(references, index, top, left, size, other, place)
        for column in range(0, len(other), _COLUMNS):
            for row in range(0, len(own), _ROWS):
                for place, value in enumerate(_block(own, other, row, column)):
                    products[tile, row + place // _COLUMNS, column + place % _COLUMNS] = value
    found = np.ascontiguousarray(products[:, :count, : len(chosen)])
    return found.reshape(rows * columns, len(padded), down, across, len(chosen))
