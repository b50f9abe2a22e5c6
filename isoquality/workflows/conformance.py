"""`conformance run` and `conformance check` as library calls."""

from collections.abc import Iterable
from pathlib import Path
from typing import get_args

from isoquality._util.progress import Progress, no_progress
from isoquality._util.settings import choice
from isoquality.assessment.loaded_models import ModelsChoice
from isoquality.conformance.suite.cases import Level
from isoquality.conformance.suite.check import check_results
from isoquality.conformance.suite.results import SuiteResult
from isoquality.conformance.suite.run import run_suite
from isoquality.output.conformance_report import write_reports
from isoquality.workflows.report_paths import checked_outputs

_LEVELS: tuple[Level, ...] = get_args(Level)


def run_conformance(
    levels: str | Iterable[str] | None = None,
    *,
    html: str | Path | None = None,
    junit: str | Path | None = None,
    segmenter: str | None = None,
    models: ModelsChoice = None,
    jobs: int | None = None,
    progress: Progress = no_progress,
) -> SuiteResult:
    """Test this installation on the conformance suite, as `isoquality conformance run` does.

    The suite is isoquality's, not ISO's, and passing it is no certification.

    Parameters
    ----------
    levels : str or iterable of str, optional
        Any of "formulas", "end-to-end" and "records". If none is given, all three are run.
    html : path, optional
        Where to write a page that lists every failure.
    junit : path, optional
        Where to write JUnit XML.
    segmenter : str, optional
        The segmenter for the end-to-end level, as for `Assessor`.
    models : Models, path, "open" or "none", optional
        The models for the end-to-end level, as for `Assessor`.
    jobs : int, optional
        The number of processes for the end-to-end level; by default one per core.
    progress : callable, optional
        Called as ``progress(items, total, label)`` for each level; it must yield the items.

    Returns
    -------
    SuiteResult
        `passed` is the verdict, and `groups` has the results of each metric and record format.

    Examples
    --------
    >>> from isoquality.workflows.conformance import run_conformance
    >>> result = run_conformance("records")
    >>> result.passed, result.groups[0].name
    (True, 'iso19794-6-2011')
    """
    names = [levels] if isinstance(levels, str) else levels or ()
    chosen = [choice(name, _LEVELS, "level") for name in names] or _LEVELS
    outputs = checked_outputs(html, junit, inputs=[])
    result = run_suite(chosen, segmenter=segmenter, models=models, jobs=jobs, progress=progress)
    write_reports(result, *outputs)
    return result


def check_conformance(
    results: str | Path,
    level: str = "end-to-end",
    *,
    html: str | Path | None = None,
    junit: str | Path | None = None,
    name: str | None = None,
    version: str | None = None,
) -> SuiteResult:
    """Compare another implementation's CSV file of results with the suite's expected values."""
    outputs = checked_outputs(html, junit, inputs=[results])
    result = check_results(results, choice(level, _LEVELS, "level"), name=name, version=version)
    write_reports(result, *outputs)
    return result
