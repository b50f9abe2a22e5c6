import numpy as np
import pytest

from isoquality.errors import ModelError
from isoquality.models import Models, save_arrays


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
