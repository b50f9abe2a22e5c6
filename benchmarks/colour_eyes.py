"""How the segmenters carry over to other people, cameras and light, in colour.

    python -m benchmarks.colour_eyes [SEGMENTER...]

Each cell is the mean IoU of the visible iris's box, a miss counting as 0, and the share of images
given an iris. None of these images was used to tune the classical segmenters.
"""

import os
import sys
from pathlib import Path

import cv2
import numpy as np

from benchmarks.tables import percent, show
from isoquality import load_image
from isoquality._util.parallel import use_one_thread
from isoquality.imaging.geometry import Box
from isoquality.segmentation import load_segmenter
from isoquality.training.segmenter import sources
from isoquality.training.segmenter.evaluation import compare
from isoquality.training.segmenter.self_labelling import box_of
from isoquality.training.segmenter.truth import Truth, named

EYE_VIEW = 2.4, 1.8  # half the width and the height of a portrait's crop, in iris diameters


def changed(truths, change):
    rng = np.random.default_rng(0)
    for truth in truths:
        pixels = change(truth.image.rgb.astype(np.float32)) + rng.normal(0, 2, (300, 400, 3))
        yield Truth(load_image(pixels.clip(0, 255).astype(np.uint8)), boxes=truth.boxes)


def eye_dataset(folder, step):
    for path in sorted((folder / "images").iterdir())[5::step]:
        iris = load_image(folder / "masks" / f"{path.stem}.png").grey >= 2
        if iris.sum() > 50:
            yield Truth(load_image(path), boxes=(box_of(iris),))


def portrait_eyes(data):
    for image, irises in sources.portraits(data, held_out=True):
        pixels = image.grey if image.rgb is None else image.rgb
        for iris in irises:
            x, y = (round(iris.shape[1] * (half - 0.5)) for half in EYE_VIEW)
            view = Box(iris.left - x, iris.top - y, iris.right + x, iris.bottom + y)
            view = view.within(Box.of(pixels))
            yield Truth(load_image(pixels[view.slices].copy()), boxes=(iris.relative_to(view),))


def groups(data):
    ubiris = list(named("ubiris-v2", data, None, 0))
    yield "UBIRIS.v2", ubiris
    yield "darkened", changed(ubiris[::2], lambda rgb: 180 * (rgb / 255) ** 1.6)
    yield "blurred", changed(ubiris[1::2], lambda rgb: cv2.GaussianBlur(rgb, (0, 0), 2.5))
    yield "Eyes cut from portraits", portrait_eyes(data)
    yield "Dark video", eye_dataset(data / "eyedataset-real", 10)
    yield "Renders", eye_dataset(data / "eyedataset-synthetic", 12)


def main():
    use_one_thread()
    names = sys.argv[1:] or ["fast", "robust", "face", "neural"]
    segmenters, rows = [load_segmenter(name) for name in names], []
    for label, each in groups(Path(os.environ["ISOQUALITY_DATA"])):
        truths = list(each)
        rows.append([label, len(truths)])
        for segment in segmenters:
            figures = [compare(segment(truth.image), truth) for truth in truths]
            iou, found = (np.mean([one[key] for one in figures]) for key in ("box_iou", "found"))
            rows[-1].append(f"{iou:.2f}, {percent(found, 0)}")
    show(["Images", "Count", *names], rows)


if __name__ == "__main__":
    main()
