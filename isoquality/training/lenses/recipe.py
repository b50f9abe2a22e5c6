"""What the lens network learns from, and how its threshold is chosen."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import torch

from isoquality._util.progress import Progress, no_progress
from isoquality.detectors.lenses import MODEL
from isoquality.detectors.lenses.strip import COLUMNS, ROWS
from isoquality.training.export import export_network
from isoquality.training.lenses import STEPS, TRAINING_STYLES
from isoquality.training.lenses.network import BATCH, fit, logits_of
from isoquality.training.lenses.own import OwnEye, own_examples, split
from isoquality.training.lenses.rendered import Example, rendered_examples

_DRAWS_AN_EXAMPLE = 6
_MAX_EXAMPLES = 100_000  # 1.8 GB
_THRESHOLD_SHARE = 0.08  # further rendered examples, whose live eyes set the threshold
_OWN_SHARE, _MAX_COPIES = 0.3, 40  # own examples: relative to the rendered ones, and of one eye
# The shares of live eyes that may be flagged. The first leaves a margin for unknown cameras.
_RENDERED_FALSE_ALARMS, _OWN_FALSE_ALARMS = 0.001, 0.002


def train_lenses(
    output: Path,
    own: Sequence[OwnEye] = (),
    steps: int = STEPS,
    seed: int = 0,
    progress: Progress = no_progress,
) -> None:
    """Write the network into the folder `output`. Without `own`, it sees no real image."""
    rng = np.random.default_rng(seed)
    count = min(steps * BATCH // _DRAWS_AN_EXAMPLE + 2, _MAX_EXAMPLES)

    def take(source: Iterator[Example], number: int, task: str) -> list[Example]:
        return list(progress(islice(source, number), number, task))

    examples = take(rendered_examples(TRAINING_STYLES, rng), count, "Rendering")
    own, own_live = split(own, rng)
    if own:
        copies = max(2 * len(own), min(round(_OWN_SHARE * count), _MAX_COPIES * len(own)))
        examples += take(own_examples(own, TRAINING_STYLES, rng), copies, "Drawing lenses")
    network = fit(examples, steps, rng, progress)

    number = round(_THRESHOLD_SHARE * count) + 2
    unseen = take(rendered_examples(TRAINING_STYLES, rng), number, "Choosing the threshold")
    live = logits_of(network, [strip for strip, printed in unseen if not printed])
    threshold = np.quantile(live, 1 - _RENDERED_FALSE_ALARMS)
    if own_live:
        live = logits_of(network, [eye.strip() for eye in own_live])
        threshold = max(threshold, np.quantile(live, 1 - _OWN_FALSE_ALARMS, method="higher"))
    with torch.no_grad():
        assert network.logit.bias is not None
        network.logit.bias -= float(threshold)  # so that a score above 0 means a lens
    export_network(network, (1, 1, ROWS, COLUMNS), output / f"{MODEL}.onnx")
