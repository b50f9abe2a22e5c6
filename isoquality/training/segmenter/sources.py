"""Training examples: rendered eyes, public sets, and pictures without an iris."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from isoquality.imaging.geometry import Box, Circle
from isoquality.imaging.image import Image, load_image
from isoquality.imaging.outline import Outline
from isoquality.segmentation.neural.inputs import level_for
from isoquality.synthetic import Eye, random_eye, render
from isoquality.synthetic.eyeball import glints
from isoquality.synthetic.fields import smooth_noise
from isoquality.synthetic.sampling import random_glints
from isoquality.training.public_sets import Split, images_of
from isoquality.training.segmenter.example import Example, stack, with_estimated_occluders
from isoquality.training.segmenter.masks import example_from_labels

_MRL_OPEN_FIELD = 4
_SCENES_WITH_EYES = ("lytro-03", "lytro-16")
_SCENE_SIDE = 1100  # pixels; negative scenes are reduced to about this length


def _varied_eye(rng: np.random.Generator) -> Eye:
    """`random_eye`, and the cases that it leaves out."""
    eye, kind = random_eye(rng, 320, 240), rng.random()
    if kind < 0.04:
        lid = rng.uniform(0.2, 1.1)
        return replace(eye, upper_lid=-lid, lower_lid=lid, lash_droop=rng.uniform(0.5, 1))
    if rng.random() < 0.1:  # narrow lids, down to a slit
        eye = replace(eye, upper_lid=rng.uniform(-0.05, 0.55), lower_lid=rng.uniform(0.2, 0.75))
    if kind < 0.1:
        return replace(eye, lashes=rng.uniform(1.2, 2.5), lash_droop=rng.uniform(0.6, 1))
    if kind < 0.16:  # a test chart: lids wide apart, little or no decoration
        lids = rng.uniform(1.1, 3.0) + rng.uniform(0, 0.3, 2)
        eye = replace(eye, upper_lid=lids[0], lower_lid=lids[1], glasses=False, eyeliner=0)
        return replace(eye, shading=rng.choice([0, 0.5]), lashes=rng.choice([0, 1]))
    if kind < 0.26:  # a dark iris in visible light
        level = eye.sclera_level * rng.uniform(0.12, 0.4)
        return replace(eye, iris_level=level, pupil_level=level * rng.uniform(0.3, 0.9))
    if kind < 0.33:  # a faint limbus, or a sclera in shadow
        return replace(eye, sclera_level=eye.iris_level * rng.uniform(0.7, 1.15))
    if kind < 0.38:  # a faint pupil, or red-eye
        return replace(eye, pupil_level=min(255, eye.iris_level * rng.uniform(0.5, 1.3) ** 1.5))
    if kind < 0.45:  # a displaced or misshapen pupil
        ratio, offset = rng.uniform(0.2, 0.45), rng.uniform(-0.25, 0.25, 2) * rng.integers(2)
        harmonics = np.zeros(6, complex)
        orders = rng.integers(0, 6, 2)
        harmonics[orders] = (
            rng.uniform(0, 0.45, 2) / (orders + 2) * np.exp(2j * np.pi * rng.random(2))
        )
        shape = tuple(harmonics.tolist())
        return replace(
            eye, pupil_ratio=ratio, pupil_offset=(offset[0], offset[1]), pupil_harmonics=shape
        )
    return eye


def rendered_examples(count: int, rng: np.random.Generator) -> Iterator[Example]:
    for _ in range(count):
        drawn = render(_varied_eye(rng))
        layers = stack(drawn.pixels, drawn.opening, drawn.lashes, drawn.glare)
        yield Example(layers, drawn.limbus, drawn.pupil).compact()


def clutter_examples(count: int, rng: np.random.Generator) -> Iterator[Example]:
    """Blanks, noise, textures, and heaps of discs, rings, lines and letters."""
    shape = (240, 320)
    for _ in range(count):
        ground = smooth_noise(rng, shape, 2 ** rng.uniform(0, 7)) * rng.choice([0, 3, 15, 50])
        grey = np.clip(rng.uniform(0, 255) + ground, 0, 255).astype(np.uint8)
        for _ in range(rng.choice([0, 1, 4, 15, 60])):
            at, to = rng.integers(0, shape[::-1], (2, 2)).tolist()
            ink, size, pen = rng.integers([0, 5, 1], [256, 70, 9]).tolist()
            match rng.integers(5):
                case 0 | 1:
                    cv2.circle(grey, at, size, ink, int(rng.choice([-1, -1, pen])), cv2.LINE_AA)
                case 2:
                    cv2.line(grey, at, to, ink, pen, cv2.LINE_AA)
                case 3:
                    cv2.rectangle(grey, at, (at[0] + size, at[1] + 9 * pen), ink, -1)
                case _:
                    cv2.putText(grey, "O0@ eQ8", at, cv2.FONT_HERSHEY_SIMPLEX, size / 20, ink, pen)
        yield Example(stack(grey))


def round_object_examples(count: int, rng: np.random.Generator) -> Iterator[Example]:
    """Cups, wheels, balls and craters: round, often ringed, and with no lids or sclera."""
    y, x = np.ogrid[-120:120, -160:160]
    for _ in range(count):
        radius, squeeze = rng.uniform(35, 60), rng.choice([1, rng.uniform(0.6, 1)])
        ground = rng.uniform(0, 25) * smooth_noise(rng, (240, 320), 2 ** rng.uniform(1, 6))
        grey = rng.uniform(0, 255) + ground
        # Exactly two rings on a plain ground could be a test chart's eye.
        rings = rng.choice([1, 4, 5, 7])
        for size in np.sort(radius * np.append(rng.uniform(0.2, 2.4, rings - 1), 1))[::-1]:
            (right, down), slope = rng.normal(0, 0.06 * size, 2), rng.normal(0, 35 / size, 2)
            cover = np.clip(size - np.hypot(x - right, (y - down) / squeeze), 0, 1)
            shade = rng.uniform(0, 255) + slope[0] * x + slope[1] * y + ground * rng.random()
            grey = grey + (shade - grey) * cover
        middle = Circle(160, 120, radius)
        if rng.random() < 0.5:
            grey += glints(grey.shape, random_glints(rng), Outline.of_circle(middle))[0]
        yield Example(stack(np.clip(grey, 0, 255).astype(np.uint8)), hard_negative=middle)


def eyedataset_examples(root: Path, name: str) -> Iterator[Example]:
    for path in sorted((root / name / "images").glob("*.jpg")):
        mask = root / name / "masks" / f"{path.stem}.png"
        if not mask.exists():
            continue
        grey, labels = load_image(path).grey, load_image(mask).grey
        labels = np.asarray(
            cv2.resize(labels, grey.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        )
        example = example_from_labels(grey, np.where(labels <= 3, labels, 0).astype(np.uint8))
        if example is not None and _is_plausible(example):
            yield with_estimated_occluders(example)


def _is_plausible(example: Example) -> bool:
    """Reject the impossible outlines that short or crooked borders in a rough mask can give."""
    iris, pupil = example.iris, example.pupil
    if iris is None or pupil is None:
        return False
    is_round = all(
        np.ptp(outline.radii) < 0.22 * outline.circle.radius for outline in (iris, pupil)
    )
    return is_round and abs(iris.centre - pupil.centre) < 0.18 * iris.circle.radius


def mrl_images(root: Path, split: Split, is_open: bool) -> list[Path]:
    paths = images_of(root, "mrl-eye", split)
    return [path for path in paths if path.name.split("_")[_MRL_OPEN_FIELD] == str(int(is_open))]


def unlabelled_example(path: Path) -> Example:
    return scene_example(load_image(path), [])


def photographs(root: Path) -> list[Path]:
    """Pictures without eyes; `photographs/` may hold any."""
    patterns = ("lytro/*/*-A.jpg", "focus-stack/*/*00[26].*", "photographs/*")
    found = (path for pattern in patterns for path in root.glob(pattern))
    return sorted(path for path in found if not path.name.startswith(_SCENES_WITH_EYES))


def portraits(root: Path, held_out: bool) -> Iterator[tuple[Image, list[Box]]]:
    """Each portrait with the boxes of its visible irises; every third is held out."""
    masks = {path.name[:3]: path for path in root.glob("portraits-p3/masks/*")}
    for number, path in enumerate(sorted(root.glob("portraits-p3/images/*"))):
        if (number % 3 == 2) != held_out:
            continue
        image = load_image(path)
        mask = cv2.resize(load_image(masks[path.name[:3]]).grey, image.grey.shape[::-1]) > 127
        pieces = cv2.connectedComponentsWithStats(mask.view(np.uint8))[2][1:].tolist()
        yield image, [Box(x, y, x + w, y + h) for x, y, w, h, area in pieces if 100 < area < 1e6]


def ubiris_boxes(root: Path) -> dict[str, Box]:
    """The visible iris by image name, for the 400×300 images that are there."""
    names = {path.stem for path in images_of(root, "ubiris-v2", "all")}
    lines = (
        line for path in root.glob("ubiris-v2/boxes/*") for line in path.read_text().split("\n")
    )
    rows = (row for row in map(str.split, lines) if row and row[0] in names)
    stretch = np.array([400, 300, 400, 300]) / 256
    return {
        row[0]: Box(*np.rint(np.array(row[1:], float) * stretch).astype(int).tolist())
        for row in rows
    }


def circle_in(box: Box) -> Circle:
    """A first guess of the iris whose visible part fills `box`."""
    return Circle(
        (box.left + box.right - 1) / 2, (box.top + box.bottom - 1) / 2, max(box.shape) / 2
    )


def scene_example(image: Image, boxes: list[Box]) -> Example:
    whole = Example(stack(image.grey), others=tuple(map(circle_in, boxes)))
    return whole.halved(level_for(max(image.grey.shape) / _SCENE_SIDE))
