"""Templates and comparators."""

from isoquality.recognition.templates import Candidate, Encoder, Gallery, Template, TemplateError

__all__ = ["Candidate", "Encoder", "Gallery", "Template", "TemplateError"]
