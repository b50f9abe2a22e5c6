"""Templates, their stored form, and comparison one to one and one to many."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

import numpy as np

from isoquality.assessment.loaded_models import (
    ModelsChoice,
    SegmenterChoice,
    load_segmentation_stage,
    models_key,
)
from isoquality.assessment.sources import only_sample, samples_in
from isoquality.errors import ImageError, TemplateError
from isoquality.imaging.aspect import check_same_pixels, checked_pixel_aspect, with_square_pixels
from isoquality.imaging.geometry import Floats
from isoquality.imaging.image import Source, check_bit_depth
from isoquality.recognition.comparators.registry import (
    Comparator,
    Features,
    Layout,
    load_comparator,
)
from isoquality.segmentation import Segmentation

_MAGIC = b"isoquality template\n"
FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class Template:
    """What a comparator keeps of one sample. It is biometric data, and is not encrypted.

    Attributes
    ----------
    comparator : str
        The name of the comparator that made it.
    features : mapping of str to ndarray
        That comparator's arrays.
    """

    comparator: str
    features: Features

    def distance(self, reference: "Template") -> float:
        """Compare this template, as the probe, with one other.

        Parameters
        ----------
        reference : Template
            Made by the same comparator.

        Returns
        -------
        float
            Lower is more alike; NaN if the two have too little iris in common.
        """
        comparator = load_comparator(reference.comparator)
        own, other = (comparator.prepared(_checked(each, comparator)) for each in (self, reference))
        stacked = {name: np.ascontiguousarray(array)[None] for name, array in other.items()}
        return float(comparator.distances(own, stacked, np.zeros(1, np.intp))[0])

    def to_bytes(self) -> bytes:
        """Give the stored form.

        Returns
        -------
        bytes
            A line that names the format, a line of JSON, then the arrays, little-endian.
        """
        comparator = load_comparator(self.comparator)
        header = {"format": FORMAT_VERSION, "comparator": self.comparator}
        header["version"] = comparator.version
        if optional := [name for name in comparator.optional if name in self.features]:
            header["optional"] = optional
        line = json.dumps(header).encode()
        arrays = (
            self.features[name].astype(np.dtype(kind).newbyteorder("<")).tobytes()
            for name, (_, kind) in comparator.layout_with(optional).items()
        )
        return b"".join([_MAGIC, line, b"\n", *arrays])

    @classmethod
    def from_bytes(cls, content: bytes) -> "Template":
        """Read the stored form.

        Parameters
        ----------
        content : bytes
            What `to_bytes` returned, in this release or an earlier one.

        Returns
        -------
        Template
            The same template.
        """
        line, _, body = content.removeprefix(_MAGIC).partition(b"\n")
        comparator, layout = _read_header(line if is_template(content) else b"")
        sizes = [prod(shape) * np.dtype(kind).itemsize for shape, kind in layout.values()]
        if len(body) != sum(sizes):
            raise TemplateError(f"damaged template: {len(body)} bytes of data, not {sum(sizes)}")
        features = {}
        for (name, (shape, kind)), size in zip(layout.items(), sizes, strict=True):
            stored, body = np.frombuffer(body[:size], np.dtype(kind).newbyteorder("<")), body[size:]
            features[name] = stored.astype(kind).reshape(shape)
        return cls(comparator.name, features)


def is_template(content: bytes) -> bool:
    """Whether `content` starts as the stored form of a template."""
    return content.startswith(_MAGIC)


def _read_header(line: bytes) -> tuple[Comparator, Layout]:
    try:
        header = json.loads(line[:400])
        if header["format"] != FORMAT_VERSION:
            raise TemplateError(
                f"template format {header['format']}; this release reads {FORMAT_VERSION}"
            )
        comparator, version = load_comparator(header["comparator"]), header["version"]
        layout = comparator.layout_with(set(header.get("optional", ())))
    except (ValueError, KeyError, TypeError):
        raise TemplateError("not an isoquality template") from None
    if version != comparator.version:
        raise TemplateError(
            f"{comparator.name} template version {version}; this release reads {comparator.version}"
        )
    return comparator, layout


class Encoder:
    """Make templates from eye images.

    It loads its models once, and may be shared between threads.

    Parameters
    ----------
    comparator : {"iris-code", "regional", "lbp-src", "periocular", "fused"}, optional
        The method. Only templates of one comparator can be compared.
    segmenter, models, bit_depth, pixel_aspect : optional
        As for `Assessor`.

    Examples
    --------
    >>> import isoquality as iq
    >>> from isoquality.synthetic import Eye, render
    >>> first, second = (iq.Encoder().encode(render(Eye(seed=n)).pixels) for n in (1, 2))
    >>> first.distance(second) < 0.3
    True
    """

    def __init__(
        self,
        comparator: str = "iris-code",
        segmenter: SegmenterChoice = None,
        models: ModelsChoice = None,
        *,
        bit_depth: int | None = None,
        pixel_aspect: float | None = None,
    ) -> None:
        check_bit_depth(bit_depth)
        self._pixel_aspect = checked_pixel_aspect(pixel_aspect)
        self._comparator, self._bit_depth = load_comparator(comparator), bit_depth
        self._segment = load_segmentation_stage(segmenter, models_key(models))

    def encode(self, source: Source, segmentation: Segmentation | None = None) -> Template:
        """Make the template of one image.

        Parameters
        ----------
        source : path, bytes, ndarray or Image
            An image, or a record that holds one.
        segmentation : Segmentation, optional
            Your own circles and mask, in place of the segmenter's.

        Returns
        -------
        Template
            The comparator's features.

        Raises
        ------
        ImageError
            If the image shows no iris, or too little of one.
        """
        check_same_pixels(source, segmentation, self._pixel_aspect)
        samples = samples_in(source, bit_depth=self._bit_depth)
        sample = only_sample(samples, "encode the `upright_image` of each")
        if sample.decode is None:
            raise ImageError(f"{sample.source}: this record's eye was not captured")
        image = with_square_pixels(sample.decode(), self._pixel_aspect)
        segmentation = self._segment(image, segmentation)
        if segmentation is None:
            raise ImageError(f"{image.name}: no iris found")
        features = self._comparator.encode(image, segmentation)
        if features is None:
            raise ImageError(f"{image.name}: too little of the iris shows to make a template")
        return Template(self._comparator.name, features)


class Candidate(NamedTuple):
    """One result of a search.

    Attributes
    ----------
    name : str
        The reference's name in the gallery.
    distance : float
        Its distance from the probe.
    """

    name: str
    distance: float


class Gallery:
    """Named reference templates, laid out for one-to-many search.

    Parameters
    ----------
    references : mapping of str to Template
        At least one, all made by the same comparator. They are copied.
    """

    def __init__(self, references: Mapping[str, Template]) -> None:
        if not references:
            raise TemplateError("a gallery needs at least one template")
        self.names = tuple(references)
        self._comparator = load_comparator(references[self.names[0]].comparator)
        checked = (_checked(each, self._comparator) for each in references.values())
        self._features = self._comparator.stacked(checked, len(references))

    def distances(self, probe: Template) -> Floats:
        """Compare a probe with every reference.

        Parameters
        ----------
        probe : Template
            Made by the gallery's comparator.

        Returns
        -------
        1-D ndarray of float32
            The distances in the order of `names`; NaN where a comparison fails.
        """
        own = self._comparator.prepared(_checked(probe, self._comparator))
        return self._comparator.distances(own, self._features, np.arange(len(self.names)))

    def search(self, probe: Template, top: int = 10) -> list[Candidate]:
        """Find the references nearest to a probe.

        Parameters
        ----------
        probe : Template
            Made by the gallery's comparator.
        top : int, optional
            The most candidates to return.

        Returns
        -------
        list of Candidate
            Names and distances, nearest first. Apply a threshold before calling one a match.
        """
        distances = self.distances(probe)
        nearest = np.argsort(distances, kind="stable")[: max(top, 0)]
        nearest = nearest[np.isfinite(distances[nearest])]
        return [Candidate(self.names[index], float(distances[index])) for index in nearest]


def _checked(template: Template, expected: Comparator) -> Features:
    if template.comparator != expected.name:
        raise TemplateError(f"cannot compare {template.comparator} with {expected.name}")
    found = {name: (array.shape, array.dtype) for name, array in template.features.items()}
    if found != expected.layout_with(found):
        raise TemplateError(f"these are not the features of a template of {expected.name}")
    return template.features
