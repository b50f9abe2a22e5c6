from dataclasses import replace
from math import hypot

import cv2
import numpy as np
import pytest

from isoquality.imaging.geometry import Box, Circle
from isoquality.imaging.image import load_image
from isoquality.metrics import measure
from isoquality.segmentation import Label, load_segmenter
from isoquality.segmentation.classical.scene import Scene
from isoquality.segmentation.classical.texture import prediction_errors
from isoquality.synthetic import Eye, Glint, render


@pytest.fixture(params=["fast", "robust", "face"])
def segment(request):
    segmenter = load_segmenter(request.param)
    return lambda pixels: segmenter(load_image(pixels))


def error(found, true):
    return hypot(found.x - true.x, found.y - true.y) + abs(found.radius - true.radius)


def tinted(drawn):
    """A brown iris in pink skin."""
    labels = drawn.segmentation.labels(Box.of(drawn.pixels))
    tints = np.array([[1.2, 0.9, 0.75], [1.1, 1.1, 1.1], [0.9, 0.55, 0.3], *[[1, 1, 1]] * 3])
    return (drawn.pixels[..., None] * tints[labels]).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize(
    "eye",
    [
        Eye(),
        Eye(iris=Circle(250.3, 200.7, 70), pupil_ratio=0.6),
        Eye(pupil_ratio=0.17, pupil_offset=(0.05, -0.03)),
        Eye(width=320, height=280, iris=Circle(160, 140, 110)),
        Eye(defocus=3, upper_lid=0.55),
        Eye(pupil_ratio=0.76),
    ],
)
def test_circles_are_those_drawn(segment, eye):
    drawn = render(eye)
    found = segment(drawn.pixels)
    assert error(found.iris, drawn.segmentation.iris) < 0.04 * eye.iris.radius
    assert error(found.pupil, drawn.segmentation.pupil) < 0.02 * eye.iris.radius


@pytest.mark.parametrize("upper_lid", [0.5, 0.9])
def test_every_metric_is_near_that_of_the_exact_mask(segment, upper_lid):
    drawn = render(Eye(upper_lid=upper_lid, lower_lid=0.8))
    found = measure(drawn.pixels, segment(drawn.pixels)).metrics.model_dump()
    exact = measure(drawn.pixels, drawn.segmentation).metrics.model_dump()
    assert None not in found.values()
    assert found == pytest.approx(exact, abs=5)


def test_the_pupil_of_a_half_closed_eye_is_not_taken_for_the_iris():
    drawn = render(Eye(upper_lid=0.15, lower_lid=0.75))
    found = load_segmenter("robust")(load_image(drawn.pixels))
    assert found.iris.radius == pytest.approx(105, rel=0.05)


def test_a_reflection_on_the_iris_is_labelled(segment):
    drawn = render(Eye(glints=(Glint(0.6, 0.2, 0.12),)))
    box = Box.of(drawn.pixels)
    glint = drawn.segmentation.labels(box) == Label.REFLECTION
    found = segment(drawn.pixels).labels(box) == Label.REFLECTION
    assert found[glint].mean() > 0.9
    assert found.sum() < 2 * glint.sum()


def test_a_colour_eye_is_found(segment):
    drawn = render(Eye(pupil_ratio=0.3))
    assert error(segment(tinted(drawn)).iris, drawn.segmentation.iris) < 4


def dark_eyed(eye):
    """An iris as dark as its pupil."""
    drawn = render(eye)
    pixels, labels = tinted(drawn), drawn.segmentation.labels(Box.of(drawn.pixels))
    pixels[np.isin(labels, (Label.IRIS, Label.PUPIL))] = 28, 20, 16
    return pixels


@pytest.mark.parametrize(
    "light", [(1, 0), (0.3, 0), (0.25, 40)], ids=["usual", "dim", "dim and hazy"]
)
def test_a_dark_iris_that_shows_no_pupil_is_found(segment, light):
    eye, (gain, haze) = Eye(iris=Circle(320, 240, 80), upper_lid=0.65, lower_lid=0.85), light
    found = segment((dark_eyed(eye) * gain + haze).astype(np.uint8))
    assert error(found.iris, eye.iris) < 0.08 * eye.iris.radius


def test_a_dark_disc_among_other_colours_is_no_iris(segment):
    colours = np.random.default_rng(0).integers(40, 220, (6, 8, 3), np.uint8)
    picture = cv2.resize(colours, (400, 300), interpolation=cv2.INTER_LINEAR)
    assert segment(cv2.circle(picture, (200, 150), 50, (28, 20, 16), -1)) is None


def test_a_closed_eye_in_colour_has_no_iris(segment):
    assert segment(tinted(render(Eye(upper_lid=-0.5, lower_lid=0.5)))) is None


def test_face_finds_a_small_eye_in_a_large_picture():
    eye = Eye(iris=Circle(320, 240, 50))
    picture = cv2.copyMakeBorder(tinted(render(eye)), 300, 1200, 700, 200, cv2.BORDER_REPLICATE)
    found = load_segmenter("face")(load_image(picture))
    assert error(found.iris, replace(eye.iris, x=1020, y=540)) < 3


def test_the_mask_of_an_eye_at_the_edge_stays_in_the_frame(segment):
    pixels = render(Eye(iris=Circle(100, 90, 95))).pixels
    window = segment(pixels).window
    assert window.within(Box.of(pixels)) == window


@pytest.mark.parametrize("shape", [(480, 640), (300, 400, 3), (1, 1), (15, 15), (3, 4000)])
def test_blank_frames_and_noise_have_no_iris(segment, shape):
    assert segment(np.zeros(shape, np.uint8)) is None
    assert segment(np.full(shape, 255, np.uint8)) is None
    assert segment(np.random.default_rng(0).integers(0, 256, shape, np.uint8)) is None


def test_a_closed_eye_has_no_iris(segment):
    assert segment(render(Eye(upper_lid=-0.5, lower_lid=0.5)).pixels) is None


@pytest.mark.parametrize("scale", [0.11, 0.5, 1.0, 2.3])
def test_a_view_keeps_coordinates(scale):
    rows, columns = np.mgrid[:200, :250]
    for ramp, axis in ((columns, "x"), (rows, "y")):
        patch = Scene(load_image(ramp.astype(np.uint8))).patch(Box(-13, 21, 201, 230), scale)
        column, row = patch.pixels.shape[1] // 2, patch.pixels.shape[0] // 2
        at = patch.view.to_image(Circle(column, row, 1))
        assert patch.red[row, column] == pytest.approx(getattr(at, axis), abs=1.5)


def test_the_texture_model_flags_the_whole_of_an_occlusion():
    noise = np.random.default_rng(1).normal(0, 0.1, (40, 200, 3)).astype(np.float32)
    sheet = cv2.GaussianBlur(noise, (0, 0), 1) + 4
    covered = np.zeros((40, 200), bool)
    covered[15:, 60:120] = True
    sheet[covered] += 0.8
    errors = prediction_errors(sheet, ~covered)
    assert (errors[covered] > 0).all()
    assert (errors[~covered] != 0).mean() < 0.1
