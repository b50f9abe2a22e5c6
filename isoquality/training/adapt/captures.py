"""Read a bounded sample of a camera's captures, so that time and memory are bounded too."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from numpy.random import Generator

from isoquality._util.progress import Progress
from isoquality.assessment.assessor import Assessor, samples_for
from isoquality.assessment.inputs import Finder
from isoquality.errors import IsoQualityError
from isoquality.imaging.image import Image
from isoquality.recognition.comparison import sample_of
from isoquality.recognition.manifest import Entry

MAX_CAPTURES = 1500
_MAX_BYTES = 800 << 20  # of pixels
_RUN = 10  # neighbouring files, which tend to show one eye, and the most of one listed eye


@dataclass(frozen=True, eq=False)
class Capture:
    """`subject` and `eye` are empty unless a manifest gives them."""

    image: Image
    subject: str = ""
    eye: str = ""


@dataclass
class Gathered:
    files: int  # that were there to choose from
    captures: list[Capture] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)  # a message for each file
    masked: int = 0  # painted over, so not as the camera saw them
    repeated: int = 0


def gather(
    folder: Path, entries: Sequence[Entry], assessor: Assessor, rng: Generator, progress: Progress
) -> Gathered:
    """The manifest's people in random order, then random runs of the folder's other files."""
    listed = {entry.path.resolve() for entry in entries}
    finder = Finder(raw=assessor.raw_shape is not None)
    found = (Path(one.source) for one in finder.find([folder]))
    others = [path for path in found if not (listed and path.resolve() in listed)]
    people: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        if sum(one.eye == entry.eye for one in people[entry.subject]) < _RUN:
            people[entry.subject].append(entry)
    runs = [others[start : start + _RUN] for start in range(0, len(others), _RUN)]
    chosen: list[Entry | Path] = []
    for groups in (list(people.values()), runs):
        chosen += [one for k in rng.permutation(len(groups)) for one in groups[k]]
    del chosen[MAX_CAPTURES:]

    gathered, seen, size = Gathered(len(listed) + len(others)), set(), 0
    for source in progress(chosen, len(chosen), "Reading"):
        try:
            for capture in _read(source, assessor):
                image = capture.image
                size += image.grey.nbytes * (1 if image.rgb is None else 4)
                digest = hashlib.sha256(image.grey.tobytes()).digest()
                if digest in seen:
                    gathered.repeated += 1
                elif image.masked:
                    gathered.masked += 1
                else:
                    gathered.captures.append(capture)
                seen.add(digest)
        except IsoQualityError as error:
            gathered.unreadable.append(str(error))
        if size > _MAX_BYTES or len(gathered.captures) >= MAX_CAPTURES:
            break
    return gathered


def _read(source: Entry | Path, assessor: Assessor) -> Iterator[Capture]:
    """An image, or each eye of a record."""
    if isinstance(source, Path):
        yield from (Capture(one.decode()) for one in samples_for(assessor, source) if one.decode)
    elif decode := sample_of(source, assessor)[0].decode:
        yield Capture(decode(), source.subject, source.eye)
