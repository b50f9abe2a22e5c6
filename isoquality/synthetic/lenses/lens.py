"""The parameters of a contact lens."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from isoquality._util.settings import suggestion
from isoquality.errors import SettingsError

PRINTED_STYLES = (
    "grid", "hexagons", "rings", "stipple", "islands", "spokes", "dashes", "mesh", "rim", "inkjet",
    "costume",
)  # fmt: skip
CLEAR_STYLES = ("soft", "rigid")


@dataclass(frozen=True)
class Lens:
    """A contact lens, for `Eye` or `draw_lens`. Lengths are in iris radii.

    Parameters
    ----------
    style : str
        One of `PRINTED_STYLES` or `CLEAR_STYLES`.
    seed : int
        Selects the design within the style: the inks, the pitch of the screen and the clear centre.
    offset : tuple of float
        How far the lens has slid from the iris centre, as x and y.
    size : float
        The outer radius of the print.
    turn : float
        The lens's rotation, in degrees.
    """

    style: str = "grid"
    seed: int = 0
    offset: tuple[float, float] = (0.0, 0.03)
    size: float = 1.04
    turn: float = 0.0

    def __post_init__(self) -> None:
        if self.style not in (known := [*PRINTED_STYLES, *CLEAR_STYLES]):
            raise SettingsError(
                f"unknown lens style '{self.style}': {suggestion(self.style, known)}"
            )


def random_lens(rng: np.random.Generator, styles: Sequence[str] = PRINTED_STYLES) -> Lens:
    """Choose a lens, and how it sits on the eye, at random.

    Parameters
    ----------
    rng : numpy.random.Generator
        The source of randomness.
    styles : sequence of str, optional
        The styles to choose from.

    Returns
    -------
    Lens
        The parameters.

    Examples
    --------
    >>> import numpy as np
    >>> from isoquality.synthetic.lenses import random_lens
    >>> random_lens(np.random.default_rng(0), ["mesh"]).style
    'mesh'
    """
    right, down = rng.normal(0, 0.09 if rng.random() < 0.2 else 0.035, 2).tolist()
    style, seed = str(rng.choice(styles)), int(rng.integers(2**31))
    return Lens(style, seed, (right, down), rng.uniform(0.93, 1.12), rng.uniform(0, 360))
