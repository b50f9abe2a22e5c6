"""`train adapt`: fit the open models to a camera, from its captures alone."""

import logging
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from isoquality._util.extras import needs_extra
from isoquality._util.files import check_output_file, check_output_folder, write_atomically
from isoquality._util.parameters import parameter
from isoquality._util.progress import Progress, no_progress
from isoquality._util.text import plural, printable
from isoquality.assessment.assessor import Assessor
from isoquality.errors import ImageError, SettingsError
from isoquality.models import OPEN, OPEN_FOLDER, Models, model_files
from isoquality.recognition.manifest import read_manifest
from isoquality.training.adapt.captures import Gathered, gather
from isoquality.training.adapt.outcome import POLICY_FILE, Outcome

_SHOWN_ERRORS = 5

_log = logging.getLogger(__name__)


def train_adapt(
    folder: Path,
    output: Path,
    manifest: Path | None = None,
    *,
    start: str | Path = OPEN,
    steps: int | None = None,
    target_fnmr: float = 0.01,
    seed: int = 0,
    bit_depth: int | None = None,
    pixel_aspect: float | None = None,
    raw: str | None = None,
    progress: Progress = no_progress,
) -> Outcome:
    """Write a complete model folder, in which only the parts that got better are new.

    If none did, and there is no policy to propose, nothing is written.
    """
    check_output_folder(output)
    if not 0 < target_fnmr < 1:
        raise SettingsError(f"{parameter('target_fnmr')} is between 0 and 1, not {target_fnmr}")
    with needs_extra("train"):
        from isoquality.training.adapt.recipe import adapt

    # What `start` lacks comes from the open set, never from the default one.
    files = model_files(OPEN_FOLDER) | model_files(Models(start).folder or OPEN_FOLDER)
    for name in (*files, POLICY_FILE):
        check_output_file(output / name)
    entries, rng = read_manifest(manifest) if manifest else [], np.random.default_rng(seed)
    with TemporaryDirectory() as scratch:
        models = Path(scratch)
        for name, path in files.items():
            shutil.copyfile(path, models / name)
        reader = Assessor(models=models, bit_depth=bit_depth, pixel_aspect=pixel_aspect, raw=raw)
        gathered = gather(folder, entries, reader, rng, progress)
        _announce(gathered, folder)
        outcome = adapt(
            gathered.captures, folder, models,
            steps=steps, target_fnmr=target_fnmr, rng=rng, progress=progress,
        )  # fmt: skip
        if outcome.improved or outcome.proposal:
            for name in [*files, POLICY_FILE] if outcome.proposal else files:
                write_atomically(output / name, (models / name).read_bytes(), private=False)
    return outcome


def _announce(gathered: Gathered, folder: Path) -> None:
    if not gathered.files:
        raise ImageError(f"{folder}: holds no image or record")
    if gathered.unreadable and not gathered.captures:
        raise ImageError(gathered.unreadable[0])
    for message in gathered.unreadable[:_SHOWN_ERRORS]:
        _log.warning("Skipped %s", printable(message))
    skipped = {
        "unreadable": len(gathered.unreadable),
        "masked": gathered.masked,
        "repeated": gathered.repeated,
    }
    _log.info(
        "Using %s of %s%s",
        plural(len(gathered.captures), "capture"),
        plural(gathered.files, "file"),
        "".join(f"; skipped {count} {kind}" for kind, count in skipped.items() if count),
    )
