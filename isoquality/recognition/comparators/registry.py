"""The `Comparator` type, and the registry of comparators by name."""

from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from isoquality.errors import SettingsError
from isoquality.imaging.geometry import Floats
from isoquality.imaging.image import Image
from isoquality.segmentation import Segmentation

Features = Mapping[str, NDArray[Any]]
Indices = NDArray[np.intp]
Layout = Mapping[str, tuple[tuple[int, ...], DTypeLike]]

# Each module has a tuple `COMPARATORS`, and is imported only when one of them is asked for.
_MODULES = {
    "iris-code": "iris_code",
    "regional": "regional",
    "lbp-src": "sparse",
    "periocular": "sparse",
    "fused": "sparse",
}


@dataclass(frozen=True)
class Comparator:
    """An encoding function and a distance function, both at module level, and their data layout.

    `encode` returns the arrays in `layout` (name → shape and type), or None if too little iris is
    visible. `distances(probe, references, chosen)` receives the references' arrays stacked along a
    first axis, and returns a distance for each index in `chosen`, or NaN for a failure. `derive`
    gives more arrays for `distances`, which are computed once per template and are not stored. A
    template may also have arrays of `optional`, which can be added without a new version.

    With `needs_whole_gallery`, a distance depends on the other references, so `chosen` must hold
    every reference that the probe may be compared with. Increase `version` whenever a change makes
    stored templates incompatible.
    """

    name: str
    version: int
    layout: Layout
    encode: Callable[[Image, Segmentation], Features | None]
    distances: Callable[[Features, Features, Indices], Floats]
    needs_whole_gallery: bool = False
    derive: Callable[[Features], Features] | None = None
    optional: Layout = field(default_factory=dict)

    def layout_with(self, names: Container[str]) -> Layout:
        """The layout of a template that has these of the optional arrays."""
        return {**self.layout, **{k: form for k, form in self.optional.items() if k in names}}

    def prepared(self, features: Features) -> Features:
        """A template's features with those derived from them, as `distances` takes a probe."""
        return {**features, **self.derive(features)} if self.derive else features

    def stacked(self, templates: Iterable[Features | None], count: int) -> Features:
        """The prepared features of `count` references along a first axis; zeros for a None."""
        arrays: dict[str, NDArray[Any]] = {}
        for index, features in enumerate(templates):
            for name, array in self.prepared(features).items() if features else ():
                if name not in arrays:
                    arrays[name] = np.zeros((count, *array.shape), array.dtype)
                arrays[name][index] = array
        return arrays


@cache
def load_comparator(name: str) -> Comparator:
    if name not in _MODULES:
        raise SettingsError(f"unknown comparator {name!r}: choose from {', '.join(_MODULES)}")
    module = import_module(f"{__package__}.{_MODULES[name]}")
    offered: tuple[Comparator, ...] = module.COMPARATORS
    return next(comparator for comparator in offered if comparator.name == name)
