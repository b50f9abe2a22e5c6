"""`isoquality train score`."""

from pathlib import Path
from typing import Annotated

import typer

from isoquality.cli.app import train
from isoquality.cli.common.options import (
    BitDepthOption,
    JobsOption,
    ModelsOption,
    PixelAspectOption,
    SegmenterOption,
    starting_up,
)


@train.command("score")
def train_score(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The folder for --models.")
    ],
    manifest: Annotated[
        Path | None,
        typer.Argument(metavar="MANIFEST.csv", help="With the columns file, subject and eye."),
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="Seed of every random choice.")] = 0,
    segmenter: SegmenterOption = None,
    models: ModelsOption = None,
    bit_depth: BitDepthOption = None,
    pixel_aspect: PixelAspectOption = None,
    jobs: JobsOption = None,
) -> None:
    """Fit the quality score.

    It learns from your own images' mated distances, or else from rendered eyes.
    """
    with starting_up():
        from isoquality.assessment.assessor import Assessor
        from isoquality.output.progress import progress
        from isoquality.workflows.training import score as workflow

        assessor = Assessor(
            segmenter=segmenter, models=models, bit_depth=bit_depth, pixel_aspect=pixel_aspect
        )
    summary = workflow.train_score(
        output, manifest, assessor=assessor, seed=seed, jobs=jobs, progress=progress
    )
    typer.echo(summary, err=True)
