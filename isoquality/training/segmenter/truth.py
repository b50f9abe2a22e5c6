"""Test images with their ground truth, of subjects and sensors held out from training."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from isoquality._util.parameters import parameter
from isoquality._util.settings import choice
from isoquality.errors import SettingsError
from isoquality.imaging.geometry import Box, Circle
from isoquality.imaging.image import Image, load_image
from isoquality.segmentation import Label, Segmentation
from isoquality.synthetic import random_eye, render
from isoquality.training.public_sets import images_of
from isoquality.training.segmenter import interval, sources
from isoquality.training.segmenter.example import Mask
from isoquality.training.segmenter.masks import RING_LABELS, labelled_images, outlines_of

SETS = (
    "synthetic",
    "lifelike",
    "casia-interval",
    "casia-thousand",
    "mmu1",
    "itmo-inp-iris",
    "openeds",
    "ubiris-v2",
    "portraits-p3",
    "miche",
)
_TEST_SEED = 29794  # training draws its eyes from other seeds, at another size


@dataclass(frozen=True, eq=False)
class Truth:
    image: Image
    mask: Mask | None = None
    mask_labels: tuple[Label, ...] = RING_LABELS  # what `mask` stands for
    boxes: tuple[Box, ...] = ()  # of each visible iris
    iris: Circle | None = None
    pupil: Circle | None = None
    segmentation: Segmentation | None = None  # where it is known exactly


def synthetic(count: int, lifelike: bool = False) -> Iterator[Truth]:
    rng = np.random.default_rng(_TEST_SEED)
    for number in range(count):
        drawn = render(replace(random_eye(rng), lifelike=lifelike))
        known = drawn.segmentation
        yield Truth(
            Image(drawn.pixels, name=f"synthetic eye {number}"),
            np.isin(known.mask, RING_LABELS),
            iris=known.iris,
            pupil=known.pupil,
            segmentation=known,
        )


def own(folder: Path) -> Iterator[Truth]:
    for image, labels in labelled_images(folder):
        outlines = outlines_of(labels)
        iris, pupil = (outlines[0].circle, outlines[1].circle) if outlines else (None, None)
        yield Truth(image, np.isin(labels, RING_LABELS), iris=iris, pupil=pupil)


def named(
    name: str, root: Path | None, interval_circles: Path | None, count: int
) -> Iterator[Truth]:
    if choice(name, SETS, "set") in ("synthetic", "lifelike"):
        return synthetic(count, name == "lifelike")
    if root is None:
        raise SettingsError(f"{name}: give the folder of the public sets with {parameter('data')}")
    return _public(root, name, interval_circles)


def _public(root: Path, name: str, interval_circles: Path | None) -> Iterator[Truth]:
    if name == "casia-interval":
        circles = interval.read_circles(interval_circles) if interval_circles else {}
        for path in images_of(root, name, "test"):
            image, known = load_image(path), circles.get(path.name, {})
            mask = interval.read_mask(root, path, image.grey)
            yield Truth(image, mask, iris=known.get("iris"), pupil=known.get("pupil"))
    elif name == "casia-thousand":
        yield from (Truth(load_image(path)) for path in images_of(root, name, "test"))
    elif name == "mmu1":
        for path in images_of(root, name, "test"):
            mask = load_image(root.joinpath("mmu1-masks", *path.parts[-3:])).grey > 127
            yield Truth(load_image(path), mask, (Label.IRIS,))
    elif name == "itmo-inp-iris":
        for path in sorted(root.glob(f"{name}/images/*/*/*.png")):
            mask = load_image(root.joinpath(name, "masks", *path.parts[-3:])).grey > 127
            yield Truth(load_image(path), mask)
    elif name == "openeds":
        for path in sorted(root.glob(f"{name}/train/images/*.png")):
            labels = np.load(path.parents[1] / "labels" / f"{path.stem}.npy")
            yield Truth(load_image(path), labels == Label.IRIS)
    elif name == "ubiris-v2":
        boxes = sources.ubiris_boxes(root)
        for path in images_of(root, name, "test"):
            if path.stem in boxes:
                yield Truth(load_image(path), boxes=(boxes[path.stem],))
    elif name == "portraits-p3":
        for image, irises in sources.portraits(root, held_out=True):
            yield Truth(image, boxes=tuple(irises))
    elif name == "miche":
        for path in sorted(root.glob("miche/crop-masks/*")):
            image = load_image(root / "miche" / "crops" / f"{path.stem}.JPEG")
            mask = cv2.resize(load_image(path).grey, image.grey.shape[::-1]) > 127
            yield Truth(image, np.asarray(mask), (Label.IRIS,))
