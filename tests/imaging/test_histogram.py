import numpy as np
import pytest

from isoquality.imaging.histogram import histogram


@pytest.mark.parametrize("shape", [(0, 5), (48, 64), (1100, 1000), (1100, 1001)])
def test_every_pixel_is_counted_once(shape):
    grey = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    for pixels in (grey, grey[:, ::-1], grey.T):
        assert np.array_equal(histogram(pixels), np.bincount(pixels.ravel(), minlength=256))
    region = grey % 3 == 0
    assert np.array_equal(histogram(grey, region), np.bincount(grey[region], minlength=256))


@pytest.mark.parametrize("shape", [(4097, 4099), (5794, 5794)])
def test_counts_stay_exact_beyond_single_precision(shape):
    grey = np.full(shape, 7, np.uint8)
    grey[0, :2] = 9
    assert histogram(grey)[[7, 9]].tolist() == [grey.size - 2, 2]
