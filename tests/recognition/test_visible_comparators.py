from functools import cache
from itertools import product

import cv2
import numpy as np
import pytest
from scipy.optimize import minimize
from skimage.feature import local_binary_pattern

from isoquality import ImageError
from isoquality.imaging.geometry import Box, Circle
from isoquality.recognition import Encoder, Gallery, Template
from isoquality.recognition.comparators import sparse
from isoquality.recognition.comparators.lbp import pattern_bits
from isoquality.recognition.comparators.prefilters import colour_histogram, eye_side
from isoquality.segmentation import Segmentation
from isoquality.synthetic import Eye, render

COMPARATORS = ["regional", "lbp-src", "periocular", "fused"]


@cache
def capture(person, take):
    """In colour. The skin and lashes are the person's; the pose and the pupil change."""
    iris = Circle(200 + 7 * take, 160 - 5 * take, 60 + 4 * take)
    pose = {"pupil_ratio": 0.33 + 0.03 * take, "roll": 2 * take, "upper_lid": 0.7 + 0.1 * person}
    drawn = render(Eye(400, 300, iris, identity=person, seed=person, **pose))
    marks = np.random.default_rng(person).normal(1, 0.05, (60, 60))
    step = iris.radius / 7
    placing = np.array([[step, 0, iris.x - 30 * step], [0, step, iris.y - 30 * step]])
    marks = cv2.warpAffine(marks, placing, (400, 300), flags=cv2.INTER_CUBIC, borderValue=1)
    on_skin = drawn.segmentation.labels(Box.of(marks)) == 0
    grey = (drawn.pixels * np.where(on_skin, marks, 1)).clip(0, 255)
    return (grey[..., None] * [1, 0.8, 0.6]).astype(np.uint8), drawn.segmentation


@cache
def template(comparator, person, take):
    return Encoder(comparator, "robust").encode(*capture(person, take))


def gallery(comparator, people, takes=(1, 2)):
    return Gallery({f"{p}/{t}": template(comparator, p, t) for p in people for t in takes})


@pytest.mark.parametrize("comparator", COMPARATORS)
def test_mates_are_nearest(comparator):
    for person, take in product(range(3), (1, 2)):
        references = gallery(comparator, range(3), [take])
        assert references.search(template(comparator, person, 0))[0].name == f"{person}/{take}"


@pytest.mark.parametrize("comparator", COMPARATORS)
def test_a_stored_template_is_at_no_distance_from_itself(comparator):
    original = template(comparator, 0, 0)
    assert Template.from_bytes(original.to_bytes()).distance(original) == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize("comparator", ["lbp-src", "periocular"])
def test_the_gallery_brings_a_stranger_no_nearer_than_one_reference_does(comparator):
    stranger = template(comparator, 2, 0)
    singly = [stranger.distance(template(comparator, p, t)) for p in (0, 1) for t in (1, 2)]
    assert gallery(comparator, (0, 1)).distances(stranger).min() == pytest.approx(min(singly))


def test_fused_is_the_weighted_sum_of_its_parts():
    iris, around, fused = (
        gallery(name, range(3)).distances(template(name, 0, 0)) for name in COMPARATORS[1:]
    )
    weight = sparse.IRIS_WEIGHT_IN_COLOUR
    assert fused == pytest.approx(weight * iris + (1 - weight) * around, abs=1e-6)


def test_a_probe_is_not_in_its_own_dictionary():
    """Leaving a probe out of its own references must equal never having had it there."""
    features = [template("lbp-src", 0, take).features for take in range(3)]
    stacked = {name: np.stack([each[name] for each in features]) for name in features[0]}
    left_out = sparse.iris_distances(features[0], stacked, np.array([1, 2]))
    assert left_out == pytest.approx(gallery("lbp-src", [0]).distances(template("lbp-src", 0, 0)))


@pytest.mark.parametrize("kind", [sparse.IRIS, sparse.PERIOCULAR], ids=lambda kind: kind.name)
def test_a_similarity_is_the_cosine_at_the_best_moves(kind):
    rng = np.random.default_rng(0)
    cells = rng.uniform(-1, 1, (7, *kind.shape))
    cells[2:] = (cells[2:] + np.roll(cells[0], 1, axis=1)) / 2
    packed = [kind.packed(each) for each in cells]
    stacked = {name: np.stack([each[name] for each in packed]) for name in kind.layout}
    grids, chosen = stacked[kind.name].astype(float), np.array([6, 2, 3, 5, 4])
    (rows, columns, _), (high, wide), (down, across) = kind.shape, kind.tile, kind.reach

    def cosine(probe, other):
        margins = (down, down), (across, across), (0, 0)
        padded = np.pad(probe, margins, "wrap" if kind.wraps else "constant")
        moves = np.empty((2 * down + 1, 2 * across + 1, rows // high, columns // wide))
        for y, x in np.ndindex(moves.shape[:2]):
            each = padded[y : y + rows, x : x + columns] * other
            moves[y, x] = each.reshape(rows // high, high, columns // wide, -1).sum(axis=(1, 3))
        slack = [2 * each + 1 for each in kind.slack]
        near = np.lib.stride_tricks.sliding_window_view(moves, slack, axis=(0, 1))
        best = near.max(axis=(4, 5)).sum(axis=(2, 3)).max()
        return best / np.linalg.norm(probe) / np.linalg.norm(other)

    found = kind.similarities({name: each[:2] for name, each in stacked.items()}, stacked, chosen)
    expected = [[cosine(probe, other) for other in grids[chosen]] for probe in grids[:2]]
    assert found == pytest.approx(np.array(expected), abs=1e-5)


def test_the_sparse_code_solves_the_lasso():
    atoms = np.random.default_rng(0).normal(size=(6, 40)) / 40**0.5
    probe = 0.7 * atoms[1] + 0.4 * atoms[4]
    penalty = sparse.SPARSITY * (atoms @ probe).max()

    def cost(x):
        return (np.sum((probe - x @ atoms) ** 2) + sparse.RIDGE * x @ x) / 2 + penalty * x.sum()

    code = sparse.sparse_code(atoms @ atoms.T, atoms @ probe)
    assert code == pytest.approx(minimize(cost, np.ones(6), bounds=[(0, None)] * 6).x, abs=1e-3)
    assert np.flatnonzero(code).tolist() == [1, 4]


def test_pattern_bits_agree_with_scikit_image_on_the_axes():
    values = np.random.default_rng(0).permutation(400).reshape(20, 20)
    weights = [0, 2, 0, 1, 0, 8, 0, 4]  # scikit-image starts to the right and turns upwards
    ours = pattern_bits(values.astype(np.float32)) @ weights
    assert (ours == local_binary_pattern(values, 4, 2))[2:-2, 2:-2].all()


def test_the_side_with_more_lashes_is_found():
    skin = np.full((200, 400), 150, np.uint8)
    skin[60:100, 260:310:4] = 20
    assert eye_side(skin, Circle(200, 100, 40)) == 1
    assert eye_side(skin[:, ::-1], Circle(200, 100, 40)) == -1
    assert eye_side(skin, Circle(20, 100, 40)) == 0


def test_colour_histograms_tell_blue_from_brown_but_not_bright_from_dim():
    brown, dim, blue = (
        colour_histogram(np.array([colour], np.float32))
        for colour in ((120, 70, 40), (90, 52, 30), (70, 100, 130))
    )
    assert brown @ dim > 0.95
    assert brown @ blue < 0


def test_regional_refuses_a_grey_image():
    pixels, segmentation = capture(0, 0)
    with pytest.raises(ImageError, match="regional comparator needs colour"):
        Encoder("regional", "robust").encode(pixels[..., 0], segmentation)


@pytest.mark.parametrize("comparator", ["regional", "lbp-src", "fused"])
def test_a_hidden_iris_gives_no_template(comparator):
    pixels, found = capture(0, 0)
    hidden = Segmentation(found.iris, found.pupil, np.zeros(Box.of(pixels).shape, np.uint8))
    with pytest.raises(ImageError, match="too little"):
        Encoder(comparator, "robust").encode(pixels, hidden)
