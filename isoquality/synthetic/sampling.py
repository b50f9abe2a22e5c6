"""Random eyes that cover the usual range of cameras and people."""

from dataclasses import replace

import numpy as np

from isoquality.imaging.geometry import Circle
from isoquality.synthetic.eye import Eye, Glint


def random_glints(rng: np.random.Generator) -> tuple[Glint, ...]:
    """None, a few lamps, a ring of them, or a window."""
    x, y = rng.normal(0, 0.2, 2).tolist()
    size, kind = rng.uniform(0.025, 0.075), rng.random()
    if kind < 0.1:
        return ()
    if kind < 0.28:
        # A headset's lamps ring the whole cornea.
        count, reach = (
            (14, rng.uniform(0.4, 0.9))
            if kind < 0.13
            else (rng.choice([4, 6, 8]), rng.uniform(0.12, 0.35))
        )
        ring = reach * np.exp(2j * np.pi * (np.arange(count) + rng.random()) / count)
        return tuple(Glint(x / 2 + at.real, y / 2 + at.imag, 0.7 * size) for at in ring.tolist())
    if kind < 0.38:
        aspect, strength = rng.uniform(0.5, 2), rng.uniform(0.35, 1)
        return (Glint(2 * x, 2 * y, rng.uniform(0.08, 0.22), aspect, strength),)
    apart = rng.uniform(0.08, 0.35)
    lamps = (Glint(x - apart, y, size), Glint(x + apart, y, size), Glint(-y, 2 * x, size / 2))
    return lamps[: rng.integers(1, 4)]


def in_visible_light(eye: Eye, rng: np.random.Generator) -> Eye:
    """The same eye as the grey of a colour picture: a darker iris, and skin of any tone."""
    sclera = rng.uniform(90, 235)
    iris = sclera * (0.08 + 0.5 * rng.random() ** 2.5)
    return replace(
        eye,
        pupil_level=iris * rng.uniform(0.25, 0.6 if iris > 0.3 * sclera else 1.05),
        pupil_ratio=min(eye.pupil_ratio, rng.uniform(0.3, 0.65)),
        iris_level=iris,
        sclera_level=sclera,
        skin_level=sclera * rng.uniform(0.35, 1.15),
        shading=rng.uniform(1, 1.8),
        limbus_width=rng.uniform(0.03, 0.12),
        lashes=eye.lashes + 0.4,
        eyeliner=max(eye.eyeliner, rng.uniform(-0.5, 0.6)),
    )


def random_eye(rng: np.random.Generator, width: int = 640, height: int = 480) -> Eye:
    """Choose the parameters of a lifelike open eye at random. Each defect occurs in a minority.

    Parameters
    ----------
    rng : numpy.random.Generator
        The source of randomness.
    width, height : int, optional
        The size of the image, in pixels.

    Returns
    -------
    Eye
        The parameters, for `render`.

    Examples
    --------
    >>> import numpy as np
    >>> from isoquality.synthetic import random_eye, render
    >>> render(random_eye(np.random.default_rng(0), 320, 240)).pixels.shape
    (240, 320)
    """

    def sometimes(share: float, low: float, high: float, otherwise: float = 0.0) -> float:
        return rng.uniform(low, high) if rng.random() < share else otherwise

    radius = height * rng.uniform(0.15, 0.28)
    x, y = width * rng.uniform(0.35, 0.65), height * rng.uniform(0.38, 0.62)
    ratio = sometimes(0.25, 0.1, 0.85, rng.uniform(0.22, 0.6))
    right, down = (np.clip(rng.normal(0, 0.05, 2), -0.18, 0.18) * (0.9 - ratio)).tolist()
    wobble = min(sometimes(0.1, 0.02, 0.1, 0.006), 0.12 * (1 - ratio) / ratio)
    harmonics = wobble * rng.uniform(0, 1, 5) * np.exp(2j * np.pi * rng.random(5)) / [1, 1, 2, 3, 4]
    gaze = rng.uniform(-1, 1, 2) * sometimes(0.2, 10, 30, 5)
    iris_level = rng.uniform(50, 170)
    sclera_level = min(245.0, iris_level * (1.12 + 1.15 * rng.random() ** 1.7))
    return Eye(
        width=width,
        height=height,
        iris=Circle(x, y, radius),
        identity=int(rng.integers(2**31)),
        seed=int(rng.integers(2**31)),
        side="left" if rng.random() < 0.5 else "right",
        pupil_ratio=ratio,
        pupil_offset=(right, down),
        pupil_harmonics=tuple(harmonics.tolist()),
        pupil_cloud=sometimes(0.06, 0.3, 1),
        gaze_azimuth=float(gaze[0]),
        gaze_elevation=float(0.7 * gaze[1]),
        roll=rng.normal(0, 6),
        upper_lid=sometimes(0.15, 0.1, 0.5, rng.uniform(0.45, 1.15)),
        lower_lid=sometimes(0.15, 0.4, 0.75, rng.uniform(0.7, 1.15)),
        lashes=sometimes(0.9, 0.4, 2),
        lash_droop=sometimes(0.4, 0.4, 1, rng.uniform(0, 0.4)),
        hairs=int(sometimes(0.06, 1, 9)),
        eyeliner=sometimes(0.15, 0.3, 1),
        glints=random_glints(rng),
        glasses=rng.random() < 0.2,
        pupil_level=iris_level * (0.05 + 0.45 * rng.random() ** 1.5),
        iris_level=iris_level,
        sclera_level=sclera_level,
        skin_level=min(310.0, sclera_level * rng.uniform(0.75, 1.45)),
        texture=sometimes(0.95, 0.3, 1.6),
        limbus_width=sometimes(0.95, 0.03, 0.17),
        shading=sometimes(0.92, 0.4, 1.4),
        defocus=radius * sometimes(0.2, 0.012, 0.04, rng.uniform(0.003, 0.012)),
        motion=radius * sometimes(0.1, 0.03, 0.15),
        motion_angle=rng.uniform(0, 180),
        noise=sometimes(0.15, 3, 8, rng.uniform(0.3, 3)),
        lifelike=True,
    )
