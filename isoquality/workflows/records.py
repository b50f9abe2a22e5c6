"""`record check` as a library call."""

from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from isoquality._util.parameters import parameter
from isoquality._util.progress import Progress, no_progress
from isoquality.errors import SettingsError
from isoquality.records.checking import CheckReport, check_record
from isoquality.records.reading import RecordSource

if TYPE_CHECKING:  # Levels 1 and 2 load no models
    from isoquality.assessment.loaded_models import ModelsChoice


def check_records(
    files: RecordSource | Iterable[RecordSource],
    *,
    level: int = 3,
    profile: str | None = None,
    strict: bool = False,
    html: str | Path | None = None,
    pdf: str | Path | None = None,
    details: str | Path | None = None,
    segmenter: str | None = None,
    models: "ModelsChoice" = None,
    progress: Progress = no_progress,
) -> Iterator[CheckReport]:
    """Check iris records against their formats, as `isoquality record check` does.

    Parameters
    ----------
    files : path, bytes or iterable of them
        Records in any supported format.
    level : {2, 3}, optional
        Level 2 checks the fields and decodes the images. Level 3 also segments each image, and
        checks its margins, centring and masks.
    profile : {"mosip", "mosip-registration", "mosip-authentication"}, optional
        An application profile that the records must also meet.
    strict : bool, optional
        Whether a warning fails a record, as an error always does.
    html, pdf : path, optional
        Where to write a report that lists every check with its outcome. With either, all files
        are checked before the function returns.
    details : path, optional
        A TOML file with the laboratory, operator, date and set-up, for that report's cover.
    segmenter : str, optional
        The segmenter for Level 3, as for `Assessor`.
    models : Models, path, "open" or "none", optional
        The models for Level 3, as for `Assessor`.
    progress : callable, optional
        Called as ``progress(items, total, label)``; it must yield the items.

    Returns
    -------
    iterator of CheckReport
        One report for each file, in order, made as the iterator advances. A file that cannot be
        read gets the verdict "unreadable" and raises no error.

    Examples
    --------
    >>> from isoquality.workflows.records import check_records
    >>> from isoquality.packing import Packing, pack_to_file
    >>> from isoquality.synthetic import Eye, render
    >>> _ = pack_to_file("eye.iir", {"left": render(Eye()).pixels}, Packing("iso19794-6-2011"))
    >>> [report.verdict for report in check_records(["eye.iir", "absent.iir"])]
    ['pass', 'unreadable']
    """
    if level not in (2, 3):
        raise SettingsError(f"{parameter('level')} must be 2 or 3, not {level!r}")
    level3 = None
    if level == 3:  # imported here because Level 2 needs no segmenter
        from isoquality.assessment.assessor import Assessor
        from isoquality.conformance.level3 import Level3

        level3 = Level3(Assessor(segmenter=segmenter, models=models).segment)
    if isinstance(files, str | PathLike | bytes | bytearray | memoryview):
        files = [files]
    sources = list(files)
    reports = (
        check_record(source, profile=profile, level3=level3, strict=strict)
        for source in progress(sources, len(sources), "checking")
    )
    if not (html or pdf):
        if details:
            needs = f"{parameter('html')} or {parameter('pdf')}"
            raise SettingsError(f"{parameter('details')} needs {needs}")
        return reports
    settings = [
        ("Checked", f"Levels 1 to {level}" + "; warnings fail too" * strict),
        ("Profile", profile or "none"),
    ]
    return iter(_write_report(sources, reports, html, pdf, details, profile, settings))


def _write_report(
    sources: list[RecordSource],
    reports: Iterable[CheckReport],
    html: str | Path | None,
    pdf: str | Path | None,
    details: str | Path | None,
    profile: str | None,
    settings: list[tuple[str, str]],
) -> list[CheckReport]:
    from isoquality.conformance.checklist import checklist
    from isoquality.conformance.details import Details, load_details
    from isoquality.output.html import pdf_renderer
    from isoquality.output.record_report import write_record_report
    from isoquality.workflows.report_paths import checked_outputs

    if not sources:
        raise SettingsError("a report needs at least one record")
    inputs = [Path(one) for one in (*sources, details) if isinstance(one, str | PathLike)]
    outputs = checked_outputs(html, pdf, inputs)
    declared = load_details(details) if details else Details()
    if pdf:
        pdf_renderer()
    lists = [checklist(*pair, profile) for pair in zip(sources, reports, strict=True)]
    write_record_report(lists, *outputs, declared, settings)
    return [one.report for one in lists]
