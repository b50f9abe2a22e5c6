"""The glasses detectors' speed, and how they bear cameras and conditions they did not train on.

    python -m benchmarks.glasses speed
    python -m benchmarks.glasses conditions THOUSAND_LABELS.csv    (needs ISOQUALITY_DATA)

`benchmarks.assess` times a whole assessment beside iris-iqm.
"""

import argparse
import os
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from benchmarks import glasses_conditions as change
from benchmarks.timing import timed
from isoquality._util.parallel import use_one_thread
from isoquality.glasses import DETECTORS, GlassesDetectors, fuse
from isoquality.glasses.bsif import BsifDetector
from isoquality.glasses.cnn import CnnDetector
from isoquality.glasses.explicit import ExplicitDetector, fixed_thresholds
from isoquality.glasses.region import region_of
from isoquality.imaging.image import Image, load_image
from isoquality.models import Models
from isoquality.segmentation import load_segmenter
from isoquality.synthetic import random_eye, render
from isoquality.training.glasses.public import public_images

# Model-labelled: the wearers in NIR-ISL, MICHE and the portraits.
_SAMPLES_WEARING = ("0001_3", "0007_3", "005_IP5", "019_IP5", "28H", "30H", "32H", "37H")


def speed(models: Models) -> None:
    rng = np.random.default_rng(0)
    eyes = [render(random_eye(rng)) for _ in range(20)]
    regions = [region_of(eye.pixels, eye.segmentation.iris) for eye in eyes]
    detectors, huge = GlassesDetectors(models), cv2.resize(eyes[0].pixels, (5184, 3888))
    jobs = {
        "explicit": (ExplicitDetector(models), regions),
        "bsif": (BsifDetector(models), regions),
        "cnn": (CnnDetector(models), regions),
        "explicit, fixed thresholds": (fixed_thresholds, regions),
        "all three, 640×480": (lambda eye: detectors.detect(eye.pixels, eye.segmentation), eyes),
        "all three, 20 megapixels": (lambda grey: detectors.detect(grey, None), [huge] * 5),
    }
    for name, (function, inputs) in jobs.items():
        rounds = [timed(list, map(function, inputs))[1] / len(inputs) for _ in range(9)]
        print(f"{name:<28}{np.median(rounds):6.2f} ms of CPU")


def cases(root: Path, thousand_labels: Path) -> Iterator[tuple[str, list[Path], list]]:
    """A title, the images, and the conditions to try; None leaves an image as it is."""
    held_out = list(public_images(root, thousand_labels, "test"))

    def paths(sensor, glasses=0, eye=1):
        own = (one for one in held_out if one.sensor == sensor)
        return [one.file for one in own if (one.glasses, one.open_eye) == (glasses, eye)]

    def files(*patterns):
        return sorted(path for pattern in patterns for path in root.glob(pattern))

    samples = files("nir-isl-samples/*/*", "miche/crops/*", "miche/halfface/*")
    samples += files("portraits-p3/images/*")
    wearing = [path for path in samples if path.name.startswith(_SAMPLES_WEARING)]
    bare = [path for path in samples if path not in wearing]
    padding = [change.padded, change.padded_jpeg, change.recentred]
    harsh = [change.overexposed, change.dim_and_noisy, change.defocused]
    faults = [*padding, change.round_aperture, *harsh, change.burnt_out, change.tight_crop]
    faults += [change.made_up, change.white_eyeliner, change.heavy_brow, change.corneal_glare]
    yield "MMU1, bare", paths("mmu1"), [None]
    yield "MMU1, bare", paths("mmu1")[::2], faults
    yield "Thousand, bare", paths("casia-thousand")[::24], faults
    yield "CASIA Twins and V2, bare", files("casia-twins/*/*/*", "casia-v2/*/*"), [None, *faults]
    yield "CASIA V1, bare", files("casia-v1/*/*/*.bmp")[::6], [None]
    yield "ITMO, bare", files("itmo-inp-iris/images/*/*/*")[::12], [None]
    yield "UPOL and UBIRIS.v1, bare", files("upol/*/*/*", "ubiris-v1/*/*.jpg"), [None]
    yield "EyeDataset, real, bare", files("eyedataset-real/images/*"), [None]
    yield "NIR-ISL, MICHE and portraits, bare", bare, [None]
    for sensor in ("casia-interval", "ubiris-v2", "openeds", "meye-human", "mrl-eye"):
        yield f"{sensor}, bare", paths(sensor)[:: 1 + len(paths(sensor)) // 200], [None]

    hiding = [change.tight_crop, change.close_up, change.iris_behind_glare, change.made_up]
    yield "Thousand, glasses", paths("casia-thousand", 1)[::9], [*padding, *harsh, *hiding]
    yield "MMU1, NIR-ISL, MICHE and portraits, glasses", paths("mmu1", 1) + wearing, [None]
    yield "OpenEDS, glasses", files("openeds/validation/images/*"), [None]
    yield "UBIRIS.v2, glasses", paths("ubiris-v2", 1), [None, change.iris_behind_glare]
    yield "MRL Eye, glasses", paths("mrl-eye", 1), [None]
    yield "MMU1", paths("mmu1")[::2], [change.drawn_glasses, change.drawn_glasses_overexposed]
    yield "Closed bare eyes", paths("mrl-eye", eye=0)[::5], [None]
    yield "Scenes", paths("lytro", eye=0) + files("focus-stack/*/*.[jJ][pP][gG]"), [None]


def trials(segmenter, thousand_labels: Path) -> Iterator[tuple[str, list]]:
    """Each case under each of its conditions: a title, and the images with their segmentations."""
    for name, paths, changes in cases(Path(os.environ["ISOQUALITY_DATA"]), thousand_labels):
        originals = [(image.grey, segmenter(image)) for image in map(load_image, paths)]
        for alter in changes:
            if alter is None:
                yield name, originals
                continue
            rng = np.random.default_rng(0)
            # Most conditions are placed or scaled by the iris.
            altered = [alter(grey, found, rng) for grey, found in originals if found]
            title = f"{name}, {alter.__name__.replace('_', ' ')}"
            yield title, [(grey, segmenter(Image(grey))) for grey in altered]


def conditions(models: Models, thousand_labels: Path) -> None:
    detectors, by_thresholds = GlassesDetectors(models), GlassesDetectors(None)
    line = "{:<48}{:>7}{:>8}{:>8}{:>10}{:>8}{:>8}{:>10}{:>6}".format
    columns = "Images", "No iris", "fixed", *DETECTORS, "majority", "null"
    print(line("Images called glasses", *columns))
    for title, images in trials(load_segmenter(models=models), thousand_labels):
        rows = []
        for grey, found in images:
            fixed = by_thresholds.detect(grey, found)["explicit"]
            fused = fuse(detectors.detect(grey, found))
            votes = [bool(one.present) for one in (fixed, *fused.detectors.values(), fused)]
            rows.append([found is None, *votes, fused.present is None])
        print(line(title, len(rows), *np.sum(rows, axis=0).tolist()), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["speed", "conditions"], default="speed")
    parser.add_argument("thousand_labels", nargs="?", type=Path)
    parser.add_argument("--models", help="a model folder, or open; by default the shipped models")
    options = parser.parse_args()
    use_one_thread()
    if options.part == "speed":
        speed(Models(options.models))
    elif options.thousand_labels and "ISOQUALITY_DATA" in os.environ:
        conditions(Models(options.models), options.thousand_labels)
    else:
        parser.error("conditions needs ISOQUALITY_DATA and the labels of CASIA-Iris-Thousand")


if __name__ == "__main__":
    main()
