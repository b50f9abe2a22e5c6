"""Local binary patterns (Ojala, Pietikäinen and Mäenpää, 2002), and grids of their statistics."""

import cv2
import numpy as np
from numpy.typing import NDArray

from isoquality.imaging.geometry import Circle, Floats
from isoquality.imaging.image import Image
from isoquality.recognition.comparators.grids import GridKind
from isoquality.recognition.comparators.interference import clear_cells, glints, without_stripes
from isoquality.recognition.comparators.registry import Features
from isoquality.recognition.comparators.straight_edges import straightness
from isoquality.segmentation import Segmentation
from isoquality.segmentation.rubber_sheet import Grid, grid_between, labels_at, pixels_at, unwrap

RADIUS = 2  # as in Raghavendra et al. (2013)
NEIGHBOURS = ((-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1))  # in a ring
MIN_USABLE = 0.1  # of the rubber sheet

# What blurred eyes share, and eyes under the same lamps or window, is not identity.
SHARP_REDUNDANCY, BLUR_POWER = 2.0, 0.6  # the most in a sharp iris; the power of any excess
MANY_GLINTS = 0.025  # of the sheet; above it their fringes are masked too
WINDOW_DISCOUNT = (0.11, 0.17), (1.0, 3.0)  # straightness, and what it divides a similarity by

SHEET = (32, 256)
IRIS = GridKind("iris", (16, 128, 8), tile=(16, 16), reach=(0, 8), slack=(0, 1), wraps=True)

CELL = 8  # pixels of the periocular region
IRIS_RADIUS = 24  # in those pixels
CELLS_ABOVE_EYE = 10  # enough to include the eyebrow
PERIOCULAR = GridKind("periocular", (16, 20, 59), tile=(4, 4), reach=(2, 2), slack=(1, 1))


def _uniform_bins() -> NDArray[np.intp]:
    """A bin for each of the 58 codes with at most two changes around the ring; one for the rest."""
    codes = np.arange(256, dtype=np.uint8)
    uniform = np.bitwise_count(codes ^ (codes >> 1 | codes << 7)) <= 2
    return np.where(uniform, np.cumsum(uniform) - 1, 58)


def pattern_bits(values: Floats, radius: int = RADIUS) -> NDArray[np.bool_]:
    """Whether each of eight neighbours is brighter, along a new last axis. Columns wrap round."""
    rows = np.arange(len(values))
    around = (
        np.roll(values[(rows + radius * y).clip(0, rows[-1])], -radius * x, axis=1)
        for y, x in NEIGHBOURS
    )
    return np.stack([neighbour > values for neighbour in around], axis=-1)


def blurred_sheet(values: Floats, sigma: float, down: float | None = None) -> Floats:
    """A Gaussian blur that wraps round the rubber sheet; `down` is another σ for the rows."""
    margin = int(4 * sigma) + 1
    wrapped = np.concatenate([values[:, -margin:], values, values[:, :margin]], axis=1)
    blurred = cv2.GaussianBlur(wrapped, (0, 0), sigma, sigmaY=down or sigma)
    return np.asarray(blurred, np.float32)[:, margin:-margin].reshape(values.shape)


def local_mean(
    values: Floats, usable: NDArray[np.bool_], sigma: float, down: float | None = None
) -> Floats:
    """As `blurred_sheet`, over the usable cells of a rows × columns × channels sheet."""
    weights = usable[..., None].astype(np.float32)
    totals = blurred_sheet(values * weights, sigma, down)
    return np.asarray(totals / (blurred_sheet(weights, sigma, down) + 1e-4), np.float32)


def iris_patterns(image: Image, segmentation: Segmentation) -> Features | None:
    """In each small cell of the rubber sheet, how often each bit of the pattern is set."""
    grey = without_stripes(image.grey, segmentation.iris)
    pixels, usable = unwrap(grey, segmentation, SHEET)
    if usable.mean() < MIN_USABLE:
        return None
    labels = labels_at(segmentation, grid_between(segmentation.pupil, segmentation.iris, SHEET))
    if np.count_nonzero(glints(pixels, usable, labels)) > MANY_GLINTS * usable.size:
        usable = clear_cells(pixels, labels)
    bits = pattern_bits(local_mean(pixels[..., None], usable, 1)[..., 0]).astype(np.float32)
    clear = cv2.erode(usable.view(np.uint8), np.ones((3, 5), np.uint8)) > 0
    # Low frequencies come from lighting and lid shadows, and carry no identity.
    usual = local_mean(bits, clear, 8, down=0.5)
    cells = _cell_means((bits - usual) * clear[..., None], IRIS)
    mirrored = float(np.interp(straightness(grey, segmentation), *WINDOW_DISCOUNT))
    return IRIS.packed(
        cells, mirrored * max(1.0, _redundancy(cells) / SHARP_REDUNDANCY) ** BLUR_POWER
    )


def _redundancy(cells: Floats) -> float:
    """Cells per independent cell, by Bartlett's formula for a first-order process on each axis."""
    power, found = float(np.vdot(cells, cells)) + 1e-9, 1.0
    for first, second in ((cells[1:], cells[:-1]), (cells[:, 1:], cells[:, :-1])):
        shared = min(float(np.vdot(first, second)) / power, 0.95) ** 2
        found *= (1 + shared) / (1 - shared)
    return found


def periocular_patterns(image: Image, segmentation: Segmentation) -> Features | None:
    """A histogram of uniform patterns in each cell of the region around the eye."""
    pixels, in_frame = periocular_region(image, segmentation)
    bits = pattern_bits(np.asarray(cv2.GaussianBlur(pixels, (0, 0), 0.8), np.float32))
    bins = _uniform_bins()[np.packbits(bits, axis=-1)[..., 0]]
    roots = np.sqrt(_cell_histograms(bins))
    shown = _cell_means(in_frame[..., None], PERIOCULAR)[..., 0] > 0.7
    if not shown.any():
        return None
    cells = (roots - roots[shown].mean(axis=0)) * shown[..., None]
    return PERIOCULAR.packed(cells / (np.linalg.norm(cells, axis=-1, keepdims=True) + 1e-3))


def periocular_region(image: Image, segmentation: Segmentation) -> tuple[Floats, NDArray[np.bool_]]:
    """The eye and its brow at a fixed iris size, and which of those pixels lie in the frame."""
    iris = segmentation.iris
    # The middle of the eye opening moves less with the gaze than the iris does.
    opening = cv2.moments(segmentation.mask, binaryImage=True)
    centre = iris
    if area := opening["m00"]:
        left, top = segmentation.origin
        centre = Circle(left + opening["m10"] / area, top + opening["m01"] / area, iris.radius)
    step = iris.radius / IRIS_RADIUS
    rows, columns = (CELL * cells for cells in PERIOCULAR.shape[:2])
    x, y = np.meshgrid(
        np.asarray(centre.x + step * (np.arange(columns) - columns / 2), np.float32),
        np.asarray(centre.y + step * (np.arange(rows) - CELL * CELLS_ABOVE_EYE), np.float32),
    )
    height, width = image.grey.shape
    in_frame = (x >= 0) & (x < width) & (y >= 0) & (y < height)
    box = centre.box(columns / 2 / IRIS_RADIUS + 0.1)
    return pixels_at(image.grey, Grid(x, y), box, step), in_frame


def _cell_histograms(bins: NDArray[np.intp]) -> Floats:
    rows, columns, depth = PERIOCULAR.shape
    cells = np.arange(rows * columns).reshape(rows, 1, columns, 1)
    places = depth * cells + bins.reshape(rows, CELL, columns, CELL)
    counts = np.bincount(places.ravel(), minlength=cells.size * depth)
    return (counts / CELL**2).astype(np.float32).reshape(PERIOCULAR.shape)


def _cell_means(values: NDArray[np.floating | np.bool_], kind: GridKind) -> Floats:
    rows, columns, _ = kind.shape
    cells = values.reshape(rows, len(values) // rows, columns, -1, values.shape[-1])
    return np.asarray(cells.mean(axis=(1, 3)), np.float32)
