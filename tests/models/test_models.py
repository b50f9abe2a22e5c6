import shutil

import numpy as np
import pytest

import isoquality as iq
from isoquality.errors import ModelError
from isoquality.models import OPEN_FOLDER, Models, model_files, save_arrays
from isoquality.synthetic import Eye, render


def test_a_folder_overrides_only_what_it_holds(tmp_path):
    save_arrays(tmp_path / "glasses-bsif.npz", {"weights": [1, 2]})
    models = Models(tmp_path)
    assert models.arrays("glasses-bsif")["weights"].tolist() == [1, 2]
    assert models.network("iris-locator")(np.zeros((1, 1, 32, 48), np.float32))[0].shape == (
        1,
        4,
        4,
        6,
    )
    assert models.version != Models().version


def test_the_open_set_takes_nothing_from_the_default_set():
    assert model_files(OPEN_FOLDER.parent).keys() <= model_files(OPEN_FOLDER).keys()
    assert Models("open").version != Models().version


def test_open_names_the_shipped_set_even_beside_a_folder_of_that_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "open").mkdir()
    shutil.copy(OPEN_FOLDER / "eye-roll.onnx", "open")
    shipped, own = (iq.assess(render(Eye()).pixels, models=name) for name in ("open", "./open"))
    assert shipped.versions.models == Models(OPEN_FOLDER).version
    assert own.versions.models == Models(tmp_path / "open").version != shipped.versions.models


@pytest.mark.parametrize(
    ("change", "code"),
    [({}, None), ({"upper_lid": 0.1}, "usable_iris_area"), ({"roll": 180}, "roll")],
)
def test_the_open_set_accepts_a_good_eye_and_names_a_defect(change, code):
    result = iq.Assessor(models="open").assess(render(Eye(**change)).pixels)
    assert next((reason.code for reason in result.reasons), None) == code


@pytest.mark.parametrize(
    ("name", "cause"), [("notes.txt", "holds no"), ("mine.onnx", "not the name")]
)
def test_a_folder_without_known_models_is_refused(tmp_path, name, cause):
    (tmp_path / name).touch()
    with pytest.raises(ModelError, match=cause):
        Models(tmp_path)


def test_a_damaged_network_is_named(tmp_path):
    (tmp_path / "iris-refiner.onnx").write_bytes(b"damaged")
    with pytest.raises(ModelError, match=r"iris-refiner\.onnx: not a usable"):
        Models(tmp_path).network("iris-refiner")


def test_a_later_format_is_refused(tmp_path):
    np.savez(tmp_path / "glasses-bsif.npz", isoquality_format=2)
    with pytest.raises(ModelError, match="model format 2"):
        Models(tmp_path).arrays("glasses-bsif")


def test_pickles_are_refused(tmp_path):
    np.savez(tmp_path / "glasses-bsif.npz", isoquality_format=1, weights=np.array([{}]))
    with pytest.raises(ModelError, match="not a usable"):
        Models(tmp_path).arrays("glasses-bsif")
