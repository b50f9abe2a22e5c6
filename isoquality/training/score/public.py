"""The public sets as manifests."""

from pathlib import Path

from isoquality.recognition.manifest import Entry
from isoquality.training.public_sets import Split, images_of, person_of

TRAINING_SETS = ("casia-thousand", "casia-interval")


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
