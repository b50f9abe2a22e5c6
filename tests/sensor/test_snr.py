import cv2
import numpy as np
import pytest

from isoquality.errors import ImageError, SettingsError, TableError
from isoquality.sensor import Frame, load_frame, load_tone_curve, measure_snr
from tests.sensor.targets import board, edge, frame, turned

SHAPE = (240, 320)
FLAT = np.full(SHAPE, 150.0)


def sigma(decibels):
    return 150 / 10 ** (decibels / 20)


def frames(light, noise, count=3):
    return [frame(light, noise, seed) for seed in range(count)]


def noise(seed, deviation):
    return np.random.default_rng(100 + seed).normal(0, deviation, SHAPE)


@pytest.mark.parametrize("decibels", [20, 30, 36, 40])
@pytest.mark.parametrize("count", [1, 2, 5])
def test_known_noise_is_measured(decibels, count):
    snr = measure_snr(frames(FLAT, sigma(decibels), count))
    assert snr.snr_db == pytest.approx(decibels, abs=0.3)
    assert abs(snr.spatial_correlation) < 0.05
    assert (snr.temporal_snr_db is None) == (count == 1)
    assert abs(snr.temporal_correlation or 0) < 0.05


def test_sixteen_bit_files_keep_their_low_bits(tmp_path):
    for seed in range(2):
        samples = np.rint(257 * (FLAT + noise(seed, sigma(60)))).astype(np.uint16)
        cv2.imwrite(str(tmp_path / f"{seed}.png"), samples)
    snr = measure_snr(map(load_frame, tmp_path.iterdir()))
    assert snr.snr_db == pytest.approx(60, abs=0.3)


def test_vignetting_and_flicker_are_not_noise():
    lit = FLAT * (1 - 0.3 * np.square(np.hypot(*turned(SHAPE, 0)) / 200))
    middle = lit[56:184, 80:240].mean()
    snr = measure_snr(frame(lit * gain, 2.5, seed) for seed, gain in enumerate([1, 1.02, 0.98]))
    assert snr.snr_db == pytest.approx(20 * np.log10(middle / 2.5), abs=0.3)


def test_a_fixed_pattern_counts_and_is_reported_apart():
    snr = measure_snr(frames(FLAT + noise(0, 3), 4))
    expected = [20 * np.log10(150 / deviation) for deviation in (5, 4, 3)]
    measured = [snr.snr_db, snr.temporal_snr_db, snr.fixed_pattern_snr_db]
    assert measured == pytest.approx(expected, abs=0.3)


def srgb(light):
    return 1.055 * light ** (1 / 2.4) - 0.055


@pytest.mark.parametrize(
    ("declared", "encode"),
    [
        ("gamma:2.2", lambda light: light ** (1 / 2.2)),
        ("sRGB", srgb),
        ("bt709", lambda light: 1.099 * light**0.45 - 0.099),
        ("table", srgb),
    ],
)
def test_a_tone_curve_does_not_flatter_once_declared(declared, encode, tmp_path):
    if declared == "table":
        declared = tmp_path / "curve.csv"
        rows = [f"{255 * srgb(light):.4f},{80 * light}" for light in np.linspace(0.05, 1, 20)]
        declared.write_text("\n".join(["level,light", *rows, "0,0"]))
    encoded = [frame(255 * encode((FLAT + noise(seed, sigma(28))) / 255)) for seed in range(2)]
    assert measure_snr(encoded).snr_db > 33
    assert measure_snr(encoded, load_tone_curve(declared)).snr_db == pytest.approx(28, abs=0.3)


def test_a_black_level_is_not_signal():
    snr = measure_snr(frames(FLAT + 40, sigma(32)), load_tone_curve(None, 40))
    assert snr.snr_db == pytest.approx(32, abs=0.3)


def test_spatial_denoising_shows_as_correlation():
    smoothed = [frame(FLAT + cv2.blur(noise(seed, 6), (3, 3))) for seed in range(2)]
    assert measure_snr(smoothed).spatial_correlation == pytest.approx(2 / 3, abs=0.05)


def test_temporal_denoising_shows_as_correlation():
    state, filtered = noise(0, 3), []
    for seed in range(1, 6):
        state = 0.6 * state + 0.8 * noise(seed, 3)
        filtered.append(frame(FLAT + state))
    assert measure_snr(filtered).temporal_correlation == pytest.approx(0.6, abs=0.05)


def nearly_a_copy():
    levels = frame(FLAT, 3).levels.copy()
    levels[120, 160] += 1
    return Frame(levels + 1, "copy.png")


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        ([], "no flat frame"),
        (frames(FLAT, 3) + frames(FLAT, 3, 1), "duplicate of frame0.png"),
        ([frame(FLAT, 3), nearly_a_copy()], "copy.png: a duplicate of frame0.png"),
        (frames(FLAT + 104, 3), "clipped"),
        (frames(FLAT - 149, 3), "clipped"),
        ([Frame(np.minimum(frame(FLAT + 84, 3).levels, 235))], "clipped"),
        (frames(FLAT, 0), "too little noise"),
        (frames(FLAT, 0.2), "too little noise"),
        (frames(edge(shape=SHAPE), 2), "not a flat frame"),
        (frames(board(12, shape=SHAPE), 2), "not a flat frame"),
        ([frame(FLAT, 3), frame(FLAT[:200], 3, 1)], "its size"),
        ([frame(FLAT, 3), frame(FLAT / 2, 3, 1)], "one exposure"),
        (frames(FLAT[:20], 3), "too small"),
    ],
)
def test_unsuitable_frames_are_refused_with_the_reason(given, reason):
    with pytest.raises(ImageError, match=reason):
        measure_snr(given)


@pytest.mark.parametrize("declared", ["gamma:0.45", "gamma:x", "gamma:nan", "sgrb"])
def test_a_wrong_tone_curve_is_named(declared):
    with pytest.raises(SettingsError, match=declared):
        load_tone_curve(declared)


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        ("0,0", "two rows"),
        ("0,0\n255,", "row 3: needs a number"),
        ("0,0\n1023,1", "0 to 255"),
        ("0,0\n100,2\n255,1", "must rise"),
    ],
)
def test_a_wrong_tone_table_is_refused(rows, reason, tmp_path):
    (tmp_path / "curve.csv").write_text(f"level,light\n{rows}")
    with pytest.raises(TableError, match=reason):
        load_tone_curve(tmp_path / "curve.csv")
