from dataclasses import replace

import numpy as np
import pytest

import isoquality as iq
from isoquality.imaging.geometry import Box, Circle
from isoquality.segmentation.roll import ANGLES, most_likely_roll, polar_view, roll_difference
from isoquality.synthetic import Eye
from tests.eyes import GOOD, rendered

OFF_CENTRE = Eye(iris=Circle(280, 225, 100), upper_lid=0.6, pupil_harmonics=(0.04, 0.04j))


@pytest.fixture(scope="module")
def assessor():
    return iq.Assessor()


def pixels(roll):
    return rendered(Eye(roll=roll)).pixels


def logits(peaks):
    """Narrow peaks, given as {angle: probability}."""
    bumps = [p * np.exp(-0.5 * (roll_difference(ANGLES, at) / 4) ** 2) for at, p in peaks.items()]
    return np.log(sum(bumps) + 1e-9).astype(np.float32)


@pytest.mark.parametrize(
    ("peaks", "expected"),
    [
        ({10: 1}, 10),
        ({-179: 1}, -179),
        ({3: 0.05, -177: 0.95}, -177),
        ({3: 0.5, -177: 0.5}, None),  # upright or inverted
        ({45: 0.5, -135: 0.5}, 45),  # turned either way
        ({0: 0.5, 70: 0.5}, None),
        (dict.fromkeys(range(-180, 180, 5), 1), None),
    ],
)
def test_only_a_clear_peak_gives_an_angle(peaks, expected):
    assert most_likely_roll(logits(peaks)) == pytest.approx(expected, abs=0.5)


def test_columns_run_clockwise_from_the_right():
    grey = np.zeros((400, 400), np.uint8)
    grey[300:380, 190:210] = 255  # below the centre
    view = polar_view(grey, Circle(199.5, 199.5, 64))
    assert ANGLES[view.sum(axis=0).argmax()] == pytest.approx(90, abs=3)


@pytest.mark.parametrize("roll", [0, 25, -25, 50, -90, 130, 180])
def test_the_estimate_follows_the_drawn_roll(assessor, roll):
    assert abs(roll_difference(assessor.assess(pixels(roll)).estimates.roll, roll)) < 6


@pytest.mark.parametrize(
    ("roll", "cause", "words"),
    [
        (25, "high", "tilted clockwise"),
        (-25, "low", "tilted counter-clockwise"),
        (-90, "sideways", "on its side"),
        (180, "inverted", "upside down"),
    ],
)
def test_the_first_reason_names_the_turn(assessor, roll, cause, words):
    reason = assessor.assess(pixels(roll)).reasons[0]
    assert (reason.code, reason.cause) == ("roll", cause)
    assert words in reason.advice


def test_verification_allows_more_tilt_than_enrolment(assessor):
    assert assessor.assess(pixels(10)).accepted
    verification = iq.Assessor("verification")
    assert verification.assess(pixels(25)).accepted
    assert verification.assess(pixels(50)).reasons[0].code == "roll"


def test_a_flipped_eye_is_inverted_and_a_mirrored_one_is_not(assessor):
    assert assessor.assess(pixels(0)[::-1]).reasons[0].cause == "inverted"
    assert assessor.assess(pixels(0)[:, ::-1]).accepted


def test_an_inverted_camera_comes_before_glasses(assessor):
    result = assessor.assess(rendered(Eye(glasses=True, seed=6)).pixels[::-1])
    assert [reason.code for reason in result.reasons[:2]] == ["roll", "glasses"]


def test_an_iris_with_nothing_around_it_has_no_roll(assessor):
    drawn = rendered(GOOD)
    disc = drawn.segmentation.iris.disc(Box.of(drawn.pixels))
    plain = rendered(Eye(upper_lid=2, lower_lid=2, lashes=0, shading=0)).pixels
    result = assessor.assess(np.where(disc, plain, 160), segmentation=drawn.segmentation)
    assert result.estimates.roll is None
    assert ("roll", "not_applicable") in [(w.code, w.cause) for w in result.warnings]


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_quarter_turn_gives_the_upright_segmentation_turned(assessor, quarters):
    grey = rendered(OFF_CENTRE).pixels
    turned = np.rot90(grey, -quarters).copy()
    upright, found = (assessor.segment(iq.load_image(image)) for image in (grey, turned))
    expected = np.rot90(upright.labels(Box.of(grey)), -quarters)
    assert np.array_equal(found.labels(Box.of(turned)), expected)
    assert roll_difference(found.roll, upright.roll + 90 * quarters) == pytest.approx(0, abs=1e-6)

    def edge_points(segmentation, image):
        pupil, edge = segmentation.pupil, segmentation.pupil_edge
        rays = np.exp(2j * np.pi * np.arange(len(edge)) / len(edge))
        middle = complex(image.shape[1] - 1, image.shape[0] - 1) / 2
        return complex(pupil.x, pupil.y) + edge * rays - middle

    points = np.roll(edge_points(upright, grey) * 1j**quarters, 64 * quarters)
    np.testing.assert_allclose(edge_points(found, turned), points, atol=1e-3)


def test_every_source_of_a_segmentation_gets_a_roll(assessor):
    drawn = rendered(Eye(roll=25))
    results = [
        assessor.assess(drawn.pixels, segmentation=drawn.segmentation),
        iq.Assessor(segmenter=lambda image: drawn.segmentation).assess(drawn.pixels),
        iq.Assessor(segmenter="robust").assess(drawn.pixels),
    ]
    assert [result.estimates.roll for result in results] == pytest.approx([25] * 3, abs=6)


def test_a_callers_own_roll_is_kept_and_checked(assessor):
    drawn = rendered(GOOD)
    own = replace(drawn.segmentation, roll=-40.0)
    assert assessor.assess(drawn.pixels, segmentation=own).estimates.roll == -40
    for impossible in (270, float("nan")):
        with pytest.raises(iq.SettingsError, match="a roll is -180 to 180"):
            replace(own, roll=impossible)


def test_without_models_the_roll_is_unknown():
    assert iq.Assessor(models="none").assess(pixels(25)).estimates.roll is None


@pytest.mark.parametrize("roll", [40, 90, 180])
def test_lids_are_measured_across_a_turned_eye_and_its_side_is_not_guessed(assessor, roll):
    drawn = rendered(Eye(roll=roll, upper_lid=0.5, lower_lid=0.7))
    estimates = assessor.assess(drawn.pixels, segmentation=drawn.segmentation).estimates
    assert estimates.lid_opening == pytest.approx(60, abs=3)
    assert estimates.eye_side is None


@pytest.mark.parametrize("seed", [1, 3, 4, 6])
def test_a_closed_eye_is_not_taken_for_an_inverted_one(assessor, seed):
    closed = Eye(seed=seed, identity=seed // 2, upper_lid=-0.5, lower_lid=0.5)
    assert assessor.assess(rendered(closed).pixels).status == "no_iris"
