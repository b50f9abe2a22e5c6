"""The command tree. Each command's module adds itself to it."""

from typing import Annotated

import typer

from isoquality._version import __version__

REJECTED = 1  # something was rejected, or a check failed or could not be decided
BAD_INPUT = 2


def new_group(summary: str) -> typer.Typer:
    return typer.Typer(
        help=summary,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )


app = new_group("Iris image quality, iris records and biometric performance reports.")
train = new_group("Fit models on your own images.")
evaluate = new_group("Measure models against labelled images.")
app.add_typer(train, name="train")
app.add_typer(evaluate, name="evaluate")


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"isoquality {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass
