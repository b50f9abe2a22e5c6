"""Grids of feature vectors, and their similarity once aligned."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike, NDArray

from isoquality.imaging.geometry import Floats
from isoquality.recognition.comparators.registry import Features, Indices

BATCH_SIZE = 64  # references; bounds the memory of a search
OVERLAP_POWER = 0.6  # under 1, to penalise pairs of grids that overlap little


@dataclass(frozen=True)
class GridKind:
    """The shape of a feature grid, and how far it may shift during alignment.

    `shape` is rows × columns × features; the other pairs are rows and columns, in cells. The whole
    grid shifts to its best match. Each `tile` may then shift by up to `slack` more, within `reach`.
    """

    name: str
    shape: tuple[int, int, int]
    tile: tuple[int, int]
    reach: tuple[int, int]
    slack: tuple[int, int]
    wraps: bool = False

    @property
    def layout(self) -> dict[str, tuple[tuple[int, ...], DTypeLike]]:
        return {self.name: (self.shape, np.int8), self._energy: (self.shape[:2], np.int32)}

    @property
    def _energy(self) -> str:
        return f"{self.name}_energy"

    def packed(self, cells: Floats, discount: float = 1.0) -> Features | None:
        """Pack cells with values from -1 to 1, and 0 where hidden. None if all are hidden.

        A similarity is divided by the geometric mean of the two grids' `discount`.
        """
        whole = np.rint(127 * cells).astype(np.int8)
        energy = (discount * np.square(whole, dtype=np.int32).sum(axis=-1)).astype(np.int32)
        return {self.name: whole, self._energy: energy} if energy.any() else None

    def similarities(self, probes: Features, references: Features, chosen: Indices) -> Floats:
        """Cosines, as probes × `chosen`. Both sets of features are stacked along a first axis."""
        from isoquality.recognition.comparators.tile_products import tile_products

        (rows, _, depth), (high, wide), (down, across) = self.shape, self.tile, self.reach
        count, moves = len(probes[self.name]), (2 * down + 1, 2 * across + 1)
        padded = self._padded(probes[self.name]).reshape(count, rows + 2 * down, -1)
        grids = references[self.name].reshape(len(references[self.name]), rows, -1)
        energy = probes[self._energy].reshape(count, -1).astype(np.float32)
        found = np.empty((count, len(chosen)), np.float32)
        for start in range(0, len(chosen), BATCH_SIZE):
            some = chosen[start : start + BATCH_SIZE]
            products = tile_products(padded, grids, some, (high, wide * depth), moves, depth)
            other = references[self._energy][some].reshape(len(some), -1).astype(np.float32)
            shared = (energy @ np.sign(other).T) * (np.sign(energy) @ other.T)
            whole = np.outer(energy.sum(axis=1), other.sum(axis=1))
            scale = np.sqrt(shared**OVERLAP_POWER * whole ** (1 - OVERLAP_POWER))
            scale[scale == 0] = np.nan
            found[:, start : start + BATCH_SIZE] = self._best_fit(products) / scale
        return found.clip(0, 1)

    def _padded(self, grids: NDArray[np.int8]) -> NDArray[np.int8]:
        (rows, columns, depth), (down, across) = self.shape, self.reach
        padded = np.zeros((len(grids), rows + 2 * down, columns + 2 * across, depth), np.int8)
        inner = padded[:, down : down + rows]
        inner[:, :, across:-across] = grids
        if self.wraps:
            inner[:, :, :across], inner[:, :, -across:] = (
                grids[:, :, -across:],
                grids[:, :, :across],
            )
        return padded

    def _best_fit(self, products: NDArray[np.int32]) -> NDArray[np.int32]:
        for _ in range(2 * self.slack[0]):
            products = np.maximum(products[:, :, 1:], products[:, :, :-1])
        for _ in range(2 * self.slack[1]):
            products = np.maximum(products[:, :, :, 1:], products[:, :, :, :-1])
        return np.asarray(products.sum(axis=0, dtype=np.int32).max(axis=(1, 2)))
