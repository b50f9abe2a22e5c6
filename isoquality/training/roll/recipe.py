"""Which eyes the roll network learns from, and in what shares."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from isoquality._util.progress import Progress
from isoquality.errors import SettingsError
from isoquality.segmentation import Segmenter
from isoquality.segmentation.roll import MODEL, RAYS, RINGS
from isoquality.training.export import export_network
from isoquality.training.public_sets import images_of
from isoquality.training.roll.examples import Patch, altered, real_patches, rendered_patches
from isoquality.training.roll.network import BATCH, fit
from isoquality.training.segmenter.sources import mrl_images

_RENDERED_SHARE, _OWN_SHARE = 0.24, 0.4  # relative to the public sets' shares
_MAX_RENDERED = 5000
_DRAWS_PER_RENDERED = 50
_ALTERED_COPIES = 2

Source = tuple[float, list[Path]]  # a share of the draws, and the images


def public_sources(root: Path) -> Iterator[Source]:
    """The training subjects of each set. MMU1, CASIA-IrisV1 and UBIRIS.v1 are kept for testing."""
    yield 0.36, _thinned(images_of(root, "casia-thousand", "train"), 2500)
    yield 0.14, _thinned(images_of(root, "casia-interval", "train"), 1000)
    yield 0.10, _thinned(mrl_images(root, "train", is_open=True), 1000)
    yield 0.08, images_of(root, "ubiris-v2", "train")
    yield 0.02, _thinned(sorted(root.glob("openeds/*/images/*")), 150)
    yield 0.02, _thinned(sorted(root.glob("itmo-inp-iris/images/*/*/*")), 150)
    yield 0.01, sorted(root.glob("casia-twins/*/*/*"))


def _thinned(paths: list[Path], most: int) -> list[Path]:
    return paths[:: len(paths) // most + 1]


def train_roll(
    output: Path,
    own: Sequence[Path],
    public: Path | None,
    segmenter: Segmenter | None,
    steps: int,
    seed: int,
    progress: Progress,
) -> int:
    """Write the network into `output`, and return the number of real eyes that it saw.

    Only real eyes need the `segmenter`.
    """
    rng = np.random.default_rng(seed)
    sources = [source for source in public_sources(public) if source[1]] if public else []
    if public and not sources:
        raise SettingsError(f"{public}: holds none of the public sets")
    if own:
        sources.append((_OWN_SHARE, list(own)))
    groups = []
    for share, paths in sources:
        assert segmenter is not None
        found = list(real_patches(progress(paths, len(paths), "Segmenting"), segmenter))
        if not found:
            raise SettingsError(f"{paths[0]}: no clear iris in this image or the others of its set")
        groups.append((share, found))
    real = sum(len(found) for _, found in groups)

    count = min(steps * BATCH // _DRAWS_PER_RENDERED + 1, _MAX_RENDERED)
    rendered = list(progress(rendered_patches(count, rng), count, "Rendering"))
    patches: list[Patch] = []
    chances: list[float] = []
    for share, plain in [*groups, (_RENDERED_SHARE, rendered)]:
        patches += plain + [altered(patch, rng) for patch in plain * _ALTERED_COPIES]
        # Half of the draws are unaltered.
        chances += [share / len(plain)] * len(plain)
        chances += [share / len(plain) / _ALTERED_COPIES] * (len(plain) * _ALTERED_COPIES)
    network = fit(patches, np.array(chances), steps, rng, progress)
    export_network(network, (1, 1, RINGS, RAYS), output / f"{MODEL}.onnx")
    return real
