"""The outline of a spectacle lens: a shape between an ellipse and a rounded box."""

from dataclasses import dataclass

import cv2
import numpy as np

from isoquality.imaging.geometry import Circle, Floats, Reals
from isoquality.imaging.view import Points

_CELL = 4  # pixels between the samples of the distance, which is smooth
_EYE = np.array([2.7, -2.7, 1.5j, -1.5j, 2 + 1j, 2 - 1j, -2 + 1j, -2 - 1j])  # around its opening


@dataclass(frozen=True)
class Lens:
    """Its own coordinates are in iris radii from its centre, with x towards the nose."""

    iris: Circle
    centre: complex  # from the iris
    half_width: float
    half_height: float
    turn: complex
    nose: int  # 1 if on the right of the picture, or -1
    squareness: tuple[float, float]  # the exponent of the upper and of the lower half
    taper: float  # the lens is less tall towards the nose

    @classmethod
    def random(cls, iris: Circle, rng: np.random.Generator) -> "Lens":
        half_width = rng.uniform(3.4, 5.8)
        half_height = half_width * rng.triangular(0.38, 0.48, 0.8)
        # Glasses slip, so either rim may pass close to the iris, and now and then across it.
        clearance = 0.3 if rng.random() < 0.12 else 1.1
        slip = rng.uniform(-1, 1) * (half_height - clearance)
        return cls(
            iris,
            complex(rng.uniform(-1, 1) * (half_width - 3), slip),
            half_width,
            half_height,
            complex(np.exp(1j * rng.normal(0, 0.08))),
            1 if rng.random() < 0.5 else -1,
            (rng.uniform(2.2, 4.5), rng.uniform(2, 4)),
            rng.uniform(-0.03, 0.15),
        )

    @property
    def holds_eye(self) -> bool:
        eye = complex(self.iris.x, self.iris.y) + self.iris.radius * _EYE
        return bool(self._distance(*self._own(eye.real, eye.imag)).max() < 0)

    def to_pixels(self, own: Points) -> Points:
        upright = self.nose * own.real + 1j * own.imag
        offset = self.iris.radius * (self.centre + self.turn * upright)
        return np.asarray(complex(self.iris.x, self.iris.y) + offset)

    def edge(self, height: float) -> float:
        """The x of the outline at a share of the half height, from -1 at the top to 1."""
        power = self.squareness[height > 0]
        return float(self.half_width * (1 - abs(height) ** power) ** (1 / power))

    def coordinates(self, shape: tuple[int, ...]) -> tuple[Floats, Floats]:
        """Each pixel's distance outside the outline, and its direction from the centre in turns."""
        height, width = shape
        # One more cell at each side, as resizing does not extrapolate.
        rows, columns = (
            (np.arange(side // _CELL + 3, dtype=np.float32) - 0.5) * _CELL - 0.5 for side in shape
        )
        x, y = self._own(columns, rows[:, None])
        around = np.arctan2(y / self.half_height, x / self.half_width) / (2 * np.pi) + 0.5
        distance = cv2.resize(self._distance(x, y), None, fx=_CELL, fy=_CELL)
        # Not interpolated, as it jumps from 1 to 0.
        direction = cv2.resize(around, None, fx=_CELL, fy=_CELL, interpolation=cv2.INTER_NEAREST)
        picture = np.s_[_CELL : _CELL + height, _CELL : _CELL + width]
        return np.asarray(distance[picture]), np.asarray(direction[picture])

    def _own(self, x: Reals, y: Reals) -> tuple[Reals, Reals]:
        right = (x - float(self.iris.x)) / float(self.iris.radius) - self.centre.real
        down = (y - float(self.iris.y)) / float(self.iris.radius) - self.centre.imag
        cos, sin = self.turn.real, self.turn.imag
        return self.nose * (right * cos + down * sin), down * cos - right * sin

    def _distance(self, x: Reals, y: Reals) -> Floats:
        across = np.abs(x) / self.half_width + 1e-3
        down = np.abs(y) / self.half_height * (1 + self.taper * np.tanh(x / self.half_width)) + 1e-3
        power = np.array(self.squareness, np.float32)[(y > 0).view(np.uint8)]
        level = (across**power + down**power) ** (1 / power)
        slope = np.hypot(
            (across / level) ** (power - 1) / self.half_width,
            (down / level) ** (power - 1) / self.half_height,
        )
        return np.asarray((level - 1) / slope, np.float32)
