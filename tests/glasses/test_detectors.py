import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from isoquality import assess
from isoquality.errors import ModelError
from isoquality.glasses import DETECTORS, Detection, GlassesDetectors, find_evidence, fuse
from isoquality.glasses.bsif import BsifDetector
from isoquality.glasses.cnn import CnnDetector, LogOdds
from isoquality.glasses.explicit import ExplicitDetector
from isoquality.imaging.geometry import Box, Circle
from isoquality.models import Models, save_arrays
from isoquality.segmentation import Segmentation
from isoquality.synthetic import Eye
from tests.eyes import rendered

WIDE = Eye(iris=Circle(320, 210, 85), skin_level=110, sclera_level=120, iris_level=75)


@pytest.fixture(scope="module", params=[None, "open"])
def detectors(request):
    return GlassesDetectors(Models(request.param))


def with_frame_and_glare(grey):
    """Drawn here, so that it shares nothing with the glasses of training."""
    grey = grey.copy()
    cv2.ellipse(grey, (320, 250), (520, 180), 0, 0, 180, 25, 12, cv2.LINE_AA)
    cv2.ellipse(grey, (320, 240), (520, 180), 0, 0, 180, 190, 3, cv2.LINE_AA)
    grey[345:385, 480:520] = 255
    return cv2.GaussianBlur(grey, (0, 0), 1)


def decisions(detections):
    return [detections[name].present for name in DETECTORS]


@pytest.mark.parametrize("segmented", [True, False])
def test_each_default_detector_tells_glasses_from_a_bare_eye(segmented):
    eye, detectors = rendered(WIDE), GlassesDetectors(Models())
    found = eye.segmentation if segmented else None
    assert decisions(detectors.detect(eye.pixels, found)) == [False] * 3
    assert decisions(detectors.detect(with_frame_and_glare(eye.pixels), found)) == [True] * 3


@pytest.mark.parametrize(
    "change",
    [
        {"lashes": 2, "eyeliner": 1},
        {"skin_level": 260, "sclera_level": 245, "iris_level": 150},
        {"iris": Circle(320, 240, 122), "lashes": 2, "eyeliner": 1},
        {"upper_lid": -1.0},
        {"hairs": 6},
    ],
)
def test_hard_bare_eyes_are_not_glasses(detectors, change):
    eye = rendered(replace(WIDE, **change))
    assert fuse(detectors.detect(eye.pixels, eye.segmentation)).present is False


def test_glasses_are_found_when_glare_hides_the_iris(detectors):
    grey = with_frame_and_glare(rendered(WIDE).pixels)
    cv2.circle(grey, (320, 210), 95, 255, -1)
    assert fuse(detectors.detect(grey, None)).present is True


@pytest.mark.parametrize(
    "change", [{"height": 640, "iris": Circle(320, 320, 130)}, {"skin_level": 250}]
)
def test_explicit_abstains_where_a_frame_could_not_be_seen(detectors, change):
    eye = rendered(replace(WIDE, **change))
    assert decisions(detectors.detect(eye.pixels, eye.segmentation)) == [None, False, False]


def cropped(grey, across, down, padding=0):
    """`WIDE` cut to that many iris radii, and its iris."""
    x, y, radius = WIDE.iris.x, WIDE.iris.y, WIDE.iris.radius
    left, top = round(x - across * radius / 2), round(y - down * radius / 2)
    part = np.pad(grey[top : 2 * y - top, left : 2 * x - left], padding, constant_values=128)
    iris = Circle(x - left + padding, y - top + padding, radius)
    return part, Segmentation(iris, replace(iris, radius=30), np.zeros((1, 1), np.uint8))


@pytest.mark.parametrize("crop", [(3.2, 2.4), (3.2, 2.4, 150), (7, 2.4), (4.2, 3.1)])
def test_where_a_frame_is_cut_away_the_answer_is_null(detectors, crop):
    bare = rendered(WIDE).pixels
    for grey in (bare, with_frame_and_glare(bare)):
        assert decisions(detectors.detect(*cropped(grey, *crop))) == [None] * 3


@pytest.mark.parametrize(("log_odds", "present"), [(-9, None), (2, None), (6, True)])
def test_only_a_sure_cnn_answers_in_a_tight_crop(detectors, monkeypatch, log_odds, present):
    monkeypatch.setattr(CnnDetector, "__call__", lambda *_: LogOdds(log_odds))
    found = detectors.detect(*cropped(rendered(WIDE).pixels, 3.2, 2.4))
    assert decisions(found) == [None, None, present]


def with_frame_near_the_iris(grey):
    shift = np.array([110, 120])
    return np.roll(with_frame_and_glare(np.roll(grey, shift, (0, 1))), -shift, (0, 1))


def test_a_frame_inside_a_tight_crop_is_found(detectors):
    worn = with_frame_near_the_iris(rendered(WIDE).pixels)
    assert decisions(detectors.detect(*cropped(worn, 7, 2.9))) == [None, None, True]


def test_a_close_up_can_show_glasses_but_not_rule_them_out(detectors):
    bare = rendered(WIDE).pixels
    worn = with_frame_near_the_iris(bare)
    assert fuse(detectors.detect(*cropped(worn, 5, 3.75))).present is True
    assert fuse(detectors.detect(*cropped(bare, 5, 3.75))).present is None
    assert fuse(detectors.detect(*cropped(bare, 5, 4.5))).present is False


def test_a_coarse_picture_can_show_glasses_but_not_rule_them_out(detectors):
    def answer(grey, size):
        small = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
        return fuse(detectors.detect(small, None)).present

    bare = rendered(WIDE).pixels
    assert answer(with_frame_and_glare(bare), (120, 90)) is True
    assert answer(bare, (120, 90)) is None
    assert answer(bare, (160, 120)) is False


@pytest.mark.parametrize("centre", [(320, 210), (365, 250), (265, 200)])
def test_glare_in_the_cornea_is_not_glasses(detectors, centre):
    eye = rendered(WIDE)
    spot = cv2.circle(np.zeros_like(eye.pixels), centre, 28, 255, -1)
    grey = cv2.add(eye.pixels, cv2.GaussianBlur(spot, (0, 0), 4))
    assert not fuse(detectors.detect(grey, eye.segmentation)).present


def test_enrolment_accepts_a_bare_eye_in_a_tight_crop():
    eye = rendered(Eye(width=360, height=280, iris=Circle(179.5, 139.5, 105)))
    result = assess(eye.pixels, policy="enrolment")
    assert (result.accepted, result.glasses.present) == (True, None)
    assert ("glasses", "not_applicable") in [(one.code, one.cause) for one in result.warnings]


def shelf():
    grey = np.random.default_rng(0).normal(110, 3, (480, 640)).astype(np.uint8)
    for x in (90, 300, 520):
        cv2.ellipse(grey, (x, 300), (70, 190), 0, 0, 360, 40, -1, cv2.LINE_AA)
        cv2.ellipse(grey, (x - 25, 250), (12, 40), 0, 0, 360, 255, -1, cv2.LINE_AA)
    return grey


@pytest.mark.parametrize("behind", ["skin", "shelf"])
def test_a_frame_and_glare_with_no_eye_behind_them_are_not_glasses(detectors, behind):
    grey = shelf() if behind == "shelf" else np.full((480, 640), 110, np.uint8)
    assert not any(decisions(detectors.detect(with_frame_and_glare(grey), None)))


@pytest.mark.parametrize("rows", [slice(0, 70), slice(90, 110), slice(380, 420)])
@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_closed_eye_with_a_bar_is_not_glasses(detectors, rows, level):
    grey = rendered(replace(WIDE, upper_lid=-1.0)).pixels.copy()
    grey[rows] = level
    assert not fuse(detectors.detect(grey, None)).present


@pytest.mark.parametrize("level", [0, 128, 255])
def test_no_detector_sees_glasses_in_a_blank_frame(detectors, level):
    assert not any(decisions(detectors.detect(np.full((480, 640), level, np.uint8), None)))


@pytest.mark.parametrize("bars", [(0, 2, 0, 0), (2, 2, 2, 2), (61, 61, 0, 0), (0, 90, 133, 0)])
def test_a_black_line_or_bar_along_a_side_is_no_frame(detectors, bars):
    grey = cv2.copyMakeBorder(rendered(WIDE).pixels, *bars, cv2.BORDER_CONSTANT, value=0)
    assert decisions(detectors.detect(grey, None)) == [False] * 3
    assert fuse(GlassesDetectors(None).detect(grey, None)).present is False


@pytest.mark.parametrize("padding", [(0, 0, 0, 200), (0, 0, 150, 0), (120, 90, 160, 160)])
def test_padding_that_repeats_the_edge_changes_nothing(detectors, padding):
    grey = rendered(WIDE).pixels
    padded = cv2.copyMakeBorder(grey, *padding, cv2.BORDER_REPLICATE)
    assert detectors.detect(padded, None) == detectors.detect(grey, None)


def test_size_does_not_change_the_scores(detectors):
    grey = with_frame_and_glare(rendered(WIDE).pixels)
    small, large = (
        detectors.detect(grey, None),
        detectors.detect(grey.repeat(5, 0).repeat(5, 1), None),
    )
    for name in DETECTORS:
        assert large[name].score == pytest.approx(small[name].score, abs=0.1)


@given(
    st.sampled_from([1, 2, 31, 480, 2001]),
    st.sampled_from([1, 3, 64, 640, 1999]),
    st.none() | st.tuples(st.floats(-900, 3000), st.floats(-900, 3000), st.floats(0.01, 9000)),
)
def test_any_shape_and_any_circle_give_finite_scores(detectors, height, width, iris):
    grey = np.random.default_rng(0).integers(256, size=(height, width), dtype=np.uint8)
    grey.flags.writeable = False
    mask = np.zeros((1, 1), np.uint8)
    found = iris and Segmentation(Circle(*iris), Circle(*iris[:2], iris[2] / 2), mask)
    scores = [one.score for one in detectors.detect(grey, found).values()]
    assert np.isfinite([score for score in scores if score is not None]).all()
    evidence = find_evidence(grey, found)
    assert all(box.within(Box.of(grey)) == box for box in evidence.reflections)
    assert all(((line >= 0) & (line < (width, height))).all() for line in evidence.edges)


def test_threads_get_the_same_answers(detectors):
    images = [rendered(WIDE).pixels, with_frame_and_glare(rendered(WIDE).pixels)] * 8
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda grey: detectors.detect(grey, None), images))
    assert together == [detectors.detect(grey, None) for grey in images]


def test_without_models_only_the_fixed_thresholds_decide():
    eye, detectors = rendered(WIDE), GlassesDetectors(None)
    assert decisions(detectors.detect(eye.pixels, eye.segmentation)) == [False, None, None]
    worn = detectors.detect(with_frame_and_glare(eye.pixels), eye.segmentation)
    assert (fuse(worn).present, worn["cnn"]) == (True, Detection(present=None, score=None))


@pytest.mark.parametrize(("glare", "present"), [(195, False), (220, None), (255, True)])
def test_the_fixed_thresholds_alone_need_clear_evidence_and_an_iris(glare, present):
    grey, detectors = np.full((480, 640), 100, np.uint8), GlassesDetectors(None)
    grey[380:420, 100:140] = glare
    assert fuse(detectors.detect(grey, rendered(WIDE).segmentation)).present is present
    assert not fuse(detectors.detect(grey, None)).present


@pytest.mark.parametrize(
    ("explicit", "cnn", "expected"),
    [(None, 0.3, None), (None, 2, True), (-1, 2, None), (-1, 4, True), (1.5, 0.3, True)],
)
def test_the_svms_can_doubt_the_cnn_but_not_outvote_it(monkeypatch, explicit, cnn, expected):
    monkeypatch.setattr(BsifDetector, "__call__", lambda *_: -1)
    monkeypatch.setattr(ExplicitDetector, "__call__", lambda *_: explicit)
    monkeypatch.setattr(CnnDetector, "__call__", lambda *_: LogOdds(cnn))
    eye = rendered(WIDE)
    found = GlassesDetectors(Models()).detect(eye.pixels, eye.segmentation)
    assert (found["cnn"].present, fuse(found).present) == (expected, expected)


@pytest.mark.parametrize("segmented", [True, False])
@pytest.mark.parametrize(("zoom", "left", "top"), [(1, 0, 0), (3, 0, 0), (1, 130, 70)])
def test_evidence_lies_on_the_frame_and_the_glare(segmented, zoom, left, top):
    def evidence_in(grey):
        grey = np.pad(grey.repeat(zoom, 0).repeat(zoom, 1), ((top, 0), (left, 0)))
        iris = Circle(left + zoom * WIDE.iris.x, top + zoom * WIDE.iris.y, zoom * WIDE.iris.radius)
        found = Segmentation(iris, replace(iris, radius=30), np.zeros((1, 1), np.uint8))
        return find_evidence(grey, found if segmented else None)

    bare = evidence_in(rendered(WIDE).pixels)
    assert (bare.reflections, bare.edges) == ([], [])
    evidence = evidence_in(with_frame_and_glare(rendered(WIDE).pixels))
    (box,) = evidence.reflections
    assert np.subtract(box, (left, top) * 2) / zoom == pytest.approx((480, 345, 520, 385), abs=15)
    x, y = (np.concatenate(evidence.edges) - (left, top)).T / zoom
    assert np.ptp(x) > 500
    assert np.abs(y - 245 - 180 * np.sqrt(1 - ((x - 320) / 520) ** 2)).max() < 30


@pytest.mark.parametrize("name", ["glasses-explicit", "glasses-bsif"])
@pytest.mark.parametrize("spoil", [lambda a: a[:-1], lambda a: a * np.nan, lambda a: a[:, None]])
def test_a_wrong_model_file_is_named(tmp_path, name, spoil):
    arrays = Models().arrays(name)
    save_arrays(tmp_path / f"{name}.npz", arrays | {"weights": spoil(arrays["weights"])})
    with pytest.raises(ModelError, match=f"{name}.npz: 'weights'"):
        GlassesDetectors(Models(tmp_path))


def test_another_network_under_the_cnns_name_is_refused(tmp_path):
    from torch import nn

    from isoquality.training.export import export_network

    export_network(nn.Conv2d(1, 2, 3), (1, 1, 8, 8), tmp_path / "glasses-cnn.onnx")
    with pytest.raises(ModelError, match=r"glasses-cnn\.onnx"):
        GlassesDetectors(Models(tmp_path))


def test_detecting_imports_no_training_library():
    script = """
import sys, numpy
from isoquality.glasses import GlassesDetectors
from isoquality.models import Models
GlassesDetectors(Models()).detect(numpy.zeros((48, 64), "uint8"), None)
print({"numba", "scipy", "sklearn", "torch"} & sys.modules.keys())
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


# The third pair's only trace of a frame is a hairline among the wrinkles.
@pytest.mark.parametrize(("identity", "frame_shows"), [(3, True), (5, True), (8, False)])
def test_deep_wrinkles_are_not_glasses_but_a_frame_over_them_is(identity, frame_shows):
    wrinkled = Eye(identity=identity, lifelike=True, iris_level=110, skin_level=190, seed=4)
    bare, worn = (assess(rendered(replace(wrinkled, glasses=on)).pixels) for on in (False, True))
    assert not bare.glasses.present
    assert worn.glasses.present if frame_shows else worn.glasses.present is not False
