"""Different eyes must stay apart, whatever defect their images share."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest
from pytest import approx

from isoquality.imaging.geometry import Circle
from isoquality.recognition import Encoder, Gallery, Template
from isoquality.recognition.comparators import iris_code
from isoquality.recognition.comparators.interference import STRAIGHTNESS, without_stripes
from isoquality.recognition.comparators.straight_edges import straightness
from isoquality.synthetic import Eye, render

EYE = Eye(width=320, height=240, iris=Circle(160, 120, 80))
THRESHOLD = 0.375


@cache
def drawn(identity, seed=0):
    return render(replace(EYE, identity=identity, seed=seed))


def encoded(defect, eye):
    pixels = np.clip(np.rint(defect(eye.pixels.astype(np.float32))), 0, 255).astype(np.uint8)
    return Encoder().encode(pixels, eye.segmentation)


def between(templates):
    gallery = Gallery({str(n): one for n, one in enumerate(templates)})
    matrix = np.array([gallery.distances(one) for one in templates])
    return matrix[np.triu_indices(len(templates), 1)]


def strangers(defect):
    return between([encoded(defect, drawn(n, n)) for n in range(16)])


def blurred(sigma):
    return lambda pixels: cv2.GaussianBlur(pixels, (0, 0), sigma)


def coarse(pixels):
    return cv2.resize(cv2.resize(pixels, (64, 48), interpolation=cv2.INTER_AREA), (320, 240))


def compressed(pixels):
    content = cv2.imencode(".jpg", pixels.astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, 8])[1]
    return cv2.imdecode(content, cv2.IMREAD_GRAYSCALE)


@pytest.mark.parametrize("defect", [blurred(2), blurred(3), blurred(5), coarse, compressed])
def test_strangers_do_not_match_when_detail_is_lost(defect):
    assert strangers(defect).min() > THRESHOLD


NOISE = np.random.default_rng(0).standard_normal((240, 320))
Y, X = np.indices((240, 320))


def lamps(pixels):
    angles = np.arange(8) * np.pi / 4
    centres = zip(160 + 52 * np.cos(angles), 120 + 52 * np.sin(angles), strict=True)
    return pixels + sum(60 * np.exp(-((X - x) ** 2 + (Y - y) ** 2) / 40) for x, y in centres)


def window(pixels, angle=0.0, level=25):
    place = (X - 160 + 1j * (Y - 140)) * np.exp(1j * angle)
    panes = (abs(place.real) < 66) & (abs(place.imag) < 44)
    panes &= (place.real % 26 > 7) & (place.imag % 26 > 7)
    return pixels + level * cv2.GaussianBlur(panes.astype(np.float32), (0, 0), 1.2)


def pale(pixels):
    """A bright iris of low contrast, against which a reflection is a small share of the light."""
    return 130 + 0.4 * pixels


SHARED = {
    "columns": lambda pixels: pixels + 12 * NOISE[0],
    "rows": lambda pixels: pixels + 12 * NOISE[:, :1],
    "hum": lambda pixels: pixels + 12 * np.sin(Y / 2),
    "pixels": lambda pixels: pixels + 14 * NOISE,
    "lamps": lamps,
    "window": lambda pixels: window(pale(pixels)),
    "turned window": lambda pixels: window(pale(pixels), 0.5),
}


@pytest.mark.parametrize("name", SHARED)
def test_a_shared_pattern_matches_no_stranger_and_hides_no_mate(name):
    assert strangers(SHARED[name]).min() > THRESHOLD
    assert encoded(SHARED[name], drawn(0, 1)).distance(encoded(np.copy, drawn(0))) < 0.3


def test_strangers_do_not_match_in_nothing_but_shared_noise():
    assert strangers(lambda pixels: 128 + 20 * NOISE).min() > THRESHOLD


def test_noise_that_changes_between_frames_is_not_discounted():
    first, second = (encoded(lambda p, n=n: p + 20 * n, drawn(0)) for n in (NOISE, NOISE[::-1]))
    bare = Template("iris-code", {name: second.features[name] for name in ("code", "mask")})
    assert first.distance(second) == first.distance(bare) < THRESHOLD


@pytest.mark.parametrize("comparator", ["lbp-src", "regional"])
def test_stripes_bring_strangers_no_nearer_for_other_comparators(comparator):
    def distance(defect):
        greys = (defect(drawn(n, n).pixels).clip(0, 255).astype(np.uint8) for n in (0, 1))
        images = (np.dstack([grey, grey - grey // 4, grey // 2]) for grey in greys)
        first, second = (Encoder(comparator).encode(one, drawn(0).segmentation) for one in images)
        return first.distance(second)

    assert distance(SHARED["columns"]) > 0.8 * distance(np.copy)


@pytest.mark.parametrize("defect", [blurred(3), lamps, window], ids=["blur", "lamps", "window"])
def test_lbp_src_brings_strangers_no_nearer_under_a_shared_defect(defect):
    def nearest(change):
        eyes = [drawn(n, n) for n in range(8)]
        greys = [
            change(eye.pixels.astype(np.float32)).clip(0, 255).astype(np.uint8) for eye in eyes
        ]
        encode = Encoder("lbp-src").encode
        return between(list(map(encode, greys, (eye.segmentation for eye in eyes)))).min()

    assert nearest(defect) > nearest(np.copy) - 0.03


@pytest.mark.parametrize("angle", [0, 0.4, 0.8])
def test_straightness_tells_a_window_from_an_iris(angle):
    eye = drawn(0)
    mirrored = window(pale(eye.pixels), angle).clip(0, 255).astype(np.uint8)
    assert straightness(eye.pixels, eye.segmentation) < STRAIGHTNESS[0]
    assert straightness(mirrored, eye.segmentation) > STRAIGHTNESS[1]


def test_an_image_without_stripes_is_left_alone():
    assert without_stripes(drawn(0).pixels, EYE.iris) is drawn(0).pixels


def test_a_blurred_eye_still_matches_itself():
    assert encoded(blurred(2), drawn(0)).distance(encoded(blurred(2), drawn(0, 1))) < THRESHOLD


def test_repeating_bits_does_not_widen_the_spread_of_strangers():
    """Runs of 8 columns hold half as many independent bits: unscaled, √2 times the spread."""

    def spread(run):
        bits = np.random.default_rng(0).random((60, 256 // run, 8)) < 0.5
        codes = np.packbits(bits.repeat(run, axis=1).repeat(4, axis=2), axis=2)
        mask = np.full((256, 4), 255, np.uint8)
        return between([Template("iris-code", {"code": c, "mask": mask}) for c in codes]).std()

    assert spread(8) == approx(spread(4), rel=0.2)


def test_the_autocorrelation_is_that_of_the_complex_code():
    features = encoded(blurred(2), drawn(0)).features
    code, mask = (np.unpackbits(features[name], axis=1).T for name in ("code", "mask"))
    real, imaginary = np.split((2.0 * code - 1) * mask, 2)
    spectrum = np.fft.fft2(real + 1j * imaginary, (32, 256))
    expected = np.fft.ifft2(abs(spectrum) ** 2)[:8, 16 - np.arange(32)] / mask.sum()
    found = iris_code.derive(features)["lags"].reshape(8, 2, 32) / 127
    assert found[:, 0] - 1j * found[:, 1] == approx(expected, abs=0.006)
