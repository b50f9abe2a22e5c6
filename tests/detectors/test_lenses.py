"""Patterned lenses, from a rendered eye to every kind of output."""

import csv
from dataclasses import dataclass, replace

import cv2
import numpy as np
import pytest

import isoquality as iq
from isoquality.conformance.validation.faults import attribute
from isoquality.detectors.lenses.detector import _READABLE, _SHARP
from isoquality.detectors.lenses.strip import COLUMNS, cut_strip
from isoquality.output.assessment.overlay import overlay
from isoquality.policy import to_toml
from isoquality.synthetic import Eye
from isoquality.synthetic.lenses import CLEAR_STYLES, PRINTED_STYLES, Lens
from isoquality.workflows.demo import SAMPLES
from tests.eyes import GOOD, filmed, frames_of, json_rows, rendered, save

LENS = Lens("grid", seed=1)
WEARING = Eye(lens=LENS)
ADVICE = "Remove your patterned contact lenses"


def present(source, **options):
    pixels = rendered(source).pixels if isinstance(source, Eye) else source
    return iq.assess(pixels, **options).detections["patterned_lens"].present


def causes(reasons):
    return [reason.cause for reason in reasons if reason.code == "patterned_lens"]


def jpeg(pixels, quality):
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


@pytest.mark.parametrize("style", PRINTED_STYLES + CLEAR_STYLES)
def test_printed_lenses_are_found_and_clear_ones_are_not(style):
    assert present(Eye(lens=Lens(style, seed=2))) is (style in PRINTED_STYLES)


@pytest.mark.parametrize("name", SAMPLES)
def test_no_eye_of_the_demo_is_flagged(name):
    assert not present(SAMPLES[name])


def test_a_cameras_fine_patterns_are_not_a_print():
    grey = rendered(Eye(texture=1.6, noise=4)).pixels
    sharpened = cv2.addWeighted(grey, 2, cv2.GaussianBlur(grey, (0, 0), 1.5), -1, 0)
    rows, columns = np.indices(grey.shape)
    chequered = (grey * (1 - 0.06 * ((rows + columns) % 2))).astype(np.uint8)
    doubled = np.repeat(grey[::2], 2, axis=0)
    for picture in (sharpened, chequered, doubled, jpeg(grey, 60)):
        assert present(picture) is False


@pytest.mark.parametrize(
    ("policy", "reasons", "warnings"),
    [("enrolment", ["present"], []), ("verification", [], ["present"]), ("iso-29794-6", [], [])],
)
def test_the_built_in_policies(policy, reasons, warnings):
    result = iq.assess(rendered(WEARING).pixels, policy=policy)
    assert (causes(result.reasons), causes(result.warnings)) == (reasons, warnings)
    assert result.advice == (ADVICE if reasons else None)
    assert result.detections["patterned_lens"].score > 0


def test_it_abstains_where_a_print_would_not_show():
    grey = rendered(WEARING).pixels
    tinted = np.dstack([grey, grey // 2, grey // 3])
    small = cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    coarse = jpeg(rendered(GOOD).pixels, 8)
    for source in (tinted, small, coarse, replace(WEARING, defocus=6), Eye(defocus=6)):
        assert present(source) is None
    assert causes(iq.assess(small).warnings) == ["not_applicable"]


def test_without_models_it_abstains_and_rejects_nobody():
    result = iq.assess(rendered(GOOD).pixels, models="none")
    assert (result.accepted, causes(result.warnings)) == (True, ["not_applicable"])


def test_it_answers_wherever_the_enrolment_policy_accepts():
    limits = iq.load_policy("enrolment").limits
    for name, (low, high) in {**_READABLE, **_SHARP}.items():
        assert low <= (limits[name].min or 0) and high >= (limits[name].max or np.inf), name


@pytest.mark.parametrize("roll", [0, 90, 180, -90])
def test_the_strip_has_the_lower_lid_in_its_middle(roll):
    grey, below = np.zeros((300, 300), np.uint8), 80 * np.exp(1j * np.radians(90 + roll))
    cv2.circle(grey, (round(150 + below.real), round(150 + below.imag)), 3, 255, -1)
    strip = cut_strip(grey, iq.Circle(150, 150, 100), roll)
    assert strip.sum(axis=0).argmax() == pytest.approx(COLUMNS / 2, abs=2)


@pytest.mark.parametrize("kind", ["cropped", "masked"])
def test_a_packed_record_still_shows_it(kind):
    for eye, worn in ((GOOD, False), (WEARING, True)):
        record = iq.pack({"left": rendered(eye).pixels}, iq.Packing("iso19794-6-2011", kind=kind))
        assert present(record.data) is worn


def enrol(frames, waive=()):
    enrolment = iq.Enrolment(seconds=None, enough=None, quick=False)
    enrolment.waive(*waive)
    enrolment.run(frames, "left")
    return enrolment.outcome().eyes["left"]


def test_an_enrolment_refers_a_wearer_unless_an_operator_waives_it():
    frames = frames_of(0, "left", lens=LENS)
    referred, waived = enrol(frames), enrol(frames, ["patterned_lens"])
    assert (referred.status, referred.reasons[0].advice) == ("refer", ADVICE)
    assert (waived.status, causes(waived.waived)) == ("accepted", ["present"])


def test_one_alarm_turns_nobody_away():
    bare = rendered(GOOD).pixels
    faint = cv2.addWeighted(bare, 0.3, rendered(WEARING).pixels, 0.7, 0)  # it still matches
    assert present(faint)
    assert enrol([faint, *filmed(bare, 2)]).status == "accepted"


def test_a_policy_sets_its_own_advice_and_shows_the_default(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text('extends = "enrolment"\n[detectors.patterned_lens]\nadvice = "Linsen raus"')
    assert iq.assess(rendered(WEARING).pixels, policy=path).advice == "Linsen raus"
    assert ADVICE in to_toml(iq.load_policy("enrolment"))


def test_a_users_detector_of_the_same_name_takes_its_place():
    @dataclass
    class Own:
        name: str = "patterned_lens"
        advice: str = "Ask the operator"

        def detect(self, image, segmentation):
            return iq.Detection.of(7.0)

    result = iq.assess(rendered(GOOD).pixels, detectors=[Own()])
    assert (result.advice, result.detections["patterned_lens"].score) == ("Ask the operator", 7)


def test_rows_of_every_format_have_it(cli, tmp_path):
    paths = save(tmp_path / "a.png", WEARING), save(tmp_path / "b.png")
    rows = list(csv.DictReader(cli("assess", *paths, "--format", "csv").out.splitlines()))
    assert [row["patterned_lens"] for row in rows] == ["true", "false"]
    assert [float(row["patterned_lens_score"]) > 0 for row in rows] == [True, False]
    worn, _ = json_rows(cli("assess", *paths, "--format", "jsonl").out)
    assert worn["reasons"][0]["code"] == "patterned_lens"


def test_the_overlay_rings_the_lens():
    seen = iq.Assessor().examine(rendered(WEARING).pixels)
    unmarked = replace(seen, result=seen.result.model_copy(update={"detections": {}}))
    rows, columns = np.nonzero(
        (overlay(seen, caption=False) != overlay(unmarked, caption=False)).any(axis=2)
    )
    radii = np.hypot(columns - GOOD.iris.x, rows - GOOD.iris.y) / GOOD.iris.radius
    assert len(radii) > 500 and 1 < radii.min() < radii.max() < 1.3


def test_sensor_validation_blames_the_person_and_not_the_camera():
    faults = attribute(iq.assess(rendered(WEARING).pixels))
    assert (faults.person.get("patterned_lens"), faults.camera) == ("present", {})
