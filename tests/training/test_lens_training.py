import csv
import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import isoquality as iq
from isoquality.detectors.lenses import MODEL
from isoquality.synthetic import Eye
from isoquality.synthetic.lenses import PRINTED_STYLES, Lens
from isoquality.training.export import export_network
from isoquality.training.lenses import TRAINING_STYLES, UNSEEN_STYLES
from isoquality.training.lenses.own import split
from tests.eyes import GOOD, rendered, save

ROWS = {
    "a.png,0,ann,": GOOD,
    "b.png,no,bob,": Eye(identity=1),
    "c.png,0,cy,": Eye(defocus=6),
    "d.png,0,di,soft": Eye(identity=2, lens=Lens("soft")),
    "e.png,0,ed,": Eye(identity=3),
    "f.png,1,ann,dots": Eye(lens=Lens("grid", 1)),
    "g.png,yes,bob,": Eye(lens=Lens("spokes", 1)),
}


def write_labels(folder, rows=ROWS):
    for row, eye in rows.items():
        save(folder / row.split(",")[0], eye)
    (folder / "labels.csv").write_text(
        "\n".join(["file,patterned_lens,subject,species", *rows, ""])
    )
    return folder / "labels.csv"


def test_evaluation_counts_and_feeds_report_attacks(cli, tmp_path):
    labels, scores = write_labels(tmp_path), tmp_path / "scores.csv"
    outcome = cli("evaluate", "lenses", labels, "--scores", scores, "--json")
    counts = json.loads(outcome.out)["counts"]
    assert [(c["species"], c["flagged"], c["passed"], c["abstained"]) for c in counts] == [
        ("bona fide", 0, 4, {"focus": 1}),
        ("dots", 1, 0, {}),
        ("patterned_lens", 1, 0, {}),
    ]
    rows = list(csv.DictReader(scores.read_text().splitlines()))
    assert [row["file"] for row in rows if not row["score"]] == ["c.png"]
    assert "1 focus" in cli("evaluate", "lenses", labels).out

    options = "--attack-is", "high", "--threshold", 0, "--format", "json"
    cli("report-attacks", scores, *options, "-o", tmp_path / "audit")
    report = json.loads((tmp_path / "audit/report.json").read_text())
    assert (report["apcer"], report["bpcer"], len(report["species"])) == (0, 0, 2)


def test_training_without_data_decodes_no_image(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("isoquality.imaging.image.decode", None)
    outcome = cli("train", "lenses", "--steps", 2, "-o", tmp_path)
    assert (outcome.status, "rendered eyes alone" in outcome.err) == (0, True)
    own, shipped = (iq.assess(rendered(GOOD).pixels, models=m).detections for m in (tmp_path, None))
    assert own["patterned_lens"].score not in (None, shipped["patterned_lens"].score)


def test_training_uses_the_users_images(cli, tmp_path):
    outcome = cli("train", "lenses", write_labels(tmp_path), "--steps", 2, "-o", tmp_path / "m")
    assert "4 live, 2 with lenses, 1 left out" in outcome.err
    assert (tmp_path / "m" / f"{MODEL}.onnx").exists()


def test_the_threshold_is_checked_on_live_eyes_of_people_left_out():
    labels = [
        SimpleNamespace(subject=f"p{n % 8}", printed=n >= 24, path=Path(str(n))) for n in range(32)
    ]
    trained, held = split([SimpleNamespace(label=one) for one in labels], np.random.default_rng(0))
    people = {eye.label.subject for eye in held}
    assert (len(people), len(held), len(trained)) == (2, 6, 26)
    assert all(eye.label.printed for eye in trained if eye.label.subject in people)


def test_the_unseen_styles_are_all_that_training_leaves_out():
    assert set(PRINTED_STYLES) - set(TRAINING_STYLES) == set(UNSEEN_STYLES)


@pytest.mark.parametrize(
    ("command", "row", "message"),
    [
        ("train", "a.png,1,ann,", "needs live eyes"),
        ("evaluate", "a.png,maybe,ann,", "row 2: unknown label"),
        ("evaluate", "a.png,1,ann,Bona Fide", "species is bona fide"),
        ("evaluate", "a.png,1,,", "'subject' is empty"),
    ],
)
def test_bad_labels_are_named(cli, tmp_path, command, row, message):
    labels = write_labels(tmp_path, {row: GOOD})
    outcome = cli(command, "lenses", labels, "-o", tmp_path / "out")
    assert (outcome.status, message in outcome.err, "labels.csv" in outcome.err) == (2, True, True)


def test_evaluation_refuses_to_overwrite_its_labels_or_to_run_without_models(cli, tmp_path):
    labels = write_labels(tmp_path, {"a.png,0,ann,": GOOD})
    assert cli("evaluate", "lenses", labels, "--scores", labels).status == 2
    assert labels.read_text().startswith("file,")
    assert "no lens detector" in cli("evaluate", "lenses", labels, "--models", "none").err


def test_another_network_under_the_name_is_refused(tmp_path):
    export_network(torch.nn.Conv2d(1, 2, 3), (1, 1, 8, 8), tmp_path / f"{MODEL}.onnx")
    with pytest.raises(iq.ModelError, match="not a lens network"):
        iq.Assessor(models=tmp_path)
