from typing import Annotated

import typer

from isoquality.cli.app import app, new_group

policy = new_group("Show the limits and advice behind the verdicts.")
app.add_typer(policy, name="policy")


@policy.command()
def show(
    name: Annotated[
        str,
        typer.Argument(
            metavar="NAME|FILE",
            help="enrolment, verification, iso-29794-6, visible, or a TOML file.",
        ),
    ],
) -> None:
    """Check a policy and print it in full, as TOML to edit."""
    from isoquality.output.sink import write_out
    from isoquality.policy import load_policy, to_toml

    write_out(to_toml(load_policy(name)))


@policy.command()
def reasons() -> None:
    """Print every reason and its advice, as JSON to translate."""
    import json

    from isoquality.output.sink import write_out
    from isoquality.policy import advice_catalogue

    write_out(json.dumps(advice_catalogue(), indent=2) + "\n")
