"""The `iris-code` comparator: phase bits of the rubber sheet, and Hamming distance (Daugman).

The constants were chosen on the training subjects of CASIA-Iris-Thousand.
"""

from math import log, pi

import cv2
import numpy as np
from numpy.typing import NDArray

from isoquality.imaging.geometry import Floats
from isoquality.imaging.image import Image
from isoquality.recognition.comparators import interference, shared_noise
from isoquality.recognition.comparators.interference import Mask
from isoquality.recognition.comparators.registry import Comparator, Features, Indices
from isoquality.recognition.comparators.straight_edges import straightness
from isoquality.segmentation import Segmentation
from isoquality.segmentation.rubber_sheet import (
    crowded_rows,
    grid_along,
    labels_at,
    levelled,
    pixels_at,
    pupil_radii,
)

Response = NDArray[np.complexfloating]

ROWS, COLUMNS = 16, 256  # of the code, at two bits a cell: a column is one 32-bit word
TYPICAL_BITS = 4096.0  # with this many shared bits, normalisation changes nothing
MIN_BITS = 128

_OUTWARDS = crowded_rows(2 * ROWS)  # two samples for each row
_EDGE_HARMONICS = 6
_FRAGILE_THRESHOLD = 0.28  # of the mean response; weaker bits flip by chance
_MIN_RESPONSE = 1e-3  # mean response in grey levels; below it the iris is blank

_WAVELENGTH, _BANDWIDTH = 10.0, 0.5  # of the log-Gabor filter: columns, and σ over frequency
_FREQUENCIES = np.maximum(np.fft.fftfreq(COLUMNS), 1e-9).astype(np.float32)
_LOG_GABOR = np.exp(-0.5 * (np.log(_FREQUENCIES * _WAVELENGTH) / log(_BANDWIDTH)) ** 2)
_GAINS = np.stack([_LOG_GABOR, _LOG_GABOR], axis=1)  # of the real and the imaginary part


def encode(image: Image, segmentation: Segmentation) -> Features | None:
    iris, pupil = segmentation.iris, segmentation.pupil
    harmonics = np.fft.rfft(pupil_radii(segmentation, COLUMNS))[: _EDGE_HARMONICS + 1]
    grid = grid_along(pupil, np.fft.irfft(harmonics, COLUMNS).astype(np.float32), iris, _OUTWARDS)
    spacing = min((iris.radius - pupil.radius) / len(_OUTWARDS), pi * iris.radius / COLUMNS)
    grey = interference.without_stripes(image.grey, iris)
    pixels = pixels_at(grey, grid, iris.box(), spacing)
    usable = interference.clear_cells(pixels, labels_at(segmentation, grid))

    response, valid = _clear_response(pixels, usable)
    if (
        valid.any()
        and (straight := straightness(grey, segmentation)) > interference.STRAIGHTNESS[0]
    ):
        valid &= ~interference.louder_than_row(abs(response), valid, straight)
    parts, mask = np.concatenate([response.real, response.imag]), np.concatenate([valid, valid])
    if np.count_nonzero(valid) < MIN_BITS or (usual := abs(parts[mask]).mean()) < _MIN_RESPONSE:
        return None
    mask &= abs(parts) > _FRAGILE_THRESHOLD * usual

    white = _filtered(shared_noise.white_sheet(grid, max(1, int(spacing))))
    return {
        "code": _packed(parts > 0),
        "mask": _packed(mask),
        "roll": np.array([segmentation.roll or 0], np.float32),
        **shared_noise.describe(grey, segmentation, abs(white), abs(response), valid),
    }


def _filtered(detail: Floats) -> Response:
    smooth = cv2.GaussianBlur(detail, (1, 5), 0, sigmaY=0.7)
    spectrum = cv2.dft(smooth[::2] + smooth[1::2], flags=cv2.DFT_ROWS | cv2.DFT_COMPLEX_OUTPUT)
    response = cv2.idft(spectrum * _GAINS, flags=cv2.DFT_ROWS | cv2.DFT_SCALE)
    return np.asarray(response).view(np.complex64)[..., 0]


def _clear_response(pixels: Floats, usable: Mask) -> tuple[Response, Mask]:
    """The filter's response once reflected edges are masked, and the cells where it is valid."""
    for remaining in (2, 1, 0):
        response, valid = _filtered(levelled(pixels, usable)), usable[::2] & usable[1::2]
        if not (remaining and valid.any()):
            break
        edges = interference.reflected_edges(
            abs(response), valid, cv2.mean(pixels, usable.view(np.uint8))[0]
        )
        if not edges.any():
            break
        usable = usable & ~edges.repeat(2, axis=0)
    return response, valid


def _packed(bits: Mask) -> NDArray[np.uint8]:
    return np.packbits(bits.T).reshape(COLUMNS, -1)


def derive(features: Features) -> Features:
    from isoquality.recognition.comparators.hamming import autocorrelation

    code, mask = (features[name].ravel().view(">u4").astype(np.uint32) for name in ("code", "mask"))
    unknown = {name: np.zeros(*form) for name, form in _OPTIONAL.items() if name not in features}
    return {"lags": autocorrelation(code, mask), **unknown}


def distances(probe: Features, references: Features, chosen: Indices) -> Floats:
    from isoquality.recognition.comparators.hamming import min_distances

    found: Floats = min_distances(
        probe["code"],
        probe["mask"],
        probe["lags"],
        references["code"].view(np.uint32).reshape(-1, COLUMNS),
        references["mask"].view(np.uint32).reshape(-1, COLUMNS),
        references["lags"],
        chosen,
        (references["roll"][chosen, 0] - probe["roll"]) * (COLUMNS / 360),
        TYPICAL_BITS,
        MIN_BITS,
    )
    return shared_noise.discounted(found, probe, references, chosen)


_BITS = ((COLUMNS, 2 * ROWS // 8), np.uint8)
_LAYOUT = {"code": _BITS, "mask": _BITS}
_OPTIONAL = {"roll": ((1,), np.float32), **shared_noise.LAYOUT}
COMPARATORS = (
    Comparator("iris-code", 1, _LAYOUT, encode, distances, derive=derive, optional=_OPTIONAL),
)
