"""Error rates at one threshold when all images share a defect, on people not trained on.

    python -m benchmarks.strangers [--comparator NAME] [--images N] [--only DEFECT ...] [SET...]

Every image is degraded and segmented anew, and all pairs are compared. Each cell gives the FMR and
the FNMR. The threshold is 0.375 for `iris-code`; for another comparator, it is the one that gives
an FMR of 0.1 % on the unchanged images.
"""

import argparse
import os
from itertools import groupby
from pathlib import Path

import cv2
import numpy as np

from benchmarks.tables import percent, show
from isoquality import Encoder, Gallery, load_image
from isoquality._util.parallel import use_one_thread
from isoquality.assessment.assessor import Assessor
from isoquality.errors import ImageError
from isoquality.training.score.public import public_entries

SETS = ("casia-thousand", "casia-interval", "mmu1")
IMAGES_PER_EYE = 3
NOISE = np.random.default_rng(1).standard_normal((480, 640), np.float32)


def coordinates(grey, iris):
    y, x = np.indices(grey.shape, np.float32)
    return (x - iris.x) / iris.radius, (y - iris.y) / iris.radius


def blurred(sigma):
    return lambda grey, iris: cv2.GaussianBlur(grey, (0, 0), sigma)


def shrunk(grey, iris):
    return cv2.resize(grey, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)


def compressed(grey, iris):
    return cv2.imdecode(cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, 10])[1], 0)


def noisy(grey, iris):
    return grey + 8 * NOISE[: len(grey), : grey.shape[1]]


def noisy_and_centred(grey, iris):
    """The worst case, as with a chin rest: every iris covers the same pixels."""
    height, width = grey.shape
    moves = round(height / 2 - iris.y), round(width / 2 - iris.x)
    return noisy(np.roll(grey, moves, axis=(0, 1)), iris)


def striped(grey, iris):
    hum = np.sin(np.arange(len(grey)) / 2)[:, None]
    return grey + 5 * NOISE[0, : grey.shape[1]] + 5 * hum


def glare(grey, iris):
    x, y = coordinates(grey, iris)
    return grey + 300 / (1 + (((x - 0.4) ** 2 + (y - 0.4) ** 2) / 0.09) ** 2)


def lamps(grey, iris):
    x, y = coordinates(grey, iris)
    places = 0.62 * np.exp(2j * np.pi * np.arange(8) / 8)
    return grey + sum(150 * np.exp(-(abs(x + 1j * y - complex(at)) ** 2) / 0.006) for at in places)


def window(grey, iris):
    x, y = coordinates(grey, iris)
    panes = (abs(x) < 0.8) & (abs(y - 0.35) < 0.45) & (3 * x % 1 > 0.25) & (3 * y % 1 > 0.25)
    return grey + 25 * cv2.GaussianBlur(panes.astype(np.float32), (0, 0), 1.5)


def curved_window(grey, iris):
    """Turned, and bent as a cornea bends it."""
    x, y = coordinates(grey, iris)
    place = (x + 0.2 + 1j * (y - 0.25)) * complex(np.exp(-0.7j))
    place *= 1 + 0.35 * abs(place) ** 2
    bars = (2.6 * place.real % 1 < 0.2) | (1.7 * place.imag % 1 < 0.15)
    panes = (abs(place.real) < 0.8) & (abs(place.imag) < 0.6) & ~bars
    return grey + 18 * cv2.GaussianBlur(panes.astype(np.float32), (0, 0), 1)


def foliage(grey, iris):
    """A scene with no straight edges."""
    x, y = coordinates(grey, iris)
    leaves = cv2.GaussianBlur(NOISE[:100, :100], (0, 0), 2.5) > 0
    scene = cv2.remap(leaves.astype(np.float32), 50 * x + 50, 50 * y + 50, cv2.INTER_LINEAR)
    return grey + 25 * scene * (abs(x) < 0.8) * (abs(y - 0.35) < 0.45)


DEFECTS = {
    "None": lambda grey, iris: grey,
    **{f"Blur, σ {sigma} px": blurred(sigma) for sigma in (2, 3, 5)},
    "A quarter of the resolution": shrunk,
    "JPEG quality 10": compressed,
    "Fixed noise, σ 8": noisy,
    "The same, irises centred": noisy_and_centred,
    "Row and column stripes": striped,
    "A patch of glare": glare,
    "A ring of eight lamps": lamps,
    "A window over half the iris": window,
    "A fainter window, turned and curved": curved_window,
    "Leaves over half the iris": foliage,
}


def samples(name, count):
    """The first images of the first eyes: their pixels, iris and eye."""
    entries = public_entries(Path(os.environ["ISOQUALITY_DATA"]), name, "test")
    eyes = [list(images) for _, images in groupby(entries, lambda one: (one.subject, one.eye))]
    chosen = [(one, n) for n, images in enumerate(eyes) for one in images[:IMAGES_PER_EYE]]
    assessor = Assessor()
    for entry, eye in chosen[:count]:
        image = load_image(entry.path)
        yield image.grey, assessor.segment(image).iris, eye


def distances(encoder, images, defect, colour):
    """The non-mated and the mated distances; NaN where an image or a comparison failed."""
    templates = {}
    for n, (grey, iris, _) in enumerate(images):
        pixels = np.rint(defect(grey, iris)).clip(0, 255).astype(np.uint8)
        if colour:
            pixels = np.dstack([pixels, pixels - pixels // 4, pixels // 2])
        try:
            templates[n] = encoder.encode(pixels)
        except ImageError:
            continue
    gallery, matrix = Gallery(templates), np.full((len(images), len(images)), np.nan)
    for n, template in templates.items():
        matrix[n, list(templates)] = gallery.distances(template)
    first, second = np.triu_indices(len(images), 1)
    eyes = np.array([eye for *_, eye in images])
    mated = eyes[first] == eyes[second]
    return matrix[first, second][~mated], matrix[first, second][mated]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=SETS)
    parser.add_argument("--comparator", default="iris-code")
    parser.add_argument("--images", type=int, default=150)
    parser.add_argument("--only", action="append", help="the start of a defect's name")
    options = parser.parse_args()
    use_one_thread()
    wanted = ("None", *(options.only or [""]))
    encoder = Encoder(options.comparator)
    table = {defect: [] for defect in DEFECTS if defect.startswith(wanted)}
    for name in options.sets:
        images, threshold = list(samples(name, options.images)), 0.375
        for defect, row in table.items():
            colour = options.comparator == "regional"
            non_mated, mated = distances(encoder, images, DEFECTS[defect], colour)
            if defect == "None" and options.comparator != "iris-code":
                threshold = np.nanquantile(non_mated, 0.001)
            fmr, fnmr = np.mean(non_mated <= threshold), 1 - np.mean(mated <= threshold)
            row.append(f"{percent(fmr, 3)}, {percent(fnmr, 0)}")
    show(["Defect", *options.sets], [[defect, *row] for defect, row in table.items()])


if __name__ == "__main__":
    main()
