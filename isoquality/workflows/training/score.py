"""`train score`: fit the quality score to comparisons of mates and of strangers."""

from pathlib import Path

from isoquality._util.files import check_output_folder
from isoquality._util.parallel import ordered_map
from isoquality._util.progress import Progress, no_progress
from isoquality.assessment.assessor import Assessor
from isoquality.errors import TableError
from isoquality.recognition.manifest import read_manifest
from isoquality.score import save_score
from isoquality.training.score.examples import EyeExaminer, compared, eyes_of
from isoquality.training.score.fitting import fit
from isoquality.training.score.rendered import rendered_cameras


def train_score(
    output: Path,
    manifest: Path | None = None,
    *,
    assessor: Assessor | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress = no_progress,
) -> str:
    """Write `score.npz` into `output`, and return a summary of the data that it was fitted to.

    With no manifest it is fitted to rendered cameras, and only the assessor's models are read.
    """
    check_output_folder(output)
    assessor = assessor or Assessor()
    if manifest is None:
        examples = rendered_cameras(assessor, seed, jobs, progress)
    elif eyes := eyes_of(read_manifest(manifest)):
        examined = ordered_map(EyeExaminer(assessor, seed), enumerate(eyes), jobs=jobs)
        examples = [compared(list(progress(examined, len(eyes), "Measuring")))]
    else:
        raise TableError("a score is fitted to mated pairs, but no eye is listed twice")
    path = save_score(output, *fit(examples, rendered=manifest is None))
    degraded = [flag for camera in examples for flag in camera.degraded]
    return (
        f"{path}: fitted to {sum(len(camera.mates.samples) for camera in examples):,} mated pairs "
        f"of {len(degraded):,} samples, {sum(degraded):,} of them degraded copies"
    )
