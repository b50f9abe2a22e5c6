"""A focal stack, or a light field's refocused series → one image that is sharp everywhere."""

from isoquality.all_in_focus.fusion import Frame, Fused, fuse

__all__ = ["Frame", "Fused", "fuse"]
