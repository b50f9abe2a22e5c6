"""Contact lenses, clear or printed, for the renderer and for drawing over real eyes."""

from isoquality.synthetic.lenses.lens import CLEAR_STYLES, PRINTED_STYLES, Lens, random_lens
from isoquality.synthetic.lenses.wearing import draw_lens

__all__ = ["CLEAR_STYLES", "PRINTED_STYLES", "Lens", "draw_lens", "random_lens"]
