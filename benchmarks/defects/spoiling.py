"""The defects, and the reasons that name each. Strength runs from 0 (mild) to 1 (ruinous)."""

import io
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
import PIL.Image

from isoquality import Assessor
from isoquality.imaging.geometry import Box
from isoquality.imaging.image import Image
from isoquality.synthetic import optics
from isoquality.training.score.degradations import DEGRADATIONS


class Defect(NamedTuple):
    apply: Callable  # (image, iris, strength, rng) → image
    span: str  # from strength 0 to 1, in words
    named_by: str  # `code`, `code.cause` or `.cause`, separated by spaces

    def is_named_by(self, reason):
        names = {reason.code, f"{reason.code}.{reason.cause}", f".{reason.cause}"}
        return not names.isdisjoint(self.named_by.split())


def spoil(defect, grey, iris, strength, rng):
    spoilt = defect.apply(grey.astype(np.float32), iris, strength, rng)
    return np.clip(np.rint(spoilt), 0, 255).astype(np.uint8)


def _noisy(image, rng, sigma=0.7):
    return image + sigma * rng.standard_normal(image.shape, np.float32)


def _warped(image, matrix, border=cv2.BORDER_REPLICATE):
    size = image.shape[::-1]
    return cv2.warpAffine(image, np.float32(matrix), size, flags=cv2.INTER_CUBIC, borderMode=border)


def _moved(image, shift):
    return _warped(image, [[1, 0, round(shift.real)], [0, 1, round(shift.imag)]])


def _mostly_sideways(length, rng):
    return length * rng.choice([-1, 1]) * np.exp(1j * rng.normal(0, 0.5))


def rotation(image, iris, strength, rng):
    angle = rng.choice([-1, 1]) * 10 * 18**strength
    return _warped(image, cv2.getRotationMatrix2D((iris.x, iris.y), angle, 1))


def occlusion(image, iris, strength, rng):
    """The upper lid slides down, with its own margin and lashes."""
    found = Assessor().segment(Image(np.uint8(image)))
    opening = found.labels(Box.of(image)) > 0
    columns = np.flatnonzero(opening.any(axis=0))
    arch = np.polynomial.Polynomial.fit(columns, opening.argmax(axis=0)[columns], 2)
    drop = iris.radius * (0.15 + 0.85 * strength)
    y, x = np.ogrid[: len(image), : image.shape[1]]
    cover = np.clip((arch(x) + drop - y) / (0.05 * iris.radius) + 0.5, 0, 1)
    return image + cover * (_warped(image, [[1, 0, 0], [0, 1, round(drop)]]) - image)


def gaze(image, iris, strength, rng):
    """The eye is foreshortened, and its glints stay behind at the cornea's centre of curvature."""
    angle, way = np.radians(15 + 35 * strength), 1j ** rng.integers(4)
    bright = (image >= 235) & iris.disc(Box.of(image), 0.6)
    glints = cv2.dilate(np.uint8(bright), np.ones((5, 5), np.uint8))
    bare = cv2.inpaint(np.uint8(image), glints, 2, cv2.INPAINT_TELEA).astype(np.float32)
    sx, sy = (np.cos(angle), 1) if way.real else (1, np.cos(angle))
    turned = _warped(bare, [[sx, 0, iris.x * (1 - sx)], [0, sy, iris.y * (1 - sy)]])
    return np.maximum(turned, _moved(image * glints, -0.7 * iris.radius * np.sin(angle) * way))


def sharpened_motion(image, iris, strength, rng):
    length = iris.radius * (0.04 + 0.12 * strength)
    smeared = _noisy(optics.smear(image, length, rng.uniform(0, 180)), rng, 2.5)
    return smeared + 1.2 * (smeared - optics.defocus(smeared, 1.5))


def dark(image, iris, strength, rng):
    return _noisy(image * 0.5 * 0.12**strength, rng)


def bright(image, iris, strength, rng):
    level = np.median(image[iris.disc(Box.of(image)) > iris.disc(Box.of(image), 0.6)])
    return _noisy(image * max(1.1, (190 + 130 * strength) / level), rng)


def jpeg_2000(image, iris, strength, rng):
    """Either wavelet. The ratio follows the iris's size, so that each gets about as many bytes."""
    ratio, file = (2 * iris.radius) ** 2 / (2000 * 0.06**strength), io.BytesIO()
    options = {"quality_layers": [max(ratio, 2)], "irreversible": bool(rng.integers(2))}
    PIL.Image.fromarray(np.uint8(image)).save(file, "JPEG2000", **options)
    return np.asarray(PIL.Image.open(file))


def aspect(image, iris, strength, rng):
    factor = 1.08 + 0.27 * strength
    sx, sy = (factor, 1) if rng.integers(2) else (1, factor)
    return cv2.resize(image, None, fx=sx, fy=sy, interpolation=cv2.INTER_CUBIC)


def interlace(image, iris, strength, rng):
    mixed = image.copy()
    mixed[1::2] = _moved(image, _mostly_sideways(iris.radius * 0.02 * 10**strength, rng))[1::2]
    return mixed


def tear(image, iris, strength, rng):
    row, torn = round(iris.y + rng.uniform(-0.3, 0.6) * iris.radius), image.copy()
    torn[row:] = _moved(image, _mostly_sideways(iris.radius * 0.04 * 10**strength, rng))[row:]
    return torn


def padding(image, iris, strength, rng):
    """Grey bars at two sides, as a camera adds when it centres the eye; half have a black line."""
    padded, gap, level = image.copy(), iris.radius * (2.2 - 1.1 * strength), rng.uniform(90, 170)
    line = 2 * rng.integers(2)
    for rows, centre, reach in ((padded, iris.y, gap), (padded.T, iris.x, gap + 0.5 * iris.radius)):
        if rng.integers(2):
            rows, centre = rows[::-1], len(rows) - 1 - centre
        edge = max(4, round(centre - reach))
        rows[:edge], rows[edge - line : edge] = level, 0
    return padded


DEFECTS = {
    "glare": Defect(
        DEGRADATIONS["glare"], "a spot of 0.1 to 0.7 Ri", "reflection .reflection pupil_brightness"
    ),
    "rotation": Defect(rotation, "10° to 180°", "roll"),
    "occlusion": Defect(
        occlusion, "the lid 0.15 to 1 Ri lower", "lid_opening .eyelid .eyelash no_iris.absent"
    ),
    "defocus": Defect(DEGRADATIONS["defocus"], "σ 0.008 to 0.068 Ri", "focus.low pupil_edge_width"),
    "motion": Defect(DEGRADATIONS["motion"], "0.03 to 0.28 Ri", "motion_blur motion_streak"),
    "sharpened motion": Defect(
        sharpened_motion, "0.04 to 0.16 Ri, then noise and sharpening", "motion_blur motion_streak"
    ),
    "gaze": Defect(gaze, "15° to 50°", "gaze_azimuth gaze_elevation ovality"),
    "dark": Defect(dark, "gain 0.5 to 0.06", ".dark"),
    "bright": Defect(bright, "the iris at level 190 to 320", ".bright"),
    "noise": Defect(DEGRADATIONS["noise"], "σ 1.5 to 22 levels", "noise .noisy"),
    "JPEG": Defect(DEGRADATIONS["compression"], "quality 60 to 6", "blockiness .compressed"),
    "JPEG 2000": Defect(
        jpeg_2000, "2,000 to 120 bytes for the iris's box", "wavelet_loss .compressed"
    ),
    "resolution": Defect(DEGRADATIONS["low resolution"], "Ri 75 to 20 px", "iris_radius"),
    "aspect": Defect(aspect, "8 % to 35 % wider or taller", "stretch"),
    "interlace": Defect(interlace, "fields 0.02 to 0.2 Ri apart", "interlace .interlaced"),
    "tear": Defect(tear, "parts 0.04 to 0.4 Ri apart", "tear .torn"),
    "padding": Defect(padding, "bars 1.2 to 0.1 Ri from the iris", ".padded margin_adequacy"),
}
