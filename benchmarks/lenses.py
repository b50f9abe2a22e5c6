"""The detector of patterned lenses: false alarms, drawn and real lenses, poor pictures and time.

    python -m benchmarks.lenses DATA [live drawn conditions real speed] [--count N] [--models DIR]

`real` reads the only real lenses that we have: do not tune on it.
"""

import argparse
from io import BytesIO
from pathlib import Path

from benchmarks.timing import timed  # isort: skip

import cv2
import numpy as np
from PIL import Image as Picture

import isoquality as iq
from benchmarks.roll import spread
from benchmarks.tables import percent, show
from isoquality.detectors.lenses import NAME
from isoquality.synthetic.lenses import CLEAR_STYLES, PRINTED_STYLES, draw_lens, random_lens
from isoquality.synthetic.optics import smear
from isoquality.training.lenses import UNSEEN_STYLES

LIVE = {
    "CASIA-Iris-Thousand": "casia-thousand/*/*/*.jpg",
    "CASIA-Iris-Interval": "casia-interval/*/*/*.jpg",
    "CASIA-IrisV1": "casia-v1/*/*/*",
    "OpenEDS": "openeds/*/images/*",
    "CASIA-Iris-Twins": "casia-twins/*/*/*",
    "CASIA-IrisV2": "casia-v2/*/*",
    "Distant, mobile and off-angle samples": "nir-isl-samples/*/*",
    "MMU1": "mmu1/*/*/*.bmp",
}


def coded(grey, kind, **options):
    content = BytesIO()
    Picture.fromarray(grey).save(content, kind, **options)
    return np.array(Picture.open(content))


def blurred(percent_of_radius):
    return lambda grey, radius: cv2.GaussianBlur(grey, (0, 0), percent_of_radius * radius / 100)


def shrunk(size):
    return lambda grey, r: cv2.resize(grey, None, None, size / r, size / r, cv2.INTER_AREA)


def noisy(grey, _):
    noise = np.random.default_rng(0).normal(0, 0.06 * np.median(grey), grey.shape)
    return (grey + noise).clip(0, 255).astype(np.uint8)


def sharpened(grey, _):
    return cv2.addWeighted(grey, 2.5, cv2.GaussianBlur(grey, (0, 0), 1.5), -1.5, 0)


def interlaced(grey, _):
    return np.where(np.arange(len(grey))[:, None] % 2, np.roll(grey, 2, axis=1), grey)


CONDITIONS = {
    "As captured": lambda grey, _: grey,
    "Sharpened": sharpened,
    "Local contrast equalised": lambda grey, _: cv2.createCLAHE(3).apply(grey),
    "Noise of 6 %": noisy,
    "Interlaced": interlaced,
    "Blur of 1.5 % of the radius": blurred(1.5),
    "Blur of 3 %": blurred(3),
    "Motion of 10 px": lambda grey, _: smear(grey, 10, 20).astype(np.uint8),
    "Radius of 70 px": shrunk(70),
    "Radius of 50 px": shrunk(50),
    "JPEG, quality 50": lambda grey, _: coded(grey, "JPEG", quality=50),
    "JPEG, quality 15": lambda grey, _: coded(grey, "JPEG", quality=15),
    "JPEG 2000, 40:1": lambda grey, _: coded(
        grey, "JPEG2000", quality_layers=[40], irreversible=True
    ),
}


def scores_of(assessor, sources):
    """NaN is an abstention."""
    return np.array([assessor.assess(one).detections[NAME].score for one in sources], float)


def tally(scores):
    return [(scores > 0).sum(), (scores <= 0).sum(), np.isnan(scores).sum()]


def accepted_eyes(assessor, data, count):
    """Live eyes of the first three cameras, in equal numbers, that the policy accepts."""
    rng, eyes = np.random.default_rng(0), []
    for pattern in list(LIVE.values())[:3]:
        paths = rng.permutation(sorted(data.glob(pattern)))
        accepted = (seen for seen in map(assessor.examine, paths) if seen.result.accepted)
        eyes += [seen for _, seen in zip(range(count // 3), accepted, strict=False)]
    return eyes


def wearing(eyes, styles, rng):
    return [draw_lens(eye.image.grey, eye.segmentation, random_lens(rng, styles)) for eye in eyes]


def live(assessor, data, count):
    def row(name, pattern):
        scores = scores_of(assessor, spread(sorted(data.glob(pattern)), count))
        flagged, passed, abstained = tally(scores)
        share = flagged / (flagged + passed) if flagged + passed else None
        highest = "–" if share is None else f"{np.nanmax(scores):.1f}"
        return [name, len(scores), abstained, flagged, percent(share), highest]

    header = ["Live eyes", "Images", "Abstained", "Flagged", "Of answers", "Highest score"]
    show(header, (row(*item) for item in LIVE.items()))


def drawn(assessor, data, _):
    eyes, rng = accepted_eyes(assessor, data, 75), np.random.default_rng(1)

    def row(style):
        unseen = style in UNSEEN_STYLES
        scores = scores_of(assessor, wearing(eyes * (4 if unseen else 1), [style], rng))
        return [style, "no" if unseen else "yes", *tally(scores), percent(np.mean(scores > 0), 1)]

    header = ["Style", "Trained on", "Flagged", "Passed", "Abstained", "Share flagged"]
    show(header, map(row, PRINTED_STYLES + CLEAR_STYLES))


def conditions(assessor, data, _):
    eyes = accepted_eyes(assessor, data, 60)
    radii = [eye.result.iris.radius for eye in eyes]
    bare = [eye.image.grey for eye in eyes]
    worn = wearing(eyes, PRINTED_STYLES, np.random.default_rng(2))

    def row(name, spoil):
        flagged, _, abstained = tally(scores_of(assessor, map(spoil, bare, radii)))
        return [name, flagged, abstained, *tally(scores_of(assessor, map(spoil, worn, radii)))]

    header = ["Picture", "Live: flagged", "abstained", "Lenses: found", "missed", "abstained"]
    show(header, (row(*item) for item in CONDITIONS.items()))


def real(assessor, data, _):
    def row(kind):
        scores = scores_of(assessor, sorted(data.glob(f"patterned-lens/{kind}/*/*/*/*")))
        return [kind, *tally(scores), f"{np.nanmin(scores):.1f} to {np.nanmax(scores):.1f}"]

    show(["Eyes", "Flagged", "Passed", "Abstained", "Scores"], map(row, ("textured", "live")))


def speed(assessor, data, _):
    """Each call follows a whole assessment, so the caches are as cold as in the pipeline."""
    detector = next(one for one in assessor.stages.detectors if one.name == NAME)
    times = []
    for path in spread(sorted(data.glob(LIVE["CASIA-Iris-Thousand"])), 200):
        seen = assessor.examine(path)
        assessor.segment(seen.image)
        times.append(timed(detector.detect, seen.image, seen.segmentation, seen.result.values())[1])
    show(["Median, ms", "95th percentile"], [np.percentile(times, [50, 95]).round(2)])


def main():
    parts = {part.__name__: part for part in (live, drawn, conditions, real, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", choices=list(parts))
    parser.add_argument("--count", type=int, default=4000, help="the most live eyes of one set")
    parser.add_argument("--models")
    options = parser.parse_args()
    assessor = iq.Assessor(models=options.models)
    for name in options.parts or parts:
        parts[name](assessor, options.data, options.count)


if __name__ == "__main__":
    main()
