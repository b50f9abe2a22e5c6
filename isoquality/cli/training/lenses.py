"""`isoquality train lenses` and `isoquality evaluate lenses`."""

from pathlib import Path
from typing import Annotated

import typer

from isoquality.cli.app import evaluate, train
from isoquality.cli.common.options import ModelsOption, SegmenterOption
from isoquality.training.lenses import STEPS

_LABELS = typer.Argument(
    metavar="LABELS.csv",
    help="Columns file and patterned_lens (1 or 0); optionally subject, sensor, species.",
)
_Images = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Where relative paths start; by default beside LABELS.csv."),
]


@train.command("lenses")
def train_lenses(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The folder for --models.")
    ],
    labels: Annotated[Path | None, _LABELS] = None,
    images: _Images = None,
    steps: Annotated[int, typer.Option(metavar="N", min=1, help="Batches to train on.")] = STEPS,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="Seed of every random choice.")] = 0,
    segmenter: SegmenterOption = None,
    models: ModelsOption = None,
) -> None:
    """Train the detector of patterned contact lenses.

    It learns from rendered eyes, and from LABELS.csv if given. Live eyes alone are enough.
    """
    from isoquality.output.progress import progress
    from isoquality.workflows.training import lenses as workflow

    summary = workflow.train_lenses(
        output,
        labels,
        images=images,
        steps=steps,
        seed=seed,
        segmenter=segmenter,
        models=models,
        progress=progress,
    )
    typer.echo(summary, err=True)


@evaluate.command("lenses")
def evaluate_lenses(
    labels: Annotated[Path, _LABELS],
    images: _Images = None,
    scores: Annotated[
        Path | None,
        typer.Option(
            "--scores", "-o", metavar="FILE.csv", help="Write each score, for report-attacks."
        ),
    ] = None,
    segmenter: SegmenterOption = None,
    models: ModelsOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print counts as JSON.")] = False,
) -> None:
    """Measure the lens detector on labelled images."""
    from isoquality.output import lenses as output
    from isoquality.output.progress import progress
    from isoquality.workflows.training import lenses as workflow

    counts = workflow.evaluate_lenses(
        labels, images=images, scores=scores, segmenter=segmenter, models=models, progress=progress
    )
    typer.echo(output.as_json(counts) if as_json else output.as_text(counts))
    if scores:
        typer.echo(f"Next: report-attacks {scores} --attack-is high --threshold 0 -o DIR", err=True)
