"""Training examples: rendered eyes and public sets."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from isoquality.imaging.geometry import Box, Circle
from isoquality.imaging.image import Image, load_image
from isoquality.segmentation.neural.inputs import level_for
from isoquality.synthetic import Eye, random_eye, render
from isoquality.synthetic.sampling import in_visible_light
from isoquality.training.public_sets import Split, images_of
from isoquality.training.segmenter.example import Example, stack, with_estimated_occluders
from isoquality.training.segmenter.masks import example_from_labels

_MRL_OPEN_FIELD = 4
_SCENES_WITH_EYES = ("lytro-03", "lytro-16")
_SCENE_SIDE = 1100  # pixels; negative scenes are reduced to about this length


def _varied_eye(rng: np.random.Generator) -> Eye:
    """`random_eye`, and the cases that it leaves out."""
    eye, kind = random_eye(rng, 320, 240), rng.random()
    if rng.random() < 0.14:  # test patterns and other renderers draw eyes this plainly
        eye = replace(eye, lifelike=False)
    if kind < 0.05:
        lid = rng.uniform(0.2, 1.1)
        return replace(eye, upper_lid=-lid, lower_lid=lid, lash_droop=rng.uniform(0.5, 1))
    if rng.random() < 0.1:  # narrow lids, down to a slit
        eye = replace(eye, upper_lid=rng.uniform(-0.05, 0.55), lower_lid=rng.uniform(0.2, 0.75))
    if eye.lifelike and rng.random() < (
        0.25 if 0.16 <= kind < 0.39 else 0.05
    ):  # a camera far off the eye's axis
        eye = replace(eye, gaze_azimuth=rng.uniform(-52, 52), gaze_elevation=rng.uniform(-30, 30))
    if rng.random() < 0.1:  # a lamp so near that the skin far outshines the eye
        gain = rng.uniform(0.35, 0.7)
        levels = ("pupil_level", "iris_level", "sclera_level")
        eye = replace(eye, **{name: gain * getattr(eye, name) for name in levels})
    if kind < 0.1:
        return replace(eye, lashes=rng.uniform(1.2, 2.5), lash_droop=rng.uniform(0.6, 1))
    if kind < 0.16:  # a test chart: lids wide apart, little or no decoration
        lids = rng.uniform(1.1, 3.0) + rng.uniform(0, 0.3, 2)
        eye = replace(eye, upper_lid=lids[0], lower_lid=lids[1], glasses=False, eyeliner=0)
        eye = replace(eye, lifelike=rng.random() < 0.3)
        return replace(eye, shading=rng.choice([0, 0.5]), lashes=rng.choice([0, 1]))
    if kind < 0.39:
        return in_visible_light(eye, rng)
    if kind < 0.43:  # a faint limbus, or a sclera in shadow
        return replace(eye, sclera_level=eye.iris_level * rng.uniform(0.7, 1.15))
    if kind < 0.46:  # a faint pupil, or red-eye
        return replace(eye, pupil_level=min(255, eye.iris_level * rng.uniform(0.5, 1.3) ** 1.5))
    if kind < 0.52:  # a displaced or misshapen pupil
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
