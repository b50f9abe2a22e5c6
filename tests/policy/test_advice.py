"""Advice says which way to go, and never repeats or opposes itself."""

import tomllib
from dataclasses import replace

import numpy as np
import pytest

import isoquality as iq
from isoquality.imaging.geometry import Circle
from isoquality.policy import Observations, Policy, judge, load_policy, to_toml, with_instruction
from isoquality.synthetic import Eye
from tests.eyes import GOOD, NARROW, rendered
from tests.policy.test_judging import GOOD as VALUES
from tests.policy.test_judging import ISO


def first(pixels, **options):
    return iq.assess(np.clip(np.rint(pixels), 0, 255).astype(np.uint8), **options).reasons[0]


@pytest.mark.parametrize(
    ("x", "y", "cause", "way"),
    [
        (120, 240, "left", "right"),
        (520, 240, "right", "left"),
        (320, 110, "top", "down"),
        (320, 370, "bottom", "up"),
    ],
)
def test_an_eye_off_centre_is_told_which_way(x, y, cause, way):
    reason = first(rendered(Eye(iris=Circle(x, y, 105))).pixels)
    assert (reason.code, reason.cause) == ("margin_adequacy", cause)
    assert f" {way} " in reason.advice and "picture" in reason.advice


@pytest.mark.parametrize(
    ("shape", "radius", "causes"),
    [
        ((150, 164), 73, ["frame_too_small", "frame_too_small"]),
        ((150, 164), 50, ["frame_too_small"]),
        ((220, 230), 100, ["frame_too_small"]),  # 80 % of the margins need a width of 237
        ((220, 240), 100, ["too_close"]),
        ((480, 640), 60, ["low"]),
    ],
)
def test_a_frame_that_is_too_small_for_any_distance(shape, radius, causes):
    margin = 100 * min((shape[1] / 2 / radius - 1) / 0.6, (shape[0] / 2 / radius - 1) / 0.2, 1)
    values = VALUES | {"iris_radius": radius, "margin_adequacy": margin}
    seen = Observations(values, iris=Circle(shape[1] / 2, shape[0] / 2, radius), shape=shape)
    reasons = judge(seen, ISO).reasons
    assert [reason.cause for reason in reasons] == causes
    assert any("Move" in reason.advice for reason in reasons) == ("frame_too_small" not in causes)


@pytest.mark.parametrize(
    ("gain", "cause", "way"),
    [(0.3, "dark", "brighten"), (0.01, "dark", "brighten"), (2.2, "bright", "darken"),
     (9, "bright", "darken")],
)  # fmt: skip
def test_exposure_is_told_which_way(gain, cause, way):
    reason = first(rendered(GOOD).pixels * float(gain))
    assert reason.cause == cause and way in reason.advice


def test_padding_and_haze_are_not_called_exposure():
    padded = rendered(GOOD).pixels.copy()
    padded[:100] = padded[:, :120] = padded[:, -120:] = 128
    for pixels, cause in ((padded, "padded"), (100 + rendered(GOOD).pixels / 4, "flat")):
        reasons = iq.assess(np.uint8(pixels)).reasons
        assert {r.code: r.cause for r in reasons}["grey_scale_utilisation"] == cause


def test_an_instruction_is_given_once_and_every_reason_is_kept():
    area, lids = iq.assess(rendered(NARROW).pixels).reasons[:2]
    assert (area.advice, lids.code) == ("Open your eye wider", "lid_opening")
    assert lids.advice == "The eyelids are too close together"
    assert "open your eye" in with_instruction(lids).advice
    assert with_instruction(area) == area


def test_a_dark_picture_and_a_narrow_pupil_do_not_ask_for_more_light_and_less():
    values = VALUES | {"grey_scale_utilisation": 4, "pupil_iris_ratio": 10}
    dark, pupil = judge(Observations(values, exposure="dark"), ISO).reasons
    assert "more light" in dark.advice and "dim" not in pupil.advice


def test_failures_and_glasses_are_not_repeated():
    policy = load_policy("enrolment")
    for seen in (
        Observations({}),
        Observations({}, iris_found=False, detections={"glasses": True}),
    ):
        texts = [reason.advice.lower() for reason in judge(seen, policy).reasons]
        assert len(texts) == len(set(texts)) > 1
        assert sum("your" in text for text in texts) == 1


def test_glare_that_tips_the_usable_area_is_named_though_the_lids_hide_more():
    hidden = VALUES | {"usable_iris_area": 66, "eyelid": 22, "eyelash": 2, "reflection": 10}
    assert judge(Observations(hidden), ISO).reasons[0].cause == "reflection"
    lids = hidden | {"usable_iris_area": 48, "eyelid": 40}
    assert judge(Observations(lids), ISO).reasons[0].cause == "eyelid"


@pytest.mark.parametrize(("reflection", "code"), [(4, "glasses"), (20, "usable_iris_area")])
def test_heavy_glare_comes_before_the_glasses_that_it_may_imitate(reflection, code):
    values = VALUES | {"usable_iris_area": 69, "eyelid": 11, "reflection": reflection}
    seen = Observations(values, detections={"glasses": True})
    assert judge(seen, load_policy("enrolment")).reasons[0].code == code


@pytest.mark.parametrize(
    ("measure", "cause"),
    [("noise", "noisy"), ("reflection", "reflection"), ("interlace", "interlaced")],
)
def test_a_low_score_names_the_defect_behind_it(measure, cause):
    policy = Policy(limits={"score": {"min": 25}})
    causes = [
        judge(Observations({"score": 10, measure: level}), policy).reasons[0].cause
        for level in (1, 9)
    ]
    assert causes == ["low", cause]


def test_a_translation_of_a_cause_covers_its_finer_causes_also_after_being_shown():
    own = Policy(
        limits={
            "margin_adequacy": {"min": 80, "advice": {"low": "Centrez"}},
            "grey_scale_utilisation": {"min": 6, "advice": {"low": "Lumière", "dark": "Sombre"}},
        }
    )
    values = {"margin_adequacy": 20, "grey_scale_utilisation": 4}
    seen = Observations(values, iris=Circle(110, 240, 100), shape=(480, 640), exposure="bright")
    for policy in (own, Policy.model_validate(tomllib.loads(to_toml(own)))):
        reasons = judge(seen, policy).reasons
        assert [(r.cause, r.advice) for r in reasons] == [
            ("left", "Centrez"),
            ("bright", "Lumière"),
        ]
        assert judge(replace(seen, exposure="dark"), policy).reasons[1].advice == "Sombre"
