"""`python -m isoquality.conformance.authoring DIR` draws a new edition of the suite."""

from pathlib import Path

import typer

from isoquality.conformance.authoring.build import write_pictures, write_records


def main(folder: Path) -> None:
    """Write the cases and their expected values. Raise the number in VERSION if any changes."""
    write_pictures(folder)
    write_records(folder)


if __name__ == "__main__":
    typer.run(main)
