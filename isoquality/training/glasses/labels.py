"""The labels file: `file,glasses`, and optionally `subject`, `sensor` and `open_eye`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from isoquality._util.tables import Row
from isoquality.errors import ImageError, TableError
from isoquality.glasses.region import EyeRegion, region_of
from isoquality.imaging.image import Image, load_image
from isoquality.segmentation.loading import Segmenter
from isoquality.training.glasses.examples import Example
from isoquality.training.glasses.makeup import lids_of
from isoquality.training.labels import listed_images, yes_or_no


@dataclass(frozen=True)
class Labelled:
    path: Path
    glasses: bool
    row: Row
    eye: bool = True  # false for a closed eye, or a picture of something else

    @property
    def sensor(self) -> str:
        return _name(self.row.get("sensor"))

    def view(self, segmenter: Segmenter) -> EyeRegion:
        image = self.image()
        found = segmenter(image)
        return region_of(image.grey, found.iris if found else None)

    def example(self, segmenter: Segmenter, *, whole_frame: bool = False) -> Example:
        image = self.image()
        found = segmenter(image) if self.eye else None
        region = region_of(image.grey, found.iris if found and not whole_frame else None)
        iris = region.view.to_view(found.iris) if found else None
        lids = lids_of(found, region.view) if found else None
        return Example(region.pixels, self.glasses, self.sensor, self.eye, iris, lids)

    def image(self) -> Image:
        try:
            return load_image(self.path)
        except ImageError as error:
            raise self.row.error(str(error)) from error


def read_labels(path: Path, images: Path | None = None) -> list[Labelled]:
    """Check every row before any work. Files are relative to `images`, or to the labels file."""
    return [
        Labelled(
            file,
            yes_or_no(row, "glasses"),
            row,
            not row.get("open_eye") or yes_or_no(row, "open_eye"),
        )
        for file, row in listed_images(path, "glasses", images)
    ]


def require_both_classes(labels: Sequence[Labelled], which: str = "every image") -> None:
    if len({label.glasses for label in labels}) == 1:
        only = "glasses" if labels[0].glasses else "no glasses"
        raise TableError(
            f"{labels[0].row.table.path}: only one class: {which} is labelled {only}; "
            "training needs images with glasses and without"
        )


def subjects_of(labels: Sequence[Labelled]) -> list[str]:
    """The `subject` column or, without one, the first folder in which the paths differ."""
    if "subject" in labels[0].row.table.columns:
        return [_name(label.row.identifier("subject")) for label in labels]
    folders = [label.path.absolute().parent for label in labels]
    common = os.path.commonpath(folders)
    return ["".join(folder.relative_to(common).parts[:1]) for folder in folders]


def _name(text: str) -> str:
    return " ".join(text.casefold().split())
