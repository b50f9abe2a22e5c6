import shutil
from dataclasses import replace
from itertools import count
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import torch

from isoquality import Assessor, load_policy
from isoquality._util.progress import no_progress
from isoquality.errors import ModelError
from isoquality.imaging.image import Image, load_image
from isoquality.metrics import Estimates, Measurements, Metrics
from isoquality.models import OPEN_FOLDER, Models, model_files
from isoquality.packing import Packing, pack_to_file
from isoquality.recognition import Encoder
from isoquality.recognition.manifest import read_manifest
from isoquality.score import Curve, Scorer, save_score
from isoquality.segmentation.neural.inputs import CROP, FRAME
from isoquality.training import descent
from isoquality.training.adapt import captures, recipe, tuning
from isoquality.training.adapt.captures import Capture, gather
from isoquality.training.adapt.proposal import propose, try_policies
from isoquality.training.adapt.scoring import refit
from isoquality.training.adapt.splitting import split
from isoquality.training.adapt.trial import Pairs, Trial, objection
from isoquality.training.adapt.weights import load_weights
from isoquality.training.score import examples
from isoquality.training.score.evaluation import discard_area, scores_of
from isoquality.training.segmenter.batches import ExamplePool
from isoquality.training.segmenter.networks import Refiner
from tests.eyes import NARROW, encoded, eye_of, rendered, save, write_people

OPEN = {name: path.read_bytes() for name, path in model_files(OPEN_FOLDER).items()}
NETWORKS = {"iris-locator.onnx", "iris-refiner.onnx"}


@pytest.fixture(scope="module")
def people(tmp_path_factory):
    return write_people(tmp_path_factory.mktemp("camera"), people=12, captures=4)


def changed(folder):
    written = {name: path.read_bytes() for name, path in model_files(folder).items()}
    assert written.keys() == OPEN.keys()
    return {name for name in OPEN if written[name] != OPEN[name]}


def read(folder, entries=()):
    return gather(folder, entries, Assessor(), np.random.default_rng(0), no_progress)


def test_a_loaded_network_computes_what_its_file_does():
    rng = np.random.default_rng(0)
    names = (("iris-locator", FRAME), ("iris-refiner", CROP))
    for network, (name, view) in zip(tuning.load_networks(OPEN_FOLDER), names, strict=True):
        image = rng.standard_normal((1, 1, *view.shape), np.float32)
        ours = network.eval()(torch.from_numpy(image))
        ours = ours if isinstance(ours, tuple) else [ours]
        for one, other in zip(ours, Models("open").network(name)(image), strict=True):
            assert one.detach().numpy() == pytest.approx(other, abs=2e-3)


def test_another_network_s_file_is_refused():
    with pytest.raises(ModelError, match=r"iris-locator\.onnx: not a network that"):
        load_weights(Refiner(), OPEN_FOLDER / "iris-locator.onnx", (1, 1, *CROP.shape))


def test_labels_are_right_and_a_picture_of_no_eye_gets_none():
    drawn = rendered(NARROW), rendered(eye_of(1, "left"))
    images = [Image(np.full((240, 320), 90, np.uint8)), *(Image(one.pixels) for one in drawn)]
    for example, truth in zip(tuning.labelled(images, OPEN_FOLDER), drawn, strict=True):
        zoom = len(example.layers) / len(truth.pixels)
        assert example.iris.circle.radius / zoom == pytest.approx(105, abs=3)
        assert example.pupil.circle.radius / zoom == pytest.approx(0.38 * 105, abs=1.5)


def test_records_are_read_and_what_is_damaged_masked_or_repeated_is_counted(tmp_path):
    save(tmp_path / "a.png")
    save(tmp_path / "deeper/again.png")
    (tmp_path / "cut.png").write_bytes(encoded()[:999])
    (tmp_path / "notes.txt").write_text("no capture")
    both = {side: encoded(eye_of(1, side)) for side in ("left", "right")}
    pack_to_file(tmp_path / "both.iir", both, Packing("iso19794-6-2011", "vga"))
    pack_to_file(tmp_path / "masked.iir", both, Packing("iso19794-6-2011", "masked"))
    found = read(tmp_path)
    assert (found.files, len(found.captures), found.repeated, found.masked) == (5, 3, 1, 2)
    assert len(found.unreadable) == 1 and "cut.png" in found.unreadable[0]


def test_a_large_folder_is_sampled_and_the_manifest_comes_first(people, monkeypatch):
    monkeypatch.setattr(captures, "MAX_CAPTURES", 11)
    found = read(people[0], read_manifest(people[1])[:8])
    assert found.files == 48
    assert sorted(one.subject for one in found.captures) == [""] * 3 + ["0"] * 4 + ["1"] * 4
    monkeypatch.setattr(captures, "_MAX_BYTES", 220 * 170 * 4.5)
    assert len(read(people[0]).captures) == 5


@pytest.mark.parametrize("listed", [0, 3, 4])
def test_no_person_is_on_both_sides_whether_listed_or_not(people, listed):
    """Of each person's four captures, the first `listed` are in the manifest."""
    paths, encoder = sorted(people[0].iterdir()), Encoder()
    who = np.arange(len(paths)) // 4
    taken = [
        Capture(load_image(path), *([str(k // 4), "left"] if k % 4 < listed else []))
        for k, path in enumerate(paths)
    ]
    parts = split(taken, [encoder.encode(path) for path in paths], np.random.default_rng(0))
    assert ((parts.person[:, None] == parts.person) == (who[:, None] == who)).all()
    assert parts.held.sum() == 12 and not set(who[parts.held]) & set(who[~parts.held])
    assert (parts.eye >= 0).sum() == 12 * (listed or 4)


def test_a_person_s_two_eyes_are_neither_mates_nor_strangers():
    mated, others = Pairs.of(np.array([0, 0, 1, 2]), np.array([0, 0, 0, 1]))
    assert np.transpose(mated).tolist() == [[0, 1]]
    assert np.transpose(others).tolist() == [[0, 3], [1, 3], [2, 3]]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({}, None),
        ({"found": 0.98}, "fewer irises"),
        ({"separation": 4.5}, "apart less well"),
        ({"rendered_iou": 0.9}, "rendered eyes"),
        ({"false_irises": 0.2}, "where there are none"),
        ({"specks": 0.03}, "more specks"),
        ({"steadiness": 0.88, "found": 1}, "less steadily"),
        ({"steadiness": 0.901, "rendered_iou": 0.99}, "no better"),
    ],
)
def test_a_gain_does_not_excuse_a_loss(change, reason):
    before = Trial(0.99, 0.9, 0.02, 5.0, 0.01, 0.95, 0.0)
    found = objection(before, replace(before, **{"steadiness": 0.95} | change))
    assert found is None if reason is None else reason in found


def camera(seed, errors_below=50):
    """Only the contrast matters: a pair fails if either sample's is below `errors_below`."""
    rng = np.random.default_rng(seed)
    usable, contrast = rng.uniform(50, 100, 600), rng.uniform(47, 100, 600)
    metrics = (
        Metrics(iris_radius=100.0, usable_iris_area=float(a), iris_pupil_contrast=float(b))
        for a, b in zip(usable, contrast, strict=True)
    )
    pairs = rng.integers(0, 600, (3000, 2))
    distances = 0.375 + 0.004 * (errors_below - contrast[pairs].min(axis=1))
    nobody = examples.Pairs(np.zeros((0, 2), int), np.zeros(0))
    samples = [Measurements(one, None, Estimates()) for one in metrics]
    return examples.Examples(samples, np.zeros(600, bool), examples.Pairs(pairs, distances), nobody)


def score_by(name, folder):
    """A score that equals one measure."""
    save_score(folder, [Curve(name, [0, 100], [2, 0])], [], Curve("score", [0, 2], [100, 0]))
    return Scorer(Models(folder))


def test_a_refitted_score_learns_the_camera_and_keeps_its_spread(tmp_path):
    start, fitted, unseen = score_by("usable_iris_area", tmp_path), camera(0), camera(1)
    refit(start, fitted, tmp_path)
    scorers = start, Scorer(Models(tmp_path))
    before, after = (scores_of(one, unseen) for one in scorers)
    assert discard_area(before, unseen) > 0.8 and discard_area(after, unseen) < 0.4
    before, after = (np.quantile(scores_of(one, fitted), [0.1, 0.5, 0.9]) for one in scorers)
    assert after == pytest.approx(before, abs=1)


@pytest.mark.parametrize(
    ("errors_below", "limit", "reached"), [(0, 15, True), (60.5, 61, True), (200, 15, False)]
)
def test_the_proposed_limit_is_the_lowest_that_meets_the_target(
    tmp_path, errors_below, limit, reached
):
    scorer = score_by("iris_pupil_contrast", tmp_path)
    proposal = propose(camera(0, errors_below), scorer, 0.001)
    assert (proposal.min_score, proposal.reached) == (limit, reached)


def test_a_policy_s_errors_are_counted_among_what_it_accepts(tmp_path):
    """Captures 0 to 2 are labelled as one eye, but 2 is a stranger's, and so is 3."""
    eyes = [
        eye_of(0, "left"),
        eye_of(0, "left", 1),
        eye_of(1, "left"),
        eye_of(1, "left", 1),
        NARROW,
    ]
    images, label = [Image(rendered(eye).pixels) for eye in eyes], np.array([0, 0, 0, 1, 0])
    (policy := tmp_path / "open.toml").write_text("limits.usable_iris_area.min = 70")
    (found,) = try_policies({"open": policy}, OPEN_FOLDER, images, Pairs.of(label, label), label)
    assert (found.accepted.errors, found.accepted.trials) == (4, 5)
    assert (found.fnmr.errors, found.fnmr.trials) == (2, 3)
    assert (found.false_matches, found.non_mated) == (1, 3)
    assert found.commonest_reason == "usable_iris_area"


def test_a_better_segmenter_is_written_with_the_rest_of_the_open_set(
    cli, people, tmp_path, monkeypatch
):
    monkeypatch.setattr(recipe, "objection", lambda before, after: None)
    done = cli("train", "adapt", people[0], "-o", tmp_path, "--steps", 2)
    assert done.status == 0, done.err
    assert "Held out: 12 captures of 3 eyes" in done.out and "With no manifest" in done.out
    assert changed(tmp_path) == NETWORKS
    assert cli("assess", save(tmp_path / "eye.png"), "--models", tmp_path).status == 0


def test_ruined_networks_are_never_written(cli, people, tmp_path, monkeypatch):
    def ruin(networks, *_):
        networks[1].shapes.bias.data += 1

    monkeypatch.setattr(tuning, "tune", ruin)
    arguments = ("train", "adapt", people[0], "-o", (out := tmp_path / "models"), "--steps", 20)
    refused = cli(*arguments)
    assert (refused.status, out.exists()) == (1, False)
    assert "segmenter is refused" in refused.out and "Nothing was written" in refused.out

    with_policy = cli(*arguments, "--manifest", people[1])
    assert with_policy.status == 1 and not changed(out)
    assert "of 3 people, with 18 mated pairs" in with_policy.out
    assert load_policy(out / "policy.toml").limits["score"].min >= 15


def test_unusable_folders_get_a_clear_error(cli, people, tmp_path):
    folder = tmp_path / "captures"

    def error(*more):
        done = cli("train", "adapt", folder, "-o", tmp_path / "models", *more)
        assert (done.status, (tmp_path / "models").exists()) == (2, False)
        return done.err

    assert "captures: cannot read" in error()
    folder.mkdir()
    assert "holds no image or record" in error()
    assert "between 0 and 1" in error("--target-fnmr", 5)
    for level in range(45):
        cv2.imwrite(folder / f"{level}.png", np.full((60, 80), level, np.uint8))
    (folder / "cut.png").write_bytes(encoded()[:999])
    assert "an iris was found in 0 of 45" in (text := error()) and "cut.png" in text

    shutil.rmtree(folder)
    write_people(tmp_path, people=1, captures=44)[0].rename(folder)
    assert "too few different people" in error()


def test_a_slow_machine_trains_for_fewer_steps(monkeypatch, caplog):
    """Each reading of the clock is a second later, so a step takes one."""
    monkeypatch.setattr(descent, "time", SimpleNamespace(monotonic=count().__next__))
    own = list(tuning.labelled([Image(rendered(NARROW).pixels)], OPEN_FOLDER))
    networks, rng = tuning.load_networks(OPEN_FOLDER), np.random.default_rng(0)
    with caplog.at_level("INFO", "isoquality"):
        tuning.tune(networks, own, [ExamplePool(own, 1)], 1000, rng, no_progress, seconds=2.5)
    assert "refiner: stopped at its time limit, after 2 steps" in caplog.text
