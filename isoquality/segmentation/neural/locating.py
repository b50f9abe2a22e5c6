"""The locator network: candidate positions and sizes of irises."""

from collections.abc import Iterator
from math import ceil, exp, sqrt
from typing import NamedTuple

from isoquality.imaging.geometry import Circle, Floats
from isoquality.imaging.view import View
from isoquality.segmentation.neural.inputs import CELL, FRAME

FINE_SCALE = 5.0  # reduces an iris of radius 25 px to 5 px, the smallest trained on
_FINEST_SCALE = 2.5  # for padded crops: at 5 px the locator needs the face around the eye
TYPICAL_RADIUS = 16.0  # the locator's radius output is a log ratio to this
_ZOOM = 3.0
_MIN_HEAT = -2.5  # logit
_MAX_CANDIDATES = 4


class Candidate(NamedTuple):
    iris: Circle
    heat: float  # logit


class _Vote(NamedTuple):
    """The iris that one cell of the output proposes, in view pixels."""

    heat: float
    weight: float
    centre: complex
    radius: float

    @classmethod
    def of(cls, row: int, column: int, heat: float, x: float, y: float, size: float) -> "_Vote":
        radius = TYPICAL_RADIUS * exp(min(max(size, -2), 2))
        cell = complex(column, row) * CELL + (CELL - 1) / 2 * (1 + 1j)
        return cls(heat, (1 + exp(-heat)) ** -2, cell + complex(x, y) * radius, radius)


def frame_views(width: int, height: int) -> Iterator[View]:
    """Views of the whole image, from coarse to fine, down to the smallest iris."""
    scale = sqrt(width * height / (FRAME.right * FRAME.bottom))
    while True:
        across, down = (
            2 * CELL * ceil(side / scale / (2 * CELL) - 1e-6) for side in (width, height)
        )
        left, top = (width - 1 - scale * (across - 1)) / 2, (height - 1 - scale * (down - 1)) / 2
        yield View(left, top, scale, across, down)
        if scale <= 1.2 * _FINEST_SCALE:
            return
        scale = max(scale / _ZOOM, FINE_SCALE) if scale > FINE_SCALE else _FINEST_SCALE


def candidates(output: Floats, view: View) -> list[Candidate]:
    """Distinct peaks, strongest first, of a 4×H×W output: heat, offsets in radii, log radius."""
    rows, columns = (output[0] > _MIN_HEAT).nonzero()
    # There are few such cells, for which plain Python is quicker than arrays.
    cells = zip(rows.tolist(), columns.tolist(), *output[:, rows, columns].tolist(), strict=True)
    votes = sorted((_Vote.of(*cell) for cell in cells), key=lambda vote: -vote.heat)
    found: list[Candidate] = []
    while votes and len(found) < _MAX_CANDIDATES:
        best = votes[0]
        near = [vote for vote in votes if abs(vote.centre - best.centre) < best.radius / 2]
        total = sum(vote.weight for vote in near)
        centre = sum(vote.weight * vote.centre for vote in near) / total
        radius = sum(vote.weight * vote.radius for vote in near) / total
        found.append(Candidate(view.to_image(Circle(centre.real, centre.imag, radius)), best.heat))
        votes = [vote for vote in votes if abs(vote.centre - best.centre) >= best.radius]
    return found
