"""Show each variation several times, as making one costs more than learning from it."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from isoquality.glasses.region import HEIGHT, WIDTH
from isoquality.imaging.geometry import Floats
from isoquality.training.glasses.examples import Example, sampling_weights, variation

_KEPT = 3000  # variations
_NEW = 0.35  # share of a batch
_EASY, _HARD = 0.05, 0.4  # bounds on the loss, in proportion to which a view is drawn
_MAX_SHIFT = 4  # pixels


class Replay:
    """The latest variations. Those with a high loss, and their examples, are drawn more often."""

    def __init__(self, examples: Sequence[Example], rng: Generator) -> None:
        self._examples, self._rng = examples, rng
        self._weights = sampling_weights(examples)
        self._example_losses = np.full(len(examples), _HARD / 2)
        self._views: dict[int, Example] = {}
        self._losses = np.zeros(_KEPT)
        self._made = 0
        self._sources = self._drawn = np.zeros(0, np.intp)

    def draw(self, count: int) -> list[Example]:
        """New variations, then earlier ones. Only their pixels and labels hold."""
        new = max(round(_NEW * count), count - len(self._views))
        earlier = self._choose(self._losses[: len(self._views)].clip(_EASY, _HARD), count - new)
        self._sources = self._choose(self._weights * self._example_losses.clip(_EASY, _HARD), new)
        places = (self._made + np.arange(new)) % _KEPT
        self._made += new
        for place, source in zip(places.tolist(), self._sources.tolist(), strict=True):
            self._views[place] = variation(self._examples[source], self._rng)
        self._drawn = np.concatenate([places, earlier])
        return [self._moved(self._views[place]) for place in self._drawn.tolist()]

    def report(self, losses: Floats) -> None:
        """Take the loss of each view of the last draw."""
        self._losses[self._drawn] = losses
        of_new = losses[: len(self._sources)]
        self._example_losses[self._sources] += 0.3 * (of_new - self._example_losses[self._sources])

    def _choose(self, weights: NDArray[np.float64], count: int) -> NDArray[np.intp]:
        cumulative = weights.cumsum()
        return np.asarray(np.searchsorted(cumulative, self._rng.random(count) * weights.sum()))

    def _moved(self, view: Example) -> Example:
        side = _MAX_SHIFT
        padded = cv2.copyMakeBorder(view.pixels, side, side, side, side, cv2.BORDER_REPLICATE)
        top, left = self._rng.integers(2 * side + 1, size=2)
        pixels = padded[top : top + HEIGHT, left : left + WIDTH]
        if self._rng.random() < 0.5:
            pixels = cv2.flip(pixels, 1)
        return replace(view, pixels=np.asarray(pixels))
