"""`isoquality train adapt`."""

from pathlib import Path
from typing import Annotated

import typer

from isoquality.cli.app import REJECTED, train
from isoquality.cli.common.options import BitDepthOption, PixelAspectOption, RawOption


@train.command("adapt")
def train_adapt(
    folder: Annotated[
        Path, typer.Argument(metavar="FOLDER", help="One camera's captures: images or records.")
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The folder for --models.")
    ],
    manifest: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Columns file, subject and eye: also fit a score and a policy."
        ),
    ] = None,
    target_fnmr: Annotated[
        float, typer.Option(metavar="RATE", help="What the proposed policy aims at.")
    ] = 0.01,
    start: Annotated[
        str, typer.Option(metavar="DIR|open", help="The models to start from.")
    ] = "open",
    steps: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=1, help="Batches to train on; by default 600, or what time allows."
        ),
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="Seed of every random choice.")] = 0,
    bit_depth: BitDepthOption = None,
    pixel_aspect: PixelAspectOption = None,
    raw: RawOption = None,
) -> None:
    """Adapt the open models to your camera, without masks.

    Prints figures before and after, and keeps only what got better. Exits with 1 if nothing did.
    """
    from isoquality.output.adaptation import adaptation_text
    from isoquality.output.log import log_to_stderr
    from isoquality.output.progress import progress
    from isoquality.output.sink import write_out
    from isoquality.workflows.training import adapt as workflow

    with log_to_stderr():
        outcome = workflow.train_adapt(
            folder,
            output,
            manifest,
            start=start,
            steps=steps,
            target_fnmr=target_fnmr,
            seed=seed,
            bit_depth=bit_depth,
            pixel_aspect=pixel_aspect,
            raw=raw,
            progress=progress,
        )
    write_out(adaptation_text(outcome, output))
    raise typer.Exit(0 if outcome.improved else REJECTED)
