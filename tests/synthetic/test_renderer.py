from dataclasses import replace

import numpy as np
import pytest

from isoquality.imaging.geometry import Box, Circle
from isoquality.segmentation import Label
from isoquality.synthetic import Eye, Glint, random_eye, render
from isoquality.synthetic.optics import smear

PLAIN = Eye(
    width=320,
    height=240,
    iris=Circle(160.3, 119.6, 60.0),
    upper_lid=1.5,
    lower_lid=1.5,
    lashes=0,
    glints=(),
    texture=0,
    limbus_width=0,
    shading=0,
    defocus=0,
    noise=0,
)


def area(drawn, *labels):
    return np.isin(drawn.segmentation.mask, labels).sum()


def test_the_mask_has_the_areas_of_the_circles():
    drawn = render(replace(PLAIN, pupil_ratio=0.5))
    assert area(drawn, Label.PUPIL) == pytest.approx(np.pi * 30**2, rel=0.005)
    assert area(drawn, Label.IRIS) == pytest.approx(np.pi * (60**2 - 30**2), rel=0.005)


def test_the_pixels_have_the_levels_asked_for():
    drawn = render(replace(PLAIN, pupil_level=20, iris_level=80, sclera_level=140))
    parts = (Label.PUPIL, Label.IRIS, Label.SCLERA)
    assert [np.median(drawn.pixels[drawn.segmentation.mask == p]) for p in parts] == [20, 80, 140]


def test_the_picture_is_centred_where_the_truth_says():
    pixels = render(replace(PLAIN, pupil_offset=(0.1, -0.05), defocus=1.5, motion=6)).pixels
    box = Circle(166, 117, 40).box()
    darkness = np.clip(PLAIN.iris_level - pixels[box.slices].astype(float), 0, None)
    y, x = np.mgrid[box.slices]
    centre = np.average(x, weights=darkness), np.average(y, weights=darkness)
    assert centre == pytest.approx((160.3 + 6, 119.6 - 3), abs=0.05)


@pytest.mark.parametrize("lifelike", [False, True])
@pytest.mark.parametrize("side", ["left", "right"])
def test_the_lids_stand_at_their_heights(side, lifelike):
    drawn = render(replace(PLAIN, upper_lid=0.5, lower_lid=0.75, side=side, lifelike=lifelike))
    rows = np.flatnonzero(drawn.segmentation.mask[:, 160])
    assert (rows[0], rows[-1]) == pytest.approx((119.6 - 30, 119.6 + 45), abs=1)


@pytest.mark.parametrize("lifelike", [False, True])
def test_a_closed_eye_shows_nothing(lifelike):
    closed = replace(PLAIN, upper_lid=-1, lower_lid=1, lifelike=lifelike)
    assert not render(closed).segmentation.mask.any()


def test_a_lifelike_eye_keeps_its_lids_from_one_capture_to_the_next():
    eye = Eye(320, 240, PLAIN.iris, lifelike=True)
    one, again, other = render(eye), render(replace(eye, seed=1)), render(replace(eye, identity=1))
    assert np.array_equal(one.opening, again.opening)
    assert not np.array_equal(one.pixels, again.pixels)
    assert not np.array_equal(one.opening, other.opening)


def test_what_a_lifelike_eye_labels_as_hidden_is_darker_or_brighter_than_its_usable_iris():
    eye = Eye(320, 240, PLAIN.iris, iris_level=50, upper_lid=0.6, lash_droop=0.8, lifelike=True)
    drawn = [render(replace(eye, identity=n, seed=n)) for n in range(12)]
    pixels = np.stack([one.pixels for one in drawn])
    labels = np.stack([one.segmentation.mask for one in drawn])
    usable = np.median(pixels[labels == Label.IRIS])
    assert np.median(pixels[labels == Label.LASH]) < 0.75 * usable
    assert np.median(pixels[labels == Label.REFLECTION]) > 1.3 * usable


def test_a_glint_on_the_iris_is_bright_and_labelled():
    drawn = render(replace(PLAIN, glints=(Glint(0.7, 0, 0.1),)))
    assert area(drawn, Label.REFLECTION) == pytest.approx(np.pi * 6**2, rel=0.05)
    assert drawn.pixels[drawn.segmentation.mask == Label.REFLECTION].min() == 255


def test_gaze_foreshortens_by_its_cosine():
    radii = render(replace(PLAIN, gaze_azimuth=30)).limbus.radii
    assert radii[0] / radii[64] == pytest.approx(np.cos(np.radians(30)))


def test_labelled_lashes_are_darker_than_the_iris():
    drawn = render(replace(PLAIN, upper_lid=0.7, lashes=2, lash_droop=1))
    behind = drawn.pixels[drawn.segmentation.mask == Label.LASH]
    assert len(behind) > 100 and np.median(behind) < 0.75 * PLAIN.iris_level


def test_an_iris_outside_the_frame_can_be_drawn():
    drawn = render(replace(PLAIN, iris=Circle(-200, 120, 60)))
    assert Box.of(drawn.pixels) == Box(0, 0, 320, 240) and area(drawn, Label.IRIS) == 0


def test_one_eye_always_gives_one_picture():
    one, same, other = (random_eye(np.random.default_rng(seed), 160, 120) for seed in (1, 1, 2))
    assert np.array_equal(render(one).pixels, render(same).pixels)
    assert not np.array_equal(render(one).pixels, render(other).pixels)


def test_a_smear_spreads_a_point_along_its_direction():
    point = np.zeros((21, 21), np.float32)
    point[10, 10] = 9
    assert smear(point, 9, 90)[6:15, 10] == pytest.approx(np.ones(9), abs=1e-5)
