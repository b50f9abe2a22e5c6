"""The public sets as manifests, for the benchmarks."""

from pathlib import Path

from isoquality.recognition.manifest import Entry
from isoquality.training.public_sets import Split, images_of, person_of
from isoquality.training.score.examples import eyes_of

_MAX_EYES = 500  # of one camera, which bounds the time taken


def public_entries(root: Path, name: str, split: Split) -> list[Entry]:
    """For a set whose images lie in a folder per person, and within it one per eye."""
    return [
        Entry(
            name=str(path.absolute()),
            path=path.absolute(),
            subject=f"{name}/{person_of(name, path)}",
            eye="left" if path.parent.name.lower().startswith("l") else "right",
        )
        for path in images_of(root, name, split)
    ]


def training_eyes(root: Path, name: str) -> list[list[Entry]]:
    eyes = eyes_of(public_entries(root, name, "train"))
    return eyes[:: max(1, -(-len(eyes) // _MAX_EYES))]
