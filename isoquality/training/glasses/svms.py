"""Train the explicit and bsif detectors."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from sklearn.decomposition import FastICA
from sklearn.svm import SVC, LinearSVC

from isoquality._util.progress import Progress
from isoquality.glasses import bsif, explicit
from isoquality.glasses.region import EyeRegion, region_of
from isoquality.imaging.geometry import Circle, Floats, Pixels
from isoquality.models import save_arrays
from isoquality.training.glasses.examples import RENDERED, Example, sampling_weights, variation

_UNCHANGED = 0.3  # share of the real views that are used as captured
_VIEWS_PER_STEP = 5
_MAX_BSIF_VIEWS, _BSIF_COST = 16000, 2.0
_ICA_VIEWS, _PATCHES_PER_VIEW = 500, 60
_MAX_EXPLICIT_VIEWS, _EXPLICIT_COST = 8000, 3.0
_KERNEL_WIDTH = 0.6  # the RBF's gamma times the number of standardised features
_UNSEGMENTED = 0.06  # share of the views whose iris is withheld
_MIN_VIEWS = 64
_OUT_OF_SCOPE = 0.15  # share of the tight crops and the views without an open eye that are kept
_CLASS_WEIGHTS = {False: 1.0, True: 0.5}  # to accuse a bare eye is the worse error


def train_explicit(
    examples: Sequence[Example], steps: int, rng: Generator, folder: Path, progress: Progress
) -> None:
    count = min(max(_VIEWS_PER_STEP * steps, _MIN_VIEWS), _MAX_EXPLICIT_VIEWS)
    rows, glasses = [], []
    for region, worn in _regions(examples, progress(range(count), count, "Training explicit"), rng):
        rows.append(explicit.features(region))
        glasses.append(worn)
    points = np.array(rows)
    mean = points.mean(axis=0)
    # The kernel's width goes into the scale, so that the stored machine has gamma 1.
    scale = (_KERNEL_WIDTH / explicit.FEATURES) ** 0.5 / (points.std(axis=0) + 1e-3)
    machine = SVC(C=_EXPLICIT_COST, gamma=1.0, class_weight=_CLASS_WEIGHTS)
    machine.fit((points - mean) * scale, glasses)
    arrays = {
        "mean": mean,
        "scale": scale,
        "vectors": machine.support_vectors_.astype(np.float32),
        "weights": machine.dual_coef_[0].astype(np.float32),
        "bias": machine.intercept_[0],
    }
    save_arrays(folder / f"{explicit.MODEL}.npz", arrays)


def train_bsif(
    examples: Sequence[Example], steps: int, rng: Generator, folder: Path, progress: Progress
) -> None:
    count = min(max(_VIEWS_PER_STEP * steps, _MIN_VIEWS), _MAX_BSIF_VIEWS)
    sample = [one.pixels for one, _ in _regions(examples, range(min(count, _ICA_VIEWS)), rng)]
    filters = {bank.name: learn_filters(sample, bank, rng) for bank in bsif.BANKS}
    points, glasses = np.empty((count, bsif.FEATURES)), np.empty(count, bool)
    counter = progress(range(count), count, "Training bsif")
    for row, (region, worn) in enumerate(_regions(examples, counter, rng)):
        points[row], glasses[row] = bsif.features(region.pixels, list(filters.values())), worn
    mean = points.mean(axis=0)
    points -= mean  # the solver converges far sooner
    machine = LinearSVC(
        C=_BSIF_COST, tol=0.01, class_weight=_CLASS_WEIGHTS, dual=True, random_state=0
    )
    machine.fit(points, glasses)
    weights = machine.coef_[0]
    arrays = {"weights": weights, "bias": machine.intercept_[0] - weights @ mean, **filters}
    save_arrays(folder / f"{bsif.MODEL}.npz", arrays)


def learn_filters(views: Sequence[Pixels], bank: bsif.Bank, rng: Generator) -> Floats:
    """Independent components of random patches, each with a mean of 0 and a length of 1."""
    count, *size = bank.shape
    drawn = []
    for pixels in views:
        windows = sliding_window_view(bank.cells(pixels), size)
        rows, columns = rng.integers(windows.shape[:2], size=(_PATCHES_PER_VIEW, 2)).T
        drawn.append(windows[rows, columns].reshape(_PATCHES_PER_VIEW, -1))
    patches = np.concatenate(drawn).astype(np.float64)
    patches -= patches.mean(axis=1, keepdims=True)
    components = FastICA(count, max_iter=1000, tol=1e-3, random_state=0).fit(patches).components_
    components /= np.linalg.norm(components, axis=1, keepdims=True)
    return np.asarray(components, np.float32).reshape(bank.shape)


def _regions(
    examples: Sequence[Example], counter: Iterable[int], rng: Generator
) -> Iterator[tuple[EyeRegion, bool]]:
    """Random regions and their labels. Few are tight crops, in which these detectors abstain."""
    cumulative = sampling_weights(examples).cumsum()
    for _ in counter:
        while True:
            example = examples[np.searchsorted(cumulative, rng.random() * cumulative[-1])]
            if example.sensor == RENDERED or rng.random() > _UNCHANGED:
                example = variation(example, rng)
            region = region_of(example.pixels, _perturbed(example.iris, rng))
            if (example.eye and not region.is_tight_crop) or rng.random() < _OUT_OF_SCOPE:
                break
        yield region, example.glasses


def _perturbed(iris: Circle | None, rng: Generator) -> Circle | None:
    """The iris circle, jittered or withheld, so that the detector needs no particular segmenter."""
    if iris is None or rng.random() < _UNSEGMENTED:
        return None
    right, down, growth = (rng.normal(0, 0.04, 3) * iris.radius).tolist()
    return Circle(iris.x + right, iris.y + down, iris.radius + growth)
