"""The default and the open segmenter side by side, on each camera's held-out people.

    python -m benchmarks.weights [--eyes N] [--models DIR] [CAMERA...]

The sets are read from ISOQUALITY_DATA. `--models` takes the place of the open weights.
"""

import argparse
import os
from hashlib import sha256
from pathlib import Path

import numpy as np

import isoquality as iq
from benchmarks.defects.cameras import CAMERAS
from benchmarks.recognition import Pairs, eer
from benchmarks.roll import spread
from benchmarks.tables import percent, show
from isoquality._util.parallel import use_one_thread
from isoquality.metrics import usable_iris_area
from isoquality.recognition.comparators import iris_code
from isoquality.recognition.manifest import Entry


def examined(assessor, image):
    row, found = {"digest": sha256(image.grey).digest()}, assessor.segment(image)
    if found:
        row |= {"usable": usable_iris_area(found), "iris-code": iris_code.encode(image, found)}
    return row


def row_of(camera, eyes, assessors):
    entries = [Entry(str(p), p, *eye) for eye, paths in eyes for p in spread(paths, 10)]
    images = map(iq.load_image, (entry.path for entry in entries))
    results = list(
        zip(*([examined(one, image) for one in assessors] for image in images), strict=True)
    )
    usable = np.array([[row.get("usable") for row in rows] for rows in results], float)
    found = [f"{sum('usable' in row for row in rows):,}" for rows in results]
    rates = [percent(eer(Pairs(entries, rows, "iris-code").curve())) for rows in results]
    shift = usable[1] - usable[0]
    sizes = f"{np.nanmedian(shift):+.1f}", f"{np.nanmedian(abs(shift)):.1f}"
    return camera, f"{len(entries):,}", *found, *rates, *sizes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cameras", nargs="*", default=list(CAMERAS), metavar="CAMERA")
    parser.add_argument("--eyes", type=int, default=500, help="of each camera")
    parser.add_argument("--models", default="open")
    options, root = parser.parse_args(), Path(os.environ["ISOQUALITY_DATA"])
    use_one_thread()
    assessors = iq.Assessor(), iq.Assessor(models=options.models)
    eyes = {name: list(CAMERAS[name].eyes(root, "test").items()) for name in options.cameras}
    header = ["Camera", "Images", "Iris found: default", "open", "EER: default", "open"]
    rows = (row_of(name, spread(own, options.eyes), assessors) for name, own in eyes.items() if own)
    show([*header, "Usable area, open less default: median", "median size"], rows)


if __name__ == "__main__":
    main()
