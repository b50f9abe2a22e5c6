from dataclasses import astuple, replace

import cv2
import numpy as np
import pytest
import skimage.data

from isoquality.errors import SettingsError
from isoquality.imaging.geometry import Box, Circle
from isoquality.imaging.image import Image
from isoquality.imaging.outline import Outline
from isoquality.metrics import usable_iris_area
from isoquality.models import Models
from isoquality.segmentation import Label, load_segmenter
from isoquality.segmentation.neural.inputs import CROP, CROP_IRIS, crop_around
from isoquality.segmentation.neural.prediction import Prediction
from isoquality.synthetic import Eye, Glint, render


@pytest.fixture(scope="module", params=[None, "open"])
def segment(request):
    segmenter = load_segmenter("neural", Models(request.param))
    return lambda grey: segmenter(Image(np.ascontiguousarray(grey)))


CASES = {
    "ordinary": Eye(),
    "smallest": Eye(iris=Circle(400.5, 150.2, 25), defocus=0.4),
    "fills the frame": Eye(200, 200, Circle(100, 100, 96)),
    "small crop": Eye(200, 150, Circle(98.2, 76.6, 42)),
    "pinpoint pupil": Eye(pupil_ratio=0.1, glints=(Glint(0.3, 0.3, 0.04),)),
    "dilated pupil": Eye(pupil_ratio=0.85, upper_lid=1.0),
    "partly out of frame": Eye(iris=Circle(70, 240, 105)),
    "glasses": Eye(glasses=True, seed=3),
    "cloudy pupil": Eye(pupil_cloud=0.7),
    "irregular pupil": Eye(pupil_harmonics=(0.1, 0.06j)),
    "narrow lids": Eye(upper_lid=0.35, lower_lid=0.5),
    "heavy lashes": Eye(lashes=2, lash_droop=1, upper_lid=0.7),
    "off axis": Eye(gaze_azimuth=25),
    "dark": Eye(pupil_level=5, iris_level=24, sclera_level=40, skin_level=42, noise=0.8),
}


@pytest.mark.parametrize("eye", CASES.values(), ids=CASES)
def test_circles_and_usable_area_match_the_truth(segment, eye):
    drawn = render(eye)
    found, truth = segment(drawn.pixels), drawn.segmentation
    assert astuple(found.iris) == pytest.approx(astuple(truth.iris), abs=2)
    assert astuple(found.pupil) == pytest.approx(astuple(truth.pupil), abs=1)
    assert usable_iris_area(found) == pytest.approx(usable_iris_area(truth), abs=4)


def test_each_class_of_the_mask_is_found(segment):
    drawn = render(Eye(lashes=2, lash_droop=1, upper_lid=0.7, glints=(Glint(0.6, 0.3, 0.12),)))
    box = drawn.segmentation.iris.box(1.2)
    ours, truth = segment(drawn.pixels).labels(box), drawn.segmentation.labels(box)
    for label in Label:
        overlap = ((ours == label) & (truth == label)).sum() / (
            (ours == label) | (truth == label)
        ).sum()
        assert overlap > (0.5 if label == Label.LASH else 0.85), label


def test_the_mask_of_a_very_large_iris_is_that_of_the_same_eye_at_the_usual_size(segment):
    pixels = render(Eye(lashes=2, upper_lid=0.6, glints=(Glint(0.6, 0.3, 0.12),))).pixels
    large = cv2.resize(pixels, None, fx=5, fy=5, interpolation=cv2.INTER_CUBIC)
    usual, found = segment(pixels), segment(large)
    box = usual.iris.box(1.2).slices
    reduced = found.labels(Box.of(large))[2::5, 2::5]
    assert (reduced[box] == usual.labels(Box.of(pixels))[box]).mean() > 0.98
    assert usable_iris_area(found) == pytest.approx(usable_iris_area(usual), abs=1)


@pytest.mark.parametrize("with_lash", [False, True])
def test_doubt_about_lashes_marks_a_dark_line_but_not_the_rim_of_a_dark_iris(with_lash):
    iris, pupil = Outline.of_circle(CROP_IRIS), Outline.of_circle(replace(CROP_IRIS, radius=15))
    grey = np.select([pupil.depth(CROP) > 0, iris.depth(CROP) > 0], [45, 50], 240).astype(np.uint8)
    grey[25:35, 80] = 20 if with_lash else 50
    depths = [iris.depth(CROP, 2), pupil.depth(CROP, 2)]
    shapes = np.float32([*depths, np.full_like(depths[0], 9)])
    occluders = np.float32([np.full(CROP.shape, -2), np.full(CROP.shape, -9)])
    guess = Prediction(crop_around(CROP_IRIS), shapes, occluders, 1, 1)
    lashes = guess.segmentation(Image(grey), None).labels(CROP) == Label.LASH
    assert np.array_equal(lashes, grey == 20)


def test_a_small_iris_is_found_in_a_large_photograph(segment):
    eye = render(Eye(320, 240, Circle(160, 120, 30))).pixels
    photograph = cv2.copyMakeBorder(eye, 1400, 360, 500, 2180, cv2.BORDER_REPLICATE)
    assert astuple(segment(photograph).iris) == pytest.approx((660, 1520, 30), abs=1.5)


def test_a_small_tight_crop_is_found_in_a_padded_frame(segment):
    crop = render(
        Eye(72, 64, Circle(36, 32, 25), defocus=0.4, sclera_level=120, skin_level=200)
    ).pixels
    frame = cv2.copyMakeBorder(crop, 200, 216, 300, 268, cv2.BORDER_REPLICATE)
    assert astuple(segment(frame).iris) == pytest.approx((336, 232, 25), abs=1.5)


def test_a_second_eye_is_reported(segment):
    left = Eye(400, 300, Circle(200, 150, 50))
    found = segment(np.hstack([render(replace(left, side="right")).pixels, render(left).pixels]))
    assert sorted([found.iris.x, found.other_iris.x]) == pytest.approx([200, 600], abs=2)
    assert segment(render(left).pixels).other_iris is None


def test_of_two_eyes_the_whole_one_is_chosen(segment):
    cut, whole = (
        Eye(300, 300, Circle(25, 150, 50), upper_lid=1.1),
        Eye(400, 300, Circle(200, 150, 50)),
    )
    found = segment(np.hstack([render(cut).pixels, render(whole).pixels]))
    assert found.iris.x == pytest.approx(500, abs=2)


def test_a_cropped_and_masked_image_is_segmented(segment):
    drawn = render(Eye(336, 252, Circle(168, 126, 105)))
    painted, beyond = drawn.pixels.copy(), ~Circle(168, 126, 112).disc(Box.of(drawn.pixels))
    painted[beyond], painted[drawn.opening < 0.5] = 200, 128
    assert astuple(segment(painted).iris) == pytest.approx((168, 126, 105), abs=2)


RNG = np.random.default_rng(0)
NO_IRIS = {
    "black": lambda: np.zeros((480, 640), np.uint8),
    "white": lambda: np.full((480, 640), 255, np.uint8),
    "one pixel": lambda: np.full((1, 1), 90, np.uint8),
    "one row": lambda: RNG.integers(0, 256, (1, 5000), np.uint8),
    "noise": lambda: RNG.integers(0, 256, (480, 640), np.uint8),
    "closed": lambda: render(Eye(upper_lid=-1.0, lash_droop=0.9)).pixels,
    "closed, glasses": lambda: render(Eye(upper_lid=-0.6, lower_lid=0.6, glasses=True)).pixels,
    "coins": skimage.data.coins,
    "moon": skimage.data.moon,
    "page": skimage.data.page,
    "brick": skimage.data.brick,
    "clock": skimage.data.clock,
    "coffee": lambda: skimage.data.coffee()[..., 1],
}


@pytest.mark.parametrize("picture", NO_IRIS.values(), ids=NO_IRIS)
def test_no_iris_is_invented(segment, picture):
    assert segment(picture()) is None


def test_an_unknown_segmenter_is_named():
    with pytest.raises(SettingsError, match="'quick'"):
        load_segmenter("quick")
