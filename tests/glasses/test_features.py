"""Each measurement, on scenes whose answer follows from its definition."""

import cv2
import numpy as np
import pytest
from scipy import ndimage

from isoquality.glasses import bsif
from isoquality.glasses.components import Components
from isoquality.glasses.edges import edge_score
from isoquality.glasses.explicit import fixed_thresholds
from isoquality.glasses.frame_lines import COLUMN, lines_of, trace
from isoquality.glasses.reflections import blocks_of, local_brightness, reflection_score
from isoquality.glasses.region import cell_means, guess_iris, region_of
from isoquality.imaging.geometry import Box, Circle

IRIS = Circle(319.5, 199.5, 90)


def skin(level=100):
    return np.full((480, 640), level, np.uint8)


def test_reflection_score_is_the_brightest_30_pixel_block_over_the_mean():
    grey = skin()
    grey[400:440, 100:140] = 250
    score = reflection_score(blocks_of(region_of(grey, IRIS)))
    assert score == pytest.approx(250 / grey.mean(), rel=0.002)


def test_a_small_glint_is_averaged_over_its_block():
    grey = skin()
    grey[200:210, 320:330] = 250
    score = reflection_score(blocks_of(region_of(grey, IRIS)))
    assert score == pytest.approx((100 + 150 / 9) / grey.mean(), rel=0.005)


@pytest.mark.parametrize(("glare", "present"), [(195, False), (210, True)])
def test_fixed_reflection_threshold_is_twice_the_mean(glare, present):
    grey = skin()
    grey[400:440, 100:140] = glare
    assert (fixed_thresholds(region_of(grey, IRIS)) > 0) == present


def test_uneven_light_fools_the_global_score_but_not_the_local_one():
    grey = np.tile(np.linspace(0, 1, 640) ** 2 * 200, (480, 1)).astype(np.uint8)
    blocks = blocks_of(region_of(grey, IRIS))
    assert reflection_score(blocks) > 2
    assert local_brightness(blocks).max() < 0.2


def edge_from(left, right, row, rise=0):
    grey = skin()
    cv2.line(grey, (left, row), (right, row - rise), 20, 8)
    return edge_score(region_of(grey, IRIS))


def test_edge_score_is_width_over_height():
    assert edge_from(0, 600, 460, rise=100) == pytest.approx(6, rel=0.1)


def test_edges_that_are_short_away_from_the_margins_or_the_eyes_own_do_not_count():
    assert edge_from(0, 100, 400) == 0
    assert edge_from(100, 540, 400) == 0
    assert edge_from(50, 590, 200) == 0


@pytest.mark.parametrize("contrast", [-12, 12])
def test_a_faint_curved_rim_is_traced_through_noise(contrast):
    rim = np.zeros((480, 640), np.uint8)
    cv2.ellipse(rim, (320, 200), (480, 240), 0, 0, 180, 255, 4, cv2.LINE_AA)
    noise = np.random.default_rng(0).normal(120, 4, rim.shape)

    def widest(grey):
        lines = lines_of(region_of(grey.astype(np.uint8), IRIS))
        widths = trace(lines.bright if contrast > 0 else lines.dark).widths()
        return 2 * COLUMN * widths.max(initial=0)

    assert widest(noise + rim / 255 * contrast) > 400
    assert widest(noise) < 130


def test_components_agree_with_opencvs_statistics():
    cells = (np.random.default_rng(0).random((40, 60)) < 0.3).view(np.uint8)
    components = Components.of(cells)
    (left, width), (top, height) = (
        components.span(components.columns),
        components.span(components.rows),
    )
    expected = cv2.connectedComponentsWithStats(cells)[2][1:, :4]
    assert sorted(np.stack([left, top, width, height], 1).tolist()) == sorted(expected.tolist())


def test_bsif_histogram_follows_its_definition():
    rng = np.random.default_rng(0)
    cells, filters = rng.normal(0, 9, (30, 20)), rng.normal(size=(3, 5, 3))
    responses = np.array([ndimage.correlate(cells, kernel, mode="mirror") for kernel in filters])
    codes = (responses[0] > 0) + 2 * (responses[1] > 0) + 4 * (responses[2] > 0)
    strength = np.abs(responses).sum(axis=0)
    weights = strength / (strength + 2 * strength.mean() + 1)
    expected = [weights[codes == code].sum() / (weights.sum() + 1) for code in range(8)]
    found = bsif.histogram(cells.astype(np.float32), filters.astype(np.float32))
    assert found == pytest.approx(expected, abs=1e-5)


def test_a_wide_image_is_cut_to_the_field_around_the_iris():
    grey = np.full((3000, 4000), 200, np.uint8)
    cv2.circle(grey, (3900, 700), 60, 0, -1)
    region = region_of(grey, Circle(3900, 700, 60))
    assert region.window.shape == (495, 660)
    assert region.window.within(Box.of(grey)) == region.window
    rows, columns = np.nonzero(region.pixels < 100)
    drawn = columns.mean(), rows.mean(), np.sqrt(len(rows) / np.pi)
    assert (region.iris.x, region.iris.y, region.iris.radius) == pytest.approx(drawn, abs=0.3)


def test_an_upright_image_keeps_its_shape():
    assert region_of(np.zeros((640, 480), np.uint8), None).pixels.shape == (320, 240)


def test_without_a_segmentation_the_pupil_is_guessed():
    pixels = np.full((240, 320), 150, np.uint8)
    pixels[:20] = 0
    cv2.circle(pixels, (200, 100), 18, 20, -1)
    guess = guess_iris(pixels)
    assert (guess.x, guess.y) == pytest.approx((200, 100), abs=10)


@pytest.mark.parametrize(("across", "down"), [(4, 1), (4, 2), (8, 1)])
def test_cell_means_are_those_of_a_box_filter(across, down):
    pixels = np.random.default_rng(0).integers(0, 256, (48, 64), np.uint8)
    exact = pixels.reshape(48 // down, down, 64 // across, across).mean(axis=(1, 3))
    assert abs(cell_means(pixels, across, down) - exact).max() <= 0.75
    blurred = cv2.blur(pixels, (across, down))[down // 2 :: down, across // 2 :: across]
    assert np.array_equal(cell_means(pixels, across, down), blurred)
