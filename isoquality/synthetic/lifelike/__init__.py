"""A face with the detail of a photograph, for training networks that must work on real eyes."""

from isoquality.synthetic.lifelike.layers import draw_lifelike

__all__ = ["draw_lifelike"]
