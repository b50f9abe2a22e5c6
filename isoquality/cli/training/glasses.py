from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from isoquality.cli.app import evaluate, train


class Detector(StrEnum):
    explicit = "explicit"
    bsif = "bsif"
    cnn = "cnn"


_Labels = Annotated[
    Path,
    typer.Argument(
        metavar="LABELS.csv",
        help="Columns file and glasses (1 or 0); optionally subject, sensor, open_eye.",
    ),
]
_Images = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Where relative paths start; by default beside LABELS.csv."),
]
_Steps = Annotated[
    int | None,
    typer.Option(
        metavar="N", min=1, help="Length of training; by default 2 an image, from 1500 to 16000."
    ),
]
_Seed = Annotated[int, typer.Option(metavar="N", min=0, help="Seed of every random choice.")]


@train.command("glasses")
def train_glasses(
    labels: _Labels,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The folder for --models.")
    ],
    images: _Images = None,
    detector: Annotated[
        list[Detector] | None,
        typer.Option(metavar="NAME", help="Train only explicit, bsif or cnn; may be repeated."),
    ] = None,
    steps: _Steps = None,
    seed: _Seed = 0,
    whole_frames: Annotated[
        bool, typer.Option("--whole-frames", help="Do not cut wide images down to the eye.")
    ] = False,
    start: Annotated[
        Path | None,
        typer.Option(metavar="FILE.onnx", help="A glasses-cnn.onnx from which the cnn continues."),
    ] = None,
) -> None:
    """Fit the three glasses detectors on your own labelled images."""
    from isoquality.output.progress import progress
    from isoquality.workflows.training import glasses as workflow

    chosen = workflow.train_glasses(
        labels,
        output,
        images=images,
        detectors=detector,
        steps=steps,
        seed=seed,
        whole_frames=whole_frames,
        start=start,
        progress=progress,
    )
    typer.echo(f"Trained {', '.join(chosen)}. Use with: --models {output}", err=True)


@evaluate.command("glasses")
def evaluate_glasses(
    labels: _Labels,
    images: _Images = None,
    models: Annotated[
        str | None,
        typer.Option(
            metavar="DIR|shipped|open", help="Measure these models instead of cross-validating."
        ),
    ] = None,
    folds: Annotated[int, typer.Option(metavar="N", min=2, help="Groups of people.")] = 4,
    steps: _Steps = None,
    seed: _Seed = 0,
    errors: Annotated[
        Path | None,
        typer.Option(metavar="FILE.png", help="Write a contact sheet of the misjudged images."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print counts as JSON.")] = False,
) -> None:
    """Measure each glasses detector and each fusion.

    By person-disjoint cross-validation, unless --models is given.
    """
    from isoquality.output import glasses as output
    from isoquality.output.log import log_to_stderr
    from isoquality.output.progress import progress
    from isoquality.workflows.training import glasses as workflow

    with log_to_stderr():
        tables, wrong = workflow.evaluate_glasses(
            labels,
            images=images,
            models=models,
            folds=folds,
            steps=steps,
            seed=seed,
            errors=errors,
            progress=progress,
        )
    typer.echo(output.as_json(tables) if as_json else output.as_text(tables))
    if errors:
        shown = min(len(wrong), output.MAX_SHOWN)
        typer.echo(f"{errors}: {shown} of {len(wrong)} images that a detector misjudged", err=True)
