import numpy as np
import pytest
import torch

from isoquality.glasses.bsif import BANKS
from isoquality.imaging.geometry import Box, Circle
from isoquality.imaging.view import View
from isoquality.synthetic import Eye
from isoquality.training.export import export_network
from isoquality.training.glasses.augment import reframed
from isoquality.training.glasses.examples import Example, sampling_weights, variation
from isoquality.training.glasses.makeup import lids_of, with_makeup
from isoquality.training.glasses.network import Layer, load_network, new_network
from isoquality.training.glasses.rendered import rendered_examples
from isoquality.training.glasses.replay import Replay
from isoquality.training.glasses.svms import learn_filters
from isoquality.training.glasses.wearing import Worn, shows
from tests.eyes import rendered


def test_a_rare_class_and_a_rare_sensor_are_drawn_more_often():
    kinds = [(False, "a")] * 160 + [(False, "b")] * 10 + [(True, "c")]
    drawn = sampling_weights([Example(None, *kind) for kind in kinds])
    assert drawn.sum() == pytest.approx(1)
    assert drawn[-1] == pytest.approx(0.29 / (0.6 + 0.29))  # the shares of the two classes
    assert drawn[160] / drawn[0] == pytest.approx(16**0.3)


@pytest.mark.parametrize("shape", [(240, 320), (320, 240), (160, 480)])
def test_variations_have_one_size_and_never_take_glasses_off(shape):
    rng = np.random.default_rng(0)
    pixels = rng.integers(80, 120, shape, np.uint8)
    pixels.flags.writeable = False
    for glasses in (True, False):
        views = [variation(Example(pixels, glasses, ""), rng) for _ in range(40)]
        assert {(one.pixels.shape, one.pixels.dtype.name) for one in views} == {
            ((240, 320), "uint8")
        }
        assert {one.glasses for one in views} == {True, glasses}


def test_reframing_carries_the_iris_along():
    rng, iris = np.random.default_rng(0), Circle(150, 110, 20)
    pixels = iris.disc(Box(0, 0, 320, 240)) * np.uint8(255)
    for close_up in [False, True] * 5:
        view, moved = reframed(pixels, iris, rng, close_up=close_up)
        rows, columns = np.nonzero(view > 140)
        drawn = columns.mean(), rows.mean(), np.sqrt(len(rows) / np.pi)
        assert (moved.x, moved.y, moved.radius) == pytest.approx(drawn, abs=0.5)


def test_make_up_follows_the_lids_and_only_darkens():
    eye = rendered(Eye(width=320, height=240, iris=Circle(160, 120, 45), upper_lid=0.7))
    lids = lids_of(eye.segmentation, View.of_box(Box.of(eye.pixels), 320, 240))
    assert (lids[0].imag.min(), lids[1].imag.max()) == pytest.approx((120 - 0.7 * 45, 165), abs=6)
    rng = np.random.default_rng(0)
    made_up = np.array([with_makeup(eye.pixels, eye.limbus.circle, lids, rng) for _ in range(20)])
    darkening = eye.pixels.astype(int) - made_up
    assert darkening.min() == 0
    assert darkening[:, 80:88, 160].mean() > 20
    assert not darkening[:, 110:130, 150:170].any()


@pytest.mark.parametrize("layers", [[], [[Layer(16, 4, 8), Layer(32, 2), Layer(32, 1)]]])
def test_training_continues_from_the_function_of_the_exported_network(tmp_path, layers):
    torch.manual_seed(0)
    first, sample = new_network(*layers), torch.randn(4, 1, 240, 320)
    for _ in range(20):
        first(sample)  # moves the normalisations' statistics from their defaults
    export_network(first, (1, 1, 240, 320), tmp_path / "first.onnx")
    second = load_network(tmp_path / "first.onnx", sample)
    expected = first.eval()(sample).detach().numpy()
    for mode in (second.eval, second.train):
        assert mode()(sample).detach().numpy() == pytest.approx(expected, abs=0.02)


def test_learnt_filters_ignore_brightness_and_respond_independently():
    rng, bank = np.random.default_rng(0), BANKS[0]
    views = [example.pixels for example in rendered_examples(30, rng)]
    filters = learn_filters(views, bank, rng)
    assert np.abs(filters.sum(axis=(1, 2))).max() < 1e-4
    windows = [
        np.lib.stride_tricks.sliding_window_view(bank.cells(v), bank.shape[1:]) for v in views
    ]
    responses = np.tensordot(filters, np.array(windows)[:, ::3, ::3], ([1, 2], [3, 4]))
    correlations = np.corrcoef(responses.reshape(len(filters), -1)) - np.eye(len(filters))
    assert np.abs(correlations).mean() < 0.15


@pytest.mark.parametrize(
    ("where", "level", "kind", "expected"),
    [
        (np.s_[200:206], 20, "frame", True),
        (np.s_[200:206], 98, "frame", False),  # too faint
        (np.s_[200:206, :20], 20, "frame", False),  # too short
        (np.s_[:6], 20, "frame", False),  # could be a brow
        (np.s_[190:210, 40:60], 255, "glare", True),
        (np.s_[110:130, 170:190], 255, "glare", False),  # could be in the cornea
    ],
)
def test_only_glasses_that_show_make_a_wearer(where, level, kind, expected):
    bare = np.full((240, 320), 100, np.uint8)
    worn = Worn(bare.copy(), *np.zeros((2, 240, 320), np.float32))
    worn.pixels[where], getattr(worn, kind)[where] = level, 1
    assert shows(worn, bare, Circle(160, 120, 45)) is expected


def test_examples_with_a_high_loss_are_drawn_more_often():
    pixels = np.full((240, 320), 100, np.uint8)
    examples = [Example(pixels, True, sensor) for sensor in ("easy", "hard")]
    views = Replay(examples, np.random.default_rng(0))
    for _ in range(6):
        hard = np.array([view.sensor == "hard" for view in views.draw(32)], np.float32)
        views.report(hard)
    assert hard.mean() > 0.75  # half, if the loss were ignored
