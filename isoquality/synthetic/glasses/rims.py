"""The rim of a lens: painted as a straight strip, then bent along the outline."""

from dataclasses import dataclass

import cv2
import numpy as np

from isoquality.imaging.geometry import Floats
from isoquality.synthetic.fields import blend, bump, step

# The strip's rows run from inside the lens to outside it, in iris radii; its columns run around
# the lens from the temple, over the top to the nose, and back along the bottom.
_ROWS, _COLUMNS, _REACH = 96, 96, 0.95
_ACROSS = np.linspace(-_REACH, _REACH, _ROWS, dtype=np.float32)[:, None]
_AROUND = np.linspace(0, 1, _COLUMNS, dtype=np.float32)
_UPPER = step(np.sin(2 * np.pi * _AROUND) + 0.25, 0.1)
_FINE = 4  # rows are multiplied by this, so that the nearest one will do
_ROW = 2 * _REACH / (_ROWS - 1)
# The share of each kind, and the range of its width.
_KINDS = {
    "rimless": (0.2, 0.02, 0.06),
    "half": (0.2, 0.08, 0.35),
    "wire": (0.25, 0.06, 0.22),
    "thick": (0.35, 0.22, 0.75),
}


@dataclass(frozen=True)
class Rim:
    kind: str
    width: float
    shade: float  # of the material
    clear: bool  # most plastics are, in near infrared: they streak the skin instead of hiding it
    gloss: float

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Rim":
        kind = list(_KINDS)[rng.choice(len(_KINDS), p=[share for share, *_ in _KINDS.values()])]
        clear = kind == "rimless" or rng.random() < (0.55 if kind == "thick" else 0.2)
        shade = rng.uniform(0.02, 0.2) if rng.random() < 0.85 else rng.uniform(0.2, 0.65)
        gloss = rng.uniform(0.3, 2) if rng.random() < 0.7 else rng.uniform(0, 0.2)
        return cls(kind, rng.uniform(*_KINDS[kind][1:]), shade, clear, gloss)

    def draw(
        self,
        image: Floats,
        outside: Floats,
        around: Floats,
        radius: float,
        rng: np.random.Generator,
    ) -> Floats:
        """Paint the rim and the lens's ground edge in place; return how much they hide."""
        frame = np.zeros_like(image)
        near = np.flatnonzero(np.abs(outside) < _REACH)
        if not len(near):
            return frame
        # The frame stands in front of the plane of focus.
        softness = max(0.45 / radius, float(np.exp(rng.uniform(-5.5, -2.9)))) / _ROW
        rows = (outside.take(near) + _REACH) * (_FINE / _ROW) + (_FINE - 1) / 2
        # Rounding at random hides the columns, and gives the highlights their grain.
        columns = np.floor(around.take(near) * (_COLUMNS - 1.01) + rng.random(len(near), "f"))
        cells = (np.rint(rows) * _COLUMNS + columns).astype(np.intp)
        soft = (cv2.GaussianBlur(one, (1, 0), 0, sigmaY=softness) for one in self._strip(rng))
        gain, light, cover = (cv2.resize(one, None, fx=1, fy=_FINE).take(cells) for one in soft)
        behind = image.take(near)
        if self.clear:  # what is seen through it is smeared along it
            smeared = cv2.blur(image, (1 + int(radius / 4), 1 + int(radius / 10)))
            behind = blend(behind, np.asarray(smeared.take(near)), cover)
        image.ravel()[near] = behind * gain + light
        frame.ravel()[near] = cover.clip(0, 1)
        return frame

    def _strip(self, rng: np.random.Generator) -> list[Floats]:
        """What multiplies the picture behind, what is added to it, and what is hidden."""
        width = self.width * (1 + rng.uniform(0, 0.35) * np.sin(2 * np.pi * _AROUND) ** 3)
        body = step(width / 2 - np.abs(_ACROSS), _ROW)
        if self.kind == "half":
            body *= _UPPER
        # A strong lens shows its ground edge as rings, mostly at the side turned from the camera.
        depth = rng.uniform(0.04, 0.42) * (0.65 + 0.35 * np.cos(2 * np.pi * _AROUND + _phase(rng)))
        start = -self.width / 2 * (_UPPER if self.kind == "half" else 1)
        rings = step(depth / 2 - np.abs(_ACROSS - start + depth / 2), _ROW) * (1 - body)
        if self.kind in ("wire", "thick") and rng.random() < 0.5:
            rings *= 0
        contrast = rng.uniform(0.08, 0.4)
        gain = 1 + rings * (rng.uniform(-0.2, 0.2) + contrast * _streaks(rng))
        seam = bump(_ACROSS - start, rng.uniform(0.015, 0.04))
        gain *= 1 + rng.uniform(-0.6, 0.4) * seam
        light = rings * rng.uniform(0, 0.06)
        if self.clear:
            edges = bump(np.abs(_ACROSS) - width / 2, rng.uniform(0.02, 0.08))
            tone = rng.uniform(0.65, 1.25) + contrast * _streaks(rng) - rng.uniform(0, 0.5) * edges
            gain = blend(gain, tone.clip(0.1), body)
        else:
            rounding = 1 + rng.uniform(-0.6, 0.6) * _ACROSS / width + 0.15 * _streaks(rng)
            gain, light = gain * (1 - body), blend(light, self.shade * rounding.clip(0), body)
        cover = np.maximum(np.maximum(body, rings), step(seam - 0.2, 0.2))
        return [gain, light + self._highlights(rng) * (body + 0.4 * rings), cover]

    def _highlights(self, rng: np.random.Generator) -> Floats:
        """Broken lines, where the rim faces a lamp."""
        facing = np.zeros(_COLUMNS, np.float32)
        for middle in (0.25, 0.75, rng.random()):
            length = float(np.exp(rng.uniform(-5, -2.3)))
            facing += rng.random() * bump(_AROUND - rng.normal(middle, 0.05), length)
        ridge = bump(_ACROSS - rng.uniform(-0.4, 0.4) * self.width, 0.01 + 0.15 * self.width)
        lines = rng.random() * ridge + (_streaks(rng, 30) - 0.3).clip(0) ** 2 * rng.uniform(0, 2)
        return np.asarray(self.gloss * lines * (facing + 0.1 * rng.random() ** 3), np.float32)


def _phase(rng: np.random.Generator) -> float:
    return rng.uniform(0, 2 * np.pi)


def _streaks(rng: np.random.Generator, breaks: int = 12) -> Floats:
    """Noise of about unit variance that is drawn out along the rim."""
    lines = int(rng.integers(25, _ROWS))
    noise = rng.standard_normal((lines, int(rng.integers(4, 2 * breaks))), np.float32)
    noise = 0.7 * (noise + rng.standard_normal((lines, 1), np.float32))
    return np.asarray(cv2.resize(noise, (_COLUMNS, _ROWS)))
