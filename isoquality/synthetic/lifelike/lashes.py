"""Lashes that grow in rows and gather in clumps, with the brow and stray hair."""

import numpy as np
from numpy.typing import NDArray

from isoquality.imaging.geometry import Floats
from isoquality.synthetic import hair
from isoquality.synthetic.anatomy import Face
from isoquality.synthetic.eye import Eye
from isoquality.synthetic.fields import step
from isoquality.synthetic.lifelike.traits import Traits, person_rng

_Curves = NDArray[np.inexact]


def draw_hair(
    eye: Eye, face: Face, traits: Traits, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """The cover of hair that can hide the iris, and of the brow and the lower lashes."""
    radius, shape, own = eye.iris.radius, face.u.shape, person_rng(eye.identity, 2)
    upper = _upper_lashes(eye, face, traits, own)
    if eye.hairs:
        centre = complex(eye.iris.x, eye.iris.y)
        upper = np.maximum(upper, hair.stray_hairs(shape, centre, radius, eye.hairs, rng))
    lower = _lower_lashes(eye, face, traits, own)
    return upper, np.maximum(own.uniform(0.35, 0.95) * lower, _brow(eye, face, own))


def _strands(face: Face, roots: _Curves, reach: _Curves, bend: _Curves, width: float) -> Floats:
    """Draw curves that are given in the face's frame, as u + iv."""
    lids, origin = face.lids, complex(face.lids.eye.iris.x, face.lids.eye.iris.y)
    roots, reach, bend = (lids.to_pixels(part.real, part.imag) for part in (roots, reach, bend))
    radius = lids.eye.iris.radius
    return hair.draw_strands(face.u.shape, roots, reach - origin, bend - origin, radius, width)


def _upper_lashes(eye: Eye, face: Face, traits: Traits, own: np.random.Generator) -> Floats:
    count, droop, lids = round(own.uniform(55, 130) * eye.lashes), eye.lash_droop, face.lids
    if traits.hooded:
        droop = 0.6 + 0.4 * droop  # the fold presses them down
    along = 1.85 * own.beta(1.5, 1.15, count) - 0.85
    u = (lids.centre + lids.half_width * along).astype(np.float32)
    rise = traits.upper_margin * (1 - 0.6 * along**2) + own.uniform(0, 0.1, count)
    roots = u + 1j * (lids.heights(u)[0] - rise)

    def drifting(spread: float, knots: int) -> Floats:
        """A random value that neighbours share."""
        values = np.interp(along, np.linspace(-1, 1, knots), own.normal(0, spread, knots))
        return values.astype(np.float32)

    size = traits.lash_length * (1 - 0.45 * (along - 0.35) ** 2) * own.uniform(0.45, 1.15, count)
    size *= 1 + drifting(0.2, 9)
    sideways = along * own.uniform(0.3, 1.1) + traits.lash_sweep + drifting(0.15, 14)
    sideways += own.normal(0, own.uniform(0.05, 0.2), count)
    down = 1.5 * droop - 0.4 + drifting(0.15, 7) + own.normal(0, 0.18, count) + 0.2 * along
    curl = 0.8 * (1 - droop) + own.normal(0, 0.1, count)
    reach = size * (0.7 * sideways + 1j * down)
    bend = size * (own.normal(0.1, 0.15) * sideways + own.normal(0, 0.08, count) - 1j * curl)
    if count:  # each lash's tip is drawn towards that of its clump's leader
        leaders = own.choice(count, count // 4 + 1)
        tips = roots + reach + bend
        nearest = leaders[abs(u[:, None] - u[leaders]).argmin(1)]
        reach = reach + traits.lash_clumping * (tips[nearest] - tips)
    mascara = 1 + 0.7 * eye.eyeliner
    cover = _strands(face, roots, reach, bend, own.uniform(0.012, 0.024) * mascara)
    return cover * step(face.below_upper * eye.iris.radius) if traits.hooded else cover


def _lower_lashes(eye: Eye, face: Face, traits: Traits, own: np.random.Generator) -> Floats:
    count, lids = round(own.uniform(10, 60) * min(eye.lashes, 1.3)), face.lids
    along = own.uniform(-0.6, 0.95, count)
    u = (lids.centre + lids.half_width * along).astype(np.float32)
    drop = traits.lower_margin * (1 - 0.6 * along**2) + own.uniform(0, 0.08, count)
    size = traits.lash_length * own.uniform(0.3, 0.7) * own.uniform(0.4, 1.2, count)
    sideways = along + own.normal(0.1, own.uniform(0.2, 0.7), count)
    reach = size * (0.7 * sideways + 1j * own.normal(own.uniform(-0.4, 0.7), 0.25, count))
    bend = size * (own.normal(0, 0.25, count) + 0.5j)
    roots = u + 1j * (lids.heights(u)[1] + drop)
    return _strands(face, roots, reach, bend, own.uniform(0.009, 0.017) * (1 + eye.eyeliner))


def _brow(eye: Eye, face: Face, own: np.random.Generator) -> Floats:
    count, height = int(own.integers(100, 900)), own.uniform(1.7, 3.6)
    along = own.uniform(-1.15, 1.3, count)
    thickness = own.uniform(0.12, 0.3) * (1.1 - 0.4 * along)
    v = own.uniform(0.2, 0.7) * (along - 0.2) ** 2 - height + thickness * own.normal(0, 1, count)
    roots = (
        face.lids.centre + face.lids.half_width * along + 1j * np.minimum(v, -eye.upper_lid - 0.4)
    )
    # Hairs stand up near the nose, and lie flat towards the temple.
    heading = np.exp(1j * (0.55 * along - 0.45 + own.normal(0, 0.25, count)))
    reach = heading * own.uniform(0.3, 0.7, count)
    return own.uniform(0.3, 0.95) * _strands(face, roots, reach, 0.2j * reach, 0.016)
