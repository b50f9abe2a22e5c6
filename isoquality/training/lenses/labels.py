"""The labels file: `file,patterned_lens`, and optionally `subject`, `sensor` and `species`."""

import re
from dataclasses import dataclass
from pathlib import Path

from isoquality._util.tables import Row
from isoquality._util.text import from_cell
from isoquality.assessment.assessor import Assessor, Examined
from isoquality.detectors.lenses import NAME
from isoquality.errors import IsoQualityError
from isoquality.performance.attacks.reading import BONA_FIDE_NAME
from isoquality.performance.comparisons import BONA_FIDE
from isoquality.training.labels import listed_images, yes_or_no


@dataclass(frozen=True)
class Labelled:
    path: Path
    printed: bool
    subject: str  # "" if unknown
    row: Row

    @property
    def sensor(self) -> str:
        return from_cell(self.row.get("sensor"))

    @property
    def species(self) -> str:
        """As `report-attacks` names it. A clear lens is bona fide, whatever its species."""
        return (from_cell(self.row.get("species")) or NAME) if self.printed else BONA_FIDE_NAME

    def examine(self, assessor: Assessor) -> Examined:
        try:
            return assessor.examine(self.path)
        except IsoQualityError as error:
            raise self.row.error(str(error)) from error


def read_labels(path: Path, images: Path | None = None) -> list[Labelled]:
    """Check every row before any work."""
    labels = []
    for file, row in listed_images(path, NAME, images):
        subject = row.identifier("subject") if "subject" in row.table.columns else ""
        label = Labelled(file, yes_or_no(row, NAME), subject, row)
        if label.printed and re.match(BONA_FIDE, label.species):
            raise row.error(f"'{NAME}' says a lens is worn, but the species is bona fide")
        labels.append(label)
    return labels
