"""`Assessor` and `assess`: a source in, an `Assessment` out."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from isoquality._util.parameters import parameter
from isoquality._util.text import encodable
from isoquality._version import __version__
from isoquality.assessment.detection import check_detectors
from isoquality.assessment.eye_samples import split_into_eyes
from isoquality.assessment.loaded_models import (
    ModelsChoice,
    SegmenterChoice,
    load_stages,
    models_key,
    own_model_files,
)
from isoquality.assessment.pipeline import analyse_image, analyse_located
from isoquality.assessment.results import Assessment, ImageSize, RunSettings, Versions
from isoquality.assessment.sources import Sample, only_sample, samples_in
from isoquality.detectors import Detection, Detector
from isoquality.errors import SettingsError
from isoquality.glasses import Glasses
from isoquality.imaging.aspect import check_same_pixels, checked_pixel_aspect, with_square_pixels
from isoquality.imaging.decoding.raw import raw_shape
from isoquality.imaging.geometry import Circle
from isoquality.imaging.image import Image, Source, check_bit_depth
from isoquality.policy import DEFAULT, Policy, Reason, reason_codes
from isoquality.policy.loading import policy_and_files
from isoquality.segmentation import Segmentation


@dataclass(frozen=True)
class Examined:
    """A result together with the image and the segmentation that it was made from.

    Attributes
    ----------
    result : Assessment
        The measurements and the verdict.
    image : Image or None
        None for an eye that was not captured or could not be read.
    segmentation : Segmentation or None
        None if no iris was found.
    """

    result: Assessment
    image: Image | None = None
    segmentation: Segmentation | None = None


class Assessor:
    """Measure and judge samples, with a policy and models that are loaded once.

    Loading takes tens of milliseconds and a 640×480 image a few, on the calling thread. An
    assessor may be shared between threads, and pickled for other processes.

    Parameters
    ----------
    policy : str, path or Policy, optional
        A built-in name, a TOML file or a loaded policy.
    segmenter : {"neural", "fast", "robust", "face"} or callable, optional
        A callable takes an `Image` and returns a `Segmentation`, or None for no iris. The default
        is "neural", or "robust" without models.
    models : Models, path, "open" or "none", optional
        Your own models in place of the default ones. "open" selects those that saw no real image,
        and "none" loads no weights.
    bit_depth : int, optional
        How many bits are used in 16-bit images that do not say.
    pixel_aspect : float, optional
        A pixel's width over its height, 0.5 to 2, for a camera whose pixels are not square. Each
        image's width is scaled by it, and results and segmentations refer to the scaled image.
    detectors : iterable of Detector, optional
        Your own detectors. What one finds rejects the sample, unless the policy says otherwise.
    raw : str, optional
        "WIDTHxHEIGHT": read as bare pixels all files and bytes not named as an image or a record.
    both_eyes : bool, optional
        Each image is a frame of both eyes, for which `assess_all` gives two labelled results.
    mirrored : bool, optional
        With `both_eyes`: the camera mirrors, so the picture's left eye is the person's left.

    Examples
    --------
    >>> import isoquality as iq
    >>> from isoquality.synthetic import Eye, render
    >>> assessor = iq.Assessor("verification")
    >>> assessor.assess(render(Eye()).pixels).decision
    'accept'
    """

    def __init__(
        self,
        policy: str | os.PathLike[str] | Policy = DEFAULT,
        *,
        segmenter: SegmenterChoice = None,
        models: ModelsChoice = None,
        bit_depth: int | None = None,
        pixel_aspect: float | None = None,
        detectors: Iterable[Detector] = (),
        raw: str | None = None,
        both_eyes: bool = False,
        mirrored: bool = False,
    ) -> None:
        if mirrored and not both_eyes:
            raise SettingsError(f"{parameter('mirrored')} needs {parameter('both_eyes')}")
        check_bit_depth(bit_depth)
        self.raw_shape = None if raw is None else raw_shape(raw)
        pixel_aspect = checked_pixel_aspect(pixel_aspect)
        own, folder = tuple(detectors), models_key(models)
        check_detectors(own)
        self._options: dict[str, Any] = {
            "segmenter": segmenter, "models": folder, "bit_depth": bit_depth, "detectors": own,
            "pixel_aspect": pixel_aspect, "raw": raw, "both_eyes": both_eyes, "mirrored": mirrored,
        }  # fmt: skip
        loaded, policy_files = policy_and_files(policy)
        self.stages = load_stages(loaded, segmenter, folder, own)
        self.policy = self.stages.policy
        # No output may replace these.
        self.input_files = [os.fspath(path) for path in (*policy_files, *own_model_files(folder))]
        self.detector_names = tuple(d.name for d in self.stages.detectors if d.name != "glasses")
        self.settings = RunSettings(
            segmenter=self.stages.segment.name,
            bit_depth=bit_depth,
            both_eyes="mirrored" if mirrored else "direct" if both_eyes else None,
            pixel_aspect=pixel_aspect,
        )
        self.versions = Versions(
            library=__version__, models=self.stages.models_version, policy=self.policy.identity
        )

    def assess(
        self, source: Source, segmentation: Segmentation | None = None, *, name: str | None = None
    ) -> Assessment:
        """Assess one image.

        Parameters
        ----------
        source : path, bytes, ndarray or Image
            An image, or a record that holds one.
        segmentation : Segmentation, optional
            Your own circles and mask, in place of the segmenter's.
        name : str, optional
            What the result and any error call the source.

        Returns
        -------
        Assessment
            The measurements and the verdict.
        """
        return self.examine(source, segmentation, name=name).result

    def assess_all(self, source: Source) -> list[Assessment]:
        """Assess every image in a source.

        Parameters
        ----------
        source : path, bytes, ndarray or Image
            An image or a record.

        Returns
        -------
        list of Assessment
            One result for an image, or two with `both_eyes`, and one for each representation of
            a record.
        """
        return [examine_sample(self, sample).result for sample in samples_for(self, source)]

    def examine(
        self, source: Source, segmentation: Segmentation | None = None, *, name: str | None = None
    ) -> Examined:
        """Assess one image, and keep its pixels and segmentation.

        Parameters
        ----------
        source, segmentation, name : as for `assess`
            The image, your own segmentation if any, and the name for messages.

        Returns
        -------
        Examined
            The result, the decoded image and its segmentation.
        """
        check_same_pixels(source, segmentation, self.settings.pixel_aspect)
        sample = only_sample(samples_for(self, source, name), "use assess_all")
        return examine_sample(self, sample, segmentation)

    def segment(self, image: Image) -> Segmentation | None:
        """Find the iris, without measuring it.

        Parameters
        ----------
        image : Image
            As `load_image` returns it.

        Returns
        -------
        Segmentation or None
            None if there is no iris.
        """
        return self.stages.segment(with_square_pixels(image, self.settings.pixel_aspect))

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker process loads its own models."""
        return partial(Assessor, **self._options), (self.policy,)


def assess(
    source: Source,
    segmentation: Segmentation | None = None,
    *,
    policy: str | os.PathLike[str] | Policy = DEFAULT,
    segmenter: SegmenterChoice = None,
    models: ModelsChoice = None,
    bit_depth: int | None = None,
    pixel_aspect: float | None = None,
    detectors: Iterable[Detector] = (),
) -> Assessment:
    """Measure one iris image, and accept or reject it.

    Parameters
    ----------
    source : path, bytes, ndarray or Image
        An image, or a record that holds one.
    segmentation : Segmentation, optional
        Your own circles and mask, in place of the segmenter's.
    policy, segmenter, models, bit_depth, pixel_aspect, detectors : optional
        As for `Assessor`.

    Returns
    -------
    Assessment
        The measurements and the verdict.

    Examples
    --------
    >>> import isoquality as iq
    >>> from isoquality.synthetic import Eye, render
    >>> result = iq.assess(render(Eye(upper_lid=0.15, lower_lid=0.75)).pixels)
    >>> result.decision, result.advice
    ('reject', 'Open your eye wider')
    """
    assessor = Assessor(
        policy,
        segmenter=segmenter,
        models=models,
        bit_depth=bit_depth,
        pixel_aspect=pixel_aspect,
        detectors=detectors,
    )
    return assessor.assess(source, segmentation)


def samples_for(assessor: Assessor, source: Source, name: str | None = None) -> list[Sample]:
    """The samples in a source, to be decoded with the assessor's settings."""
    samples = samples_in(
        source, bit_depth=assessor.settings.bit_depth, raw=assessor.raw_shape, name=name
    )
    samples = [sample.squared(assessor.settings.pixel_aspect) for sample in samples]
    if view := assessor.settings.both_eyes:
        return split_into_eyes(samples, assessor.stages.segment, view == "mirrored")
    return samples


def examine_sample(
    assessor: Assessor, sample: Sample, segmentation: Segmentation | None = None
) -> Examined:
    """Decode one sample, run the pipeline, and put what it found into a result."""
    if sample.decode is None:
        return Examined(_result(assessor, sample, status="not_captured", decision=None))
    image = sample.decode()
    found, measurements, detections, score, verdict = (
        analyse_located(image, assessor.stages, sample.located)
        if sample.located
        else analyse_image(image, assessor.stages, segmentation, cropped=sample.cropped)
    )
    settings = assessor.settings
    if segmentation is not None:
        settings = settings.model_copy(update={"segmenter": "caller"})
    glasses = detections.answers["glasses"]
    result = _result(
        assessor,
        sample,
        status="ok" if found else "no_iris",
        decision="reject" if verdict.reasons else "accept",
        score=score,
        reasons=verdict.reasons,
        warnings=(*verdict.warnings, _unverified()) if sample.unverified else verdict.warnings,
        image=ImageSize(width=image.grey.shape[1], height=image.grey.shape[0]),
        iris=_with_plain_floats(found.iris) if found else None,
        pupil=_with_plain_floats(found.pupil) if found else None,
        metrics=measurements.metrics,
        occlusion=measurements.occlusion,
        estimates=measurements.estimates,
        glasses=glasses if isinstance(glasses, Glasses) else None,
        detections={name: detections.answers[name] for name in assessor.detector_names},
        settings=settings,
    )
    return Examined(result, image, found)


def error_result(assessor: Assessor, sample: Sample, message: str) -> Assessment:
    """The row of a sample that could not be assessed."""
    return _result(assessor, sample, status="error", decision="error", error=encodable(message))


def _result(assessor: Assessor, sample: Sample, **fields: Any) -> Assessment:
    # Every row names every detector, so that all rows of a run have the same columns.
    if "detections" not in fields:
        fields["detections"] = dict.fromkeys(assessor.detector_names, Detection.of(None))
    return Assessment(
        source=encodable(sample.source),
        representation=sample.representation,
        eye=sample.eye,
        versions=assessor.versions,
        **{"settings": assessor.settings} | fields,
    )


def _unverified() -> Reason:
    code, cause = "unverified_signature", "present"
    return Reason(
        code=code, value=None, limit=None, advice=reason_codes()[code][cause], cause=cause
    )


def _with_plain_floats(circle: Circle) -> Circle:
    """A caller's circle may hold numpy's numbers, which JSON cannot."""
    return Circle(float(circle.x), float(circle.y), float(circle.radius))
