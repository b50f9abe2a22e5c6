"""The geometry of a synthetic eye: its outlines, and each pixel's distance to them."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from isoquality.imaging.geometry import Box, Circle, Floats
from isoquality.imaging.outline import ANGLES, Outline
from isoquality.synthetic.eye import Eye
from isoquality.synthetic.fields import step
from isoquality.synthetic.hair import Points


def outlines(eye: Eye) -> tuple[Outline, Outline]:
    """The limbus and the pupil's edge. Each circle is its outline's centre and mean radius."""
    azimuth, elevation = np.radians([eye.gaze_azimuth, eye.gaze_elevation])
    towards = np.arctan2(-np.sin(elevation), np.sin(azimuth) * np.cos(elevation))
    squeeze = np.cos(azimuth) * np.cos(elevation)
    oval = 1 / np.hypot(np.cos(ANGLES - towards) / squeeze, np.sin(ANGLES - towards))
    oval /= oval.mean()
    shape = oval.copy()
    for k, amplitude in enumerate(eye.pupil_harmonics, start=2):
        shape += (amplitude * np.exp(1j * k * ANGLES)).real
    iris, (right, down) = eye.iris, eye.pupil_offset
    pupil = Circle(
        iris.x + right * iris.radius, iris.y + down * iris.radius, iris.radius * eye.pupil_ratio
    )
    return Outline(iris, iris.radius * oval), Outline(pupil, pupil.radius * shape)


@dataclass(frozen=True)
class Lids:
    """The lids in the face's frame: u towards the temple, v downwards, in iris radii."""

    eye: Eye
    centre: float
    half_width: float
    corner_height: float
    tilt: float
    skew: float
    # Below 1 a lid meets a corner steeply, and above 1 it tapers: upper and lower, inner and outer.
    tapers: tuple[float, ...] = (1, 1, 1, 1)
    ripples: tuple[complex, complex] = (0, 0)  # the upper and lower lid's departure from an arch

    @classmethod
    def of(cls, eye: Eye) -> "Lids":
        rng = np.random.default_rng([eye.identity, 0x11D5])
        outwards = 1 if eye.side == "left" else -1
        # The iris moves about two radii for each radian of gaze.
        turned = -2 * np.sin(np.radians([outwards * eye.gaze_azimuth, -eye.gaze_elevation]))
        lids = cls(
            eye,
            centre=rng.uniform(-0.3, 0.0) + turned[0],
            half_width=rng.uniform(2.0, 2.55),
            corner_height=rng.uniform(0.1, 0.4) + 0.6 * turned[1],
            tilt=rng.uniform(-0.3, 0.05),
            skew=rng.uniform(-0.25, 0.15),
        )
        if not eye.lifelike:
            return lids
        upper, lower = (rng.normal(0, 0.025, 2) + 1j * rng.normal(0, 0.018, 2)).tolist()
        # In most eyes the corners lie well below the middle of the opening.
        corners = eye.lower_lid - (eye.lower_lid + eye.upper_lid) * rng.uniform(0.08, 0.42)
        return replace(
            lids,
            centre=float(np.clip(rng.uniform(-0.3, 0.25) + turned[0], -1.25, 1.25)),
            half_width=rng.uniform(1.95, 2.75),
            corner_height=corners + 0.3 * turned[1],
            skew=rng.uniform(-0.35, 0.25),
            tapers=tuple(rng.uniform([0.55, 0.7, 0.7, 0.7], [1.25, 1.1, 1.6, 1.2]).tolist()),
            ripples=(upper, lower),
        )

    @property
    def axes(self) -> tuple[complex, complex]:
        """One unit of u and of v, in pixels."""
        turn = self.eye.iris.radius * complex(np.exp(1j * np.radians(self.eye.roll)))
        return (turn if self.eye.side == "left" else -turn), 1j * turn

    def grid(self) -> tuple[Floats, Floats]:
        """u and v of every pixel."""
        iris = self.eye.iris
        x = (np.arange(self.eye.width, dtype=np.float32) - iris.x) / iris.radius**2
        y = (np.arange(self.eye.height, dtype=np.float32)[:, None] - iris.y) / iris.radius**2
        u, v = (np.asarray(x * axis.real + y * axis.imag, np.float32) for axis in self.axes)
        return u, v

    def across(self, u: Floats) -> Floats:
        """-1 at the inner corner, 1 at the outer."""
        return (u - np.float32(self.centre)) / np.float32(self.half_width)

    def heights(self, u: Floats) -> tuple[Floats, Floats]:
        """v of the upper and the lower lid; they coincide beyond the corners."""
        t, at_iris = np.clip(self.across(u), -1, 1), float(-self.centre / self.half_width)
        corners = float(self.corner_height) + self.tilt * (t - at_iris)

        def lid(height: float, skew: float, which: int) -> Floats:
            arch = self._arch(t, skew, which) / float(self._arch(np.array(at_iris), skew, which))
            return np.asarray(corners + float(height - self.corner_height) * arch, np.float32)

        lower = lid(self.eye.lower_lid, 0.15, 1)
        closed = self.eye.upper_lid <= -self.eye.lower_lid
        return lower if closed else np.minimum(lid(-self.eye.upper_lid, self.skew, 0), lower), lower

    def _arch(self, t: Floats, skew: float, which: int) -> Floats:
        (inner, outer), ripple = self.tapers[2 * which : 2 * which + 2], self.ripples[which]
        if not ripple:
            return np.asarray((1 - t * t) * (1 + skew * t))
        waves = 1 + ripple.real * np.sin(4 * t) + ripple.imag * np.cos(6 * t)
        taper = (inner + outer + (outer - inner) * t) / 2
        return np.asarray((1 - t * t) ** taper * (1 + skew * t) * waves)

    def to_pixels(self, u: NDArray[np.floating], v: NDArray[np.floating]) -> Points:
        along, down = self.axes
        return np.asarray(complex(self.eye.iris.x, self.eye.iris.y) + u * along + v * down)

    def margins(self) -> tuple[Points, Points]:
        """The upper and the lower lid's edge, in pixels, ordered by x."""
        u = (self.centre + self.half_width * np.linspace(-1, 1, 400)).astype(np.float32)
        u = u if self.eye.side == "left" else u[::-1]
        upper, lower = self.heights(u)
        return self.to_pixels(u, upper), self.to_pixels(u, lower)


@dataclass(frozen=True)
class Face:
    """Each pixel's coordinates relative to the face and the lids, in iris radii."""

    lids: Lids
    u: Floats
    v: Floats
    across: Floats
    below_upper: Floats
    above_lower: Floats
    opening: Floats  # the share of the pixel between the lids

    @classmethod
    def of(cls, eye: Eye) -> "Face":
        lids = Lids.of(eye)
        u, v = lids.grid()
        upper, lower = lids.heights(u)
        across, radius = lids.across(u), eye.iris.radius
        below_upper, above_lower = v - upper, lower - v
        opening = np.clip(step(below_upper * radius) + step(above_lower * radius) - 1, 0, 1)
        return cls(lids, u, v, across, below_upper, above_lower, opening)


def unroll(
    texture: Floats, iris: Outline, pupil: Outline, box: Box, roll: float
) -> tuple[Floats, Floats, Floats]:
    """Stretch a polar texture between two outlines; also each pixel's depth inside both."""
    in_iris, in_pupil = iris.depth(box), pupil.depth(box)
    outwards = np.clip(-in_pupil / np.maximum(in_iris - in_pupil, 1e-3), 0, 1)
    # The pattern's centre slides from the pupil's to the iris's, as on a rubber sheet.
    near, far = pupil.circle, iris.circle
    x = np.arange(box.left, box.right, dtype=np.float32) - (near.x + (far.x - near.x) * outwards)
    y = np.arange(box.top, box.bottom, dtype=np.float32)[:, None]
    turns = (np.arctan2(y - (near.y + (far.y - near.y) * outwards), x) / (2 * np.pi)) - roll / 360
    columns = np.asarray(turns % 1 * texture.shape[1], np.float32)
    rows = np.asarray(outwards * (texture.shape[0] - 1), np.float32)
    drawn = cv2.remap(texture, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    return np.asarray(drawn), in_iris, in_pupil
