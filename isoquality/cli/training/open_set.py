"""`isoquality train open`."""

from pathlib import Path
from typing import Annotated

import typer

from isoquality.cli.app import train
from isoquality.cli.common.options import JobsOption


@train.command("open")
def train_open(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The folder for --models.")
    ],
    steps: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="Batches for every network, in place of its own."),
    ] = None,
    seed: Annotated[
        int, typer.Option(metavar="N", min=0, max=9999, help="Seed of every random choice.")
    ] = 0,
    jobs: JobsOption = None,
) -> None:
    """Rebuild the weights of --models open.

    Every model learns from synthetic eyes alone, and no image is read. It takes about two hours.
    """
    from isoquality.output.log import log_to_stderr
    from isoquality.output.progress import progress
    from isoquality.workflows.training import open_set as workflow

    with log_to_stderr():
        workflow.train_open(output, steps=steps, seed=seed, jobs=jobs, progress=progress)
