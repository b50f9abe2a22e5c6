from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from isoquality.errors import ModelError
from isoquality.imaging.geometry import Circle
from isoquality.metrics import Estimates, Measurements, Metrics, Occlusion, measure
from isoquality.models import Models, save_arrays
from isoquality.score import Curve, Scorer, save_score
from isoquality.synthetic import Eye, Glint, render
from isoquality.training.score.fitting import INPUTS

EYE = Eye(width=400, height=280, iris=Circle(200, 140, 100))
SCALE = Curve("score", [0, 10], [100, 0])


@cache
def measured(**changes):
    drawn = render(replace(EYE, **changes))
    return measure(drawn.pixels, drawn.segmentation)


def with_value(measurements, name, value):
    parts = {"metrics": Metrics, "occlusion": Occlusion, "estimates": Estimates}
    part = next(part for part, model in parts.items() if name in model.model_fields)
    changed = getattr(measurements, part).model_copy(update={name: value})
    return replace(measurements, **{part: changed})


def test_penalties_add_and_what_is_missing_is_usual_or_worst(tmp_path):
    curves = [Curve("iris_radius", [50, 100], [4, 0]), Curve("focus", [0, 80], [6, 0], usual=0.5)]
    save_score(tmp_path, curves, [], SCALE)
    scorer = Scorer(Models(tmp_path))
    sample = Measurements(Metrics(iris_radius=75), None, Estimates(focus=40))
    assert scorer.score(sample) == 50
    assert list(scorer.explain(sample).items()) == [("focus", 3), ("iris_radius", 2)]
    assert scorer.score(with_value(sample, "iris_radius", 500)) == 70
    failed = with_value(sample, "focus", None)
    assert scorer.score(failed) == 20
    assert scorer.score(replace(failed, not_applicable=frozenset({"focus"}))) == 75


def test_no_merit_lifts_a_score_above_a_ceiling(tmp_path):
    penalty, limit = Curve("iris_radius", [50, 100], [4, 0]), Curve("focus", [0, 80], [20, 100])
    save_score(tmp_path, [penalty], [limit], SCALE)
    scorer = Scorer(Models(tmp_path))
    sample = Measurements(Metrics(iris_radius=100), None, Estimates(focus=20))
    assert scorer.score(sample) == 40
    assert scorer.score(with_value(sample, "focus", 80)) == 100


@pytest.mark.parametrize("defect", [{"upper_lid": 0.1, "lower_lid": 0.8}, {"defocus": 4}])
def test_a_rich_pattern_does_not_hide_a_plain_defect(defect):
    assert Scorer().score(measured(**defect)) <= Scorer().score(measured()) - 25


def test_roll_lowers_the_score_unless_slight_or_unknown():
    def score(roll):
        return Scorer().score(with_value(measured(), "roll", roll))

    assert Scorer().score(measured()) == score(0) == score(-10) > score(25) > score(90)
    assert score(-90) == score(180) <= 25


def test_heavy_jpeg_sinks_the_score_and_mild_jpeg_does_not():
    def score(quality):
        drawn = render(EYE)
        stored = cv2.imencode(".jpg", drawn.pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
        return Scorer().score(measure(cv2.imdecode(stored, 0), drawn.segmentation))

    assert score(85) >= 60 and score(5) <= 25


def test_no_iris_has_no_score():
    assert Scorer().score(measure(np.zeros((20, 20), np.uint8), None)) is None


@given(st.sampled_from(INPUTS), st.floats(0, 1), st.floats(0, 1), st.sampled_from([1, 10, 100]))
def test_the_shipped_score_is_monotone(one, first, second, span):
    if one.name == "pupil_iris_ratio":  # best in the middle, so each side is monotone by itself
        first, second, span = (
            *((v * 0.2 if one.better > 0 else 0.5 + v / 2) for v in (first, second)),
            100,
        )
    worse, better = sorted([first * span, second * span])[:: one.better]
    scorer = Scorer()
    low, high = (scorer.score(with_value(measured(), one.name, v)) for v in (worse, better))
    assert 0 <= low <= high <= 100


@pytest.mark.parametrize(
    "defect",
    [
        {"defocus": 8},
        {"motion": 35},
        {"upper_lid": -0.6},
        {"iris": Circle(200, 140, 16)},
        {"pupil_ratio": 0.85},
        {"texture": 0, "shading": 0},
        {"noise": 40},
        {"glints": (Glint(0, 0, 0.9),)},
    ],
)
def test_one_ruinous_defect_sinks_a_good_sample(defect):
    assert Scorer().score(measured()) >= 60
    assert Scorer().score(measured(**defect)) <= 15


def test_a_damaged_model_is_refused(tmp_path):
    save_score(tmp_path, [Curve("beauty", [0, 1], [1, 0])], [], SCALE)
    with pytest.raises(ModelError, match="no measure named beauty"):
        Scorer(Models(tmp_path))
    save_arrays(tmp_path / "score.npz", {"weights": [1]})
    with pytest.raises(ModelError, match="not a score model"):
        Scorer(Models(tmp_path))
