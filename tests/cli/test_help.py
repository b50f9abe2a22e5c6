import re

from typer.main import get_command

from isoquality.cli.app import app


def commands(command, *words):
    yield words, command
    for name, child in getattr(command, "commands", {}).items():
        yield from commands(child, *words, name)


def summaries_in(text):
    listing = text.partition("Commands:")[2].split("\n\n")[0]
    return dict(re.findall(r"^  ([a-z-]+) +(.*)", listing, re.MULTILINE))


def test_the_main_commands_come_first_and_training_last(cli):
    names = list(summaries_in(cli("--help").out))
    assert (names[:2], names[-2:]) == (["demo", "assess"], ["train", "evaluate"])


def test_every_command_has_a_whole_summary_and_every_parameter_a_help(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    cli("--version")  # loads the commands
    for words, command in commands(get_command(app)):
        summaries = summaries_in(cli(*words, "--help").out)
        assert set(summaries) == set(getattr(command, "commands", {}))
        assert not [text for text in summaries.values() if text.endswith("...")]
        assert not [parameter.name for parameter in command.params if not parameter.help], words
