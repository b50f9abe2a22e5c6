"""Options that several commands share."""

import gc
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from isoquality.cli.app import BAD_INPUT, REJECTED


class SegmenterName(StrEnum):
    neural = "neural"
    fast = "fast"
    robust = "robust"
    face = "face"


PolicyOption = Annotated[
    str,
    typer.Option(
        "--policy",
        metavar="NAME|FILE",
        help="enrolment, verification, iso-29794-6, visible, or a TOML file.",
    ),
]
SegmenterOption = Annotated[
    SegmenterName | None,
    typer.Option("--segmenter", help="By default neural, or robust with --models none."),
]
ModelsOption = Annotated[
    str | None,
    typer.Option(
        "--models",
        metavar="DIR|open|none",
        help="A folder of your own models; open for those that saw no real image; none for no "
        "weights.",
    ),
]
DetailsOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="TOML: lab, operator, date, set-up and other details."),
]
BitDepthOption = Annotated[
    int | None,
    typer.Option(
        "--bit-depth",
        metavar="N",
        min=8,
        max=16,
        help="How many bits are used in 16-bit files that do not say.",
    ),
]
RawOption = Annotated[
    str | None,
    typer.Option(
        "--raw",
        metavar="WIDTHxHEIGHT",
        help="Frames are bare pixels: 8-bit grey, 16-bit little-endian grey, or 8-bit RGB.",
    ),
]
BothEyesOption = Annotated[
    bool, typer.Option("--both-eyes", help="Each image shows both eyes: give a row for each.")
]
MirroredOption = Annotated[
    bool,
    typer.Option("--mirrored", help="The camera mirrors: the picture's left is the person's left."),
]
PixelAspectOption = Annotated[
    float | None,
    typer.Option(
        "--pixel-aspect",
        metavar="RATIO",
        help="A pixel's width over its height, for a camera whose pixels are not square.",
    ),
]
WaiveOption = Annotated[
    list[str] | None,
    typer.Option("--waive", metavar="CODE", help="Set a reason aside; may be repeated."),
]
JobsOption = Annotated[
    int | None,
    typer.Option("--jobs", "-j", metavar="N", min=1, help="Processes; by default one per core."),
]
SchedulerOption = Annotated[
    str | None,
    typer.Option(
        "--scheduler",
        metavar="ADDRESS",
        help="Run on this Dask scheduler's workers, which must see the same files.",
    ),
]


@contextmanager
def starting_up() -> Iterator[None]:
    """Wrap a command's imports and the loading of its models, which are most of a short run."""
    from isoquality._util.parallel import use_one_thread

    use_one_thread()
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # or it reads every package's metadata
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()  # none of this is garbage, so neither a worker nor the exit need search it
        gc.enable()


def exit_status(decisions: Mapping[str | None, int]) -> int:
    """From the number of rows with each decision."""
    return BAD_INPUT if decisions.get("error") else REJECTED if decisions.get("reject") else 0
