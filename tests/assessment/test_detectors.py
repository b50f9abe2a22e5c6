"""A user's own detector reaches results, verdicts, CSV, waivers and worker processes."""

import csv
from dataclasses import dataclass

import pytest

import isoquality as iq
from isoquality.policy import to_toml
from tests.eyes import GOOD, rendered, save


@dataclass
class Liveness:
    score: object
    name: str = "print"
    advice: str = "Show your own eye"

    def detect(self, image, segmentation):
        if self.score == "throws":
            raise RuntimeError("no licence")
        return True if self.score == "bare" else iq.Detection.of(self.score)


def assess(score, policy="enrolment"):
    return iq.assess(rendered(GOOD).pixels, policy=policy, detectors=[Liveness(score)])


def brief(reasons):
    return [(reason.code, reason.cause) for reason in reasons]


def test_a_finding_rejects_with_the_detectors_advice():
    found, clear = assess(2.0), assess(-2.0)
    assert (brief(found.reasons), found.advice) == ([("print", "present")], "Show your own eye")
    assert found.detections["print"] == iq.Detection(present=True, score=2.0)
    assert clear.accepted and not clear.warnings
    assert clear.versions.policy != iq.Assessor().versions.policy


@pytest.mark.parametrize(("action", "warned"), [("warn", ["Echt?"]), ("off", [])])
def test_the_policy_sets_the_action_and_the_advice(tmp_path, action, warned):
    path = tmp_path / "mine.toml"
    path.write_text(
        f'extends = "enrolment"\n[detectors.print]\naction = "{action}"\nadvice = "Echt?"'
    )
    shown = tmp_path / "shown.toml"
    shown.write_text(to_toml(iq.load_policy(path)))
    for policy in (path, shown):
        result = assess(2.0, policy)
        assert result.accepted and [warning.advice for warning in result.warnings] == warned


def test_an_abstention_warns_unless_the_policy_is_strict():
    assert brief(assess(None).warnings) == [("print", "not_applicable")]
    assert assess(None).accepted
    assert brief(assess(None, "iso-29794-6").reasons) == [("print", "not_applicable")]


@pytest.mark.parametrize(
    ("score", "cause"), [("throws", "no licence"), ("bare", "not bool"), (float("nan"), "finite")]
)
def test_a_broken_detector_never_passes_and_does_not_lose_the_row(score, cause):
    result = assess(score)
    assert brief(result.reasons) == [("print", "failed")]
    assert result.metrics.iris_radius == pytest.approx(GOOD.iris.radius, abs=2)
    assert [cause in warning.advice for warning in result.warnings] == [True]


def test_a_rule_for_a_detector_that_is_not_loaded_is_an_error():
    with pytest.raises(iq.SettingsError, match="'print', which is not loaded"):
        iq.Assessor(iq.Policy(detectors={"print": {}}))


@pytest.mark.parametrize(
    "detectors",
    [[Liveness(0, name)] for name in ("glasses", "focus", "status", "glasses_cnn", "A b")]
    + [[Liveness(0)] * 2, [len], [Liveness], [Liveness(0, advice="")]],
)
def test_unusable_detectors_are_refused(detectors):
    with pytest.raises(iq.SettingsError, match="detector"):
        iq.Assessor(detectors=detectors)


def test_csv_rows_have_its_columns_and_resume(tmp_path):
    paths = [save(tmp_path / "a.png"), tmp_path / "absent.png"]
    assessor, output = iq.Assessor(detectors=[Liveness(1.5)]), tmp_path / "rows.csv"
    for resume in (False, True):
        iq.write_assessments(paths, assessor, output=output, jobs=2, resume=resume)
        rows = list(csv.DictReader(output.read_text().splitlines()))
        assert [(r["print"], r["print_score"], r["segmenter"]) for r in rows] == [
            ("true", "1.5", "neural"),
            ("", "", "neural"),
        ]


def test_an_operator_can_waive_it():
    assessor, frames = iq.Assessor(detectors=[Liveness(1.5)]), [rendered(GOOD).pixels]
    assert iq.Capture(assessor).run(frames).status == "refer"
    assert iq.Capture(assessor, waive="print").run(frames).status == "accepted"
