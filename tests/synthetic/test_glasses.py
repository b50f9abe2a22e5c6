import numpy as np
import pytest

from isoquality.imaging.geometry import Circle
from isoquality.synthetic.glasses import draw_glasses

IRIS = Circle(160, 120, 40)


@pytest.mark.parametrize("shape", [(240, 320), (1, 1), (50, 400)])
def test_results_are_maps_of_the_images_size_and_the_input_is_kept(shape):
    image = np.full(shape, 0.4, np.float32)
    for seed in range(20):
        for result in draw_glasses(image, IRIS, np.random.default_rng(seed)):
            assert (result.shape, result.dtype) == (shape, np.float32)
            assert 0 <= result.min() <= result.max() <= 1
    assert (image == np.float32(0.4)).all()


def test_the_maps_cover_every_large_change():
    image, hidden = np.full((240, 320), 0.4, np.float32), np.zeros(2)
    for seed in range(20):
        drawn, glare, frame = draw_glasses(image, IRIS, np.random.default_rng(seed))
        change = (drawn - image)[(glare == 0) & (frame == 0)]
        assert change.max() < 0.06  # the lens's veil
        assert change.min() > -0.2  # its tint and the frame's shadow leave half of the light
        assert (drawn[glare > 0.95] > 0.95).all()
        hidden += (glare > 0.95).any(), (frame > 0.95).any()
    assert (hidden >= 8).all()


def test_the_eye_does_not_move_behind_the_lens():
    image = np.random.default_rng(0).uniform(0.3, 0.6, (240, 320)).astype(np.float32)
    eye = np.s_[80:160, 70:250]
    for seed in range(60):
        drawn, glare, frame = draw_glasses(image, IRIS, np.random.default_rng(seed))
        seen = ((glare == 0) & (frame == 0))[eye]
        if seen.any():
            assert np.corrcoef(drawn[eye][seen], image[eye][seen])[0, 1] > 0.7


def test_a_plain_pair_has_no_glare_but_dust():
    image = np.full((240, 320), 0.4, np.float32)
    for seed in range(20):
        glare = draw_glasses(image, IRIS, np.random.default_rng(seed), plain=True)[1]
        assert glare.max() <= 0.5
