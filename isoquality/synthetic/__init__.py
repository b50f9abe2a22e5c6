"""Synthetic near-infrared eyes with exact ground truth."""

from isoquality.synthetic.eye import Eye, Glint
from isoquality.synthetic.renderer import Rendered, render
from isoquality.synthetic.sampling import random_eye

__all__ = ["Eye", "Glint", "Rendered", "random_eye", "render"]
