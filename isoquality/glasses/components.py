"""The connected components of a sparse map. OpenCV's own statistics take four times as long."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from isoquality.imaging.geometry import Pixels

Counts = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Components:
    """The nonzero cells, each with the number of its component, from 0."""

    rows: Counts
    columns: Counts
    numbers: Counts
    count: int

    @classmethod
    def of(cls, cells: Pixels) -> "Components":
        count, numbers = cv2.connectedComponents(cells)
        (where,) = (cells > 0).ravel().nonzero()
        rows = where // cells.shape[1]
        own = numbers.ravel()[where].astype(np.intp) - 1
        return cls(rows, where - rows * cells.shape[1], own, count - 1)

    def span(self, positions: Counts) -> tuple[Counts, Counts]:
        """Each component's start and length along `rows` or `columns`."""
        last = np.zeros(self.count, np.intp)
        np.maximum.at(last, self.numbers, positions)
        first = last.copy()
        np.minimum.at(first, self.numbers, positions)
        return first, last - first + 1

    def widths(self) -> Counts:
        return self.span(self.columns)[1]
