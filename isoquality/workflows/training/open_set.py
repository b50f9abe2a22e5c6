"""`train open`: rebuild the open weights, from rendered eyes alone."""

from pathlib import Path

from isoquality._util.files import require_writable
from isoquality._util.progress import Progress, no_progress
from isoquality.assessment.assessor import Assessor
from isoquality.training import lenses
from isoquality.training.glasses import fitting as glasses
from isoquality.workflows.training.lenses import train_lenses
from isoquality.workflows.training.roll import STEPS as ROLL_STEPS
from isoquality.workflows.training.roll import train_roll
from isoquality.workflows.training.score import train_score
from isoquality.workflows.training.segmenter import train_segmenter

_SEGMENTER_STEPS = 21000


def train_open(
    output: Path,
    *,
    steps: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress = no_progress,
) -> None:
    """Write every model into `output`. `steps` replaces each network's own number."""
    require_writable(output)
    train_segmenter(output, steps=steps or _SEGMENTER_STEPS, seed=seed, progress=progress)
    train_roll(output, steps=steps or ROLL_STEPS, seed=seed, progress=progress)
    glasses.train_open(output, glasses.Training(steps=steps, seed=seed, progress=progress))
    train_lenses(output, steps=steps or lenses.STEPS, seed=seed, progress=progress)
    # Last, as it measures its eyes with the others.
    train_score(output, assessor=Assessor(models=output), seed=seed, jobs=jobs, progress=progress)
