"""`train segmenter` and `evaluate segmentation`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from isoquality.cli.app import IRREGULAR_FLAGS, evaluate, train
from isoquality.cli.common.options import SegmenterName

IRREGULAR_FLAGS["sets"] = "--set"


class SetName(StrEnum):
    synthetic = "synthetic"
    lifelike = "lifelike"
    interval = "casia-interval"
    thousand = "casia-thousand"
    mmu1 = "mmu1"
    itmo = "itmo-inp-iris"
    openeds = "openeds"
    ubiris = "ubiris-v2"
    portraits = "portraits-p3"
    miche = "miche"


FolderArgument = Annotated[
    Path | None,
    typer.Argument(metavar="FOLDER", help="Your own images/NAME and masks/NAME.png."),
]
DataOption = Annotated[
    Path | None, typer.Option("--data", metavar="DIR", help="The folder of the public sets.")
]
CirclesOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="CASIA-Interval's circles, as CSV.")
]


@train.command("segmenter")
def train_segmenter(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The folder for --models.")
    ],
    folder: FolderArgument = None,
    data: DataOption = None,
    interval_circles: CirclesOption = None,
    steps: Annotated[int, typer.Option(metavar="N", min=1, help="Batches to train on.")] = 30000,
    seed: Annotated[
        int, typer.Option(metavar="N", min=0, max=9999, help="Seed of every random choice.")
    ] = 0,
) -> None:
    """Train the neural segmenter.

    It learns from synthetic eyes, and from FOLDER and --data if given.
    """
    from isoquality.output.log import log_to_stderr
    from isoquality.output.progress import progress
    from isoquality.workflows.training import segmenter as workflow

    with log_to_stderr():
        workflow.train_segmenter(
            output,
            folder,
            data=data,
            interval_circles=interval_circles,
            steps=steps,
            seed=seed,
            progress=progress,
        )


@evaluate.command("segmentation")
def evaluate_segmentation(
    folder: FolderArgument = None,
    sets: Annotated[
        list[SetName] | None,
        typer.Option(
            "--set",
            metavar="NAME",
            help=f"The held-out part of one of {', '.join(SetName)}; may be repeated.",
        ),
    ] = None,
    data: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", envvar="ISOQUALITY_DATA", help="The folder of the public sets."
        ),
    ] = None,
    interval_circles: CirclesOption = None,
    segmenter: Annotated[
        SegmenterName, typer.Option(help="The one to measure.")
    ] = SegmenterName.neural,
    models: Annotated[
        str | None, typer.Option(metavar="DIR|open", help="Your own models, or the open ones.")
    ] = None,
    count: Annotated[int, typer.Option(metavar="N", min=1, help="How many synthetic eyes.")] = 1000,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON line for each figure.")] = False,
) -> None:
    """Measure a segmenter against FOLDER or a --set.

    Reports IoU, F1, NICE.I's E1 and E2, and circle errors.
    """
    from isoquality.training.segmenter.evaluation import as_json_lines, as_table
    from isoquality.workflows.training import segmenter as workflow

    for name, figures in workflow.evaluate_segmentation(
        folder,
        sets=sets or (),
        data=data,
        interval_circles=interval_circles,
        segmenter=segmenter,
        models=models,
        count=count,
    ):
        print((as_json_lines if as_json else as_table)(name, figures))
