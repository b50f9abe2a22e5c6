import cv2
import numpy as np

from isoquality.glasses import DETECTORS, GlassesDetectors
from isoquality.imaging import image
from isoquality.models import Models
from isoquality.training.glasses.fitting import Training, train_open


def test_the_open_recipe_needs_no_image_and_no_model(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        for owner, name in ((Models, "__init__"), (image.Image, "__init__"), (cv2, "imread")):
            patch.setattr(owner, name, None)
        train_open(tmp_path, Training(steps=2))
    assert {path.stem for path in tmp_path.iterdir()} == {f"glasses-{one}" for one in DETECTORS}
    found = GlassesDetectors(Models(tmp_path)).detect(np.zeros((480, 640), np.uint8), None)
    assert found.keys() == set(DETECTORS)
