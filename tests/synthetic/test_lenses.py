import numpy as np
import pytest

from isoquality import Label, SettingsError
from isoquality.imaging.geometry import Box
from isoquality.synthetic import Eye, render
from isoquality.synthetic.iris_stroma import random_stroma
from isoquality.synthetic.lenses import PRINTED_STYLES, Lens, draw_lens
from tests.eyes import GOOD, rendered


def change(lens, eye=GOOD):
    bare = rendered(eye)
    return abs(draw_lens(bare.pixels, bare.segmentation, lens).astype(int) - bare.pixels)


@pytest.mark.parametrize("style", PRINTED_STYLES)
def test_a_print_is_a_ring_behind_the_lids(style):
    changed, iris = change(Lens(style, offset=(0, 0), size=1)) > 2, GOOD.iris
    frame = Box.of(changed)
    ring = iris.disc(frame, 1.1) & ~iris.disc(frame, 0.15)
    assert changed[ring].mean() > 0.15 and not changed[~ring].any()
    assert not changed[: round(iris.y - (GOOD.upper_lid + 0.1) * iris.radius)].any()


def test_a_lens_that_slides_covers_the_pupil():
    eye = Eye(pupil_ratio=0.3)
    pupil = rendered(eye).segmentation.mask == Label.PUPIL
    centred, slid = (change(Lens("costume", offset=(x, 0)), eye)[pupil].mean() for x in (0, 0.45))
    assert centred < 0.5 < slid


@pytest.mark.parametrize("lifelike", [False, True])
def test_the_renderer_changes_only_what_the_lens_covers(lifelike):
    bare, worn = (render(Eye(lifelike=lifelike, lens=lens)) for lens in (None, Lens("spokes")))
    changed = abs(worn.pixels.astype(int) - bare.pixels) > 2
    near = GOOD.iris.disc(Box.of(changed), 1.2)
    assert changed[near].mean() > 0.1 and not changed[~near].any()
    assert np.array_equal(bare.segmentation.mask, worn.segmentation.mask)


def test_an_unknown_style_is_refused():
    with pytest.raises(SettingsError, match=r"'spoke'.*spokes"):
        Lens("spoke")


def test_a_stroma_has_no_seam():
    stromas = np.array([random_stroma(np.random.default_rng(seed)) for seed in range(10)])
    assert abs(stromas[..., 0] - stromas[..., -1]).mean() < 2 * abs(np.diff(stromas)).mean()
