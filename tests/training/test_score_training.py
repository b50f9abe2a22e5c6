from dataclasses import replace

import cv2
import numpy as np
import pytest

from isoquality.imaging.geometry import Circle
from isoquality.metrics import Estimates, Measurements, Metrics, measure
from isoquality.models import Models
from isoquality.recognition import Encoder
from isoquality.score import Scorer, save_score
from isoquality.synthetic import Eye, render
from isoquality.training.score import rendered
from isoquality.training.score.degradations import DEGRADATIONS, degrade
from isoquality.training.score.evaluation import area_of_pairs
from isoquality.training.score.examples import Example, Examples, Pairs, compared, distances_among
from isoquality.training.score.fitting import fit

EYE = Eye(width=320, height=240, iris=Circle(160, 120, 80))


def camera(samples, mates, strangers=None):
    nobody = Pairs(np.zeros((0, 2), int), np.zeros(0))
    return Examples(samples, np.zeros(len(samples), bool), mates, strangers or nobody)


def with_contrasts(contrasts):
    metrics = (Metrics(iris_radius=100, iris_sclera_contrast=value) for value in contrasts)
    return [Measurements(one, None, Estimates()) for one in metrics]


def contrast_penalty(cameras):
    return next(max(c.y) for c in fit(cameras)[0] if c.name == "iris_sclera_contrast")


def test_the_fit_penalises_what_causes_only_false_matches():
    rng = np.random.default_rng(0)
    contrast, pairs = rng.uniform(0, 100, 1000), rng.integers(0, 1000, (4000, 2))
    samples, mates = with_contrasts(contrast), Pairs(pairs, rng.normal(0.2, 0.03, 4000))
    strangers = Pairs(pairs, np.where(contrast[pairs].min(axis=1) < 10, 0.35, 0.42))
    assert contrast_penalty([camera(samples, mates)]) < 0.2
    assert contrast_penalty([camera(samples, mates, strangers)]) > 2


def test_a_measure_that_only_tells_cameras_apart_gets_no_penalty():
    rng = np.random.default_rng(0)
    cameras = [
        camera(
            with_contrasts(rng.normal(contrast, 3, 500)),
            Pairs(rng.integers(0, 500, (2000, 2)), rng.normal(distance, 0.03, 2000)),
        )
        for contrast, distance in ((20, 0.3), (60, 0.1))
    ]
    assert contrast_penalty(cameras) < 0.3


def test_mates_are_of_one_eye_and_strangers_share_a_degradation():
    def example(identity, seed, degradation=""):
        drawn = render(replace(EYE, identity=identity, seed=seed))
        template = Encoder().encode(drawn.pixels, drawn.segmentation)
        return Example(None, template, b"%d %d" % (identity, seed), degradation)

    eyes = [[example(n, 0), example(n, 0, "glare"), example(n, 1)] for n in range(2)]
    found = compared(eyes)
    assert found.mates.samples.tolist() == [[0, 2], [1, 2], [3, 5], [4, 5]]
    nearest = dict(found.strangers.samples.tolist())
    assert (nearest[1], nearest[4]) == (4, 1)
    assert {nearest[0], nearest[2]} <= {3, 5}
    assert found.mates.distances.max() < 0.375 < found.strangers.distances.min()


def test_the_fit_finds_the_measure_that_causes_errors(tmp_path):
    rng = np.random.default_rng(0)
    usable, contrast = rng.uniform(30, 100, (2, 1000))
    samples = [
        Measurements(
            Metrics(iris_radius=100, usable_iris_area=a, iris_sclera_contrast=b), None, Estimates()
        )
        for a, b in zip(usable, contrast, strict=True)
    ]
    pairs = rng.integers(0, 1000, (4000, 2))
    distances = 0.5 - 0.004 * usable[pairs].min(axis=1) + rng.normal(0, 0.01, 4000)
    curves, ceilings, scale = fit([camera(samples, Pairs(pairs, distances))])

    spans = {curve.name: max(curve.y) for curve in curves}
    assert spans["usable_iris_area"] > 10 * spans["iris_sclera_contrast"]
    save_score(tmp_path, curves, ceilings, scale)
    scores = list(map(Scorer(Models(tmp_path)).score, samples))
    assert np.corrcoef(scores, usable)[0, 1] > 0.95
    shares = np.array([0.1, 0.5, 0.9])
    assert np.quantile(scores, shares) == pytest.approx(100 * shares**0.6, abs=2)


@pytest.mark.parametrize("kind", DEGRADATIONS)
def test_a_stronger_degradation_changes_more(kind):
    grey = render(EYE).pixels
    mild, strong = (degrade(grey, EYE.iris, kind, s, np.random.default_rng(0)) for s in (0, 1))
    changes = [cv2.absdiff(cv2.resize(one, (320, 240)), grey).mean() for one in (mild, strong)]
    assert 0 < changes[0] < changes[1]


def test_train_score_writes_a_model_that_assess_uses(cli, tmp_path):
    rows = ["file,subject,eye"]
    for n in range(22):
        eye = replace(EYE, seed=n, upper_lid=0.3 + n / 30)
        cv2.imwrite(tmp_path / f"{n}.png", render(eye).pixels)
        rows.append(f"{n}.png,ann,left")
    manifest, models = tmp_path / "manifest.csv", tmp_path / "models"

    manifest.write_text("\n".join(rows[:4]))
    too_few = cli("train", "score", manifest, "-o", models)
    assert (too_few.status, models.exists()) == (2, False)
    assert "needs 200 mated pairs" in too_few.err

    manifest.write_text("\n".join(rows))
    assert cli("train", "score", manifest, "-o", models).status == 0
    assert Scorer(Models(models)).curves != Scorer().curves
    assert (
        '"score":'
        in cli("assess", tmp_path / "21.png", "--models", models, "--format", "jsonl").out
    )


def test_a_rendered_person_s_captures_differ_and_match_only_each_other():
    encode = Encoder().encode
    templates = [encode(grey) for person in (0, 1) for grey in rendered.captures(0, 0, person)]
    distances, person = distances_among(templates), np.arange(10) // 5
    mates = distances[np.triu(person[:, None] == person, 1)]
    assert mates.min() > 0.03 and np.median(mates) < 0.3
    assert distances[:5, 5:].min() > 0.375


def test_without_a_manifest_the_score_is_fitted_to_rendered_cameras(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(rendered, "CAMERAS", 2)
    monkeypatch.setattr(rendered, "PEOPLE", 11)
    assert cli("train", "score", "-o", tmp_path, "--models", "open", "-j", 1).status == 0
    eyes = (render(replace(EYE, upper_lid=lid)) for lid in (0.9, 0.1))
    wide, narrow = (Scorer(Models(tmp_path)).score(measure(e.pixels, e.segmentation)) for e in eyes)
    assert wide > narrow + 10


def test_the_discard_area_is_1_for_chance_and_an_eighth_for_an_oracle():
    """An oracle's error falls from 5 % to 0 over the first 5 %: a triangle of 0.025 in 0.2."""
    distances = np.linspace(0, 0.5, 2000)
    assert area_of_pairs(np.zeros(2000), distances) == pytest.approx(1)
    assert area_of_pairs(-distances, distances) == pytest.approx(0.125, abs=0.005)
