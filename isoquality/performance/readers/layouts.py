"""Score files in each layout → `Comparisons`."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from itertools import islice

import numpy as np
import polars as pl

from isoquality._util import tables
from isoquality._util.numbers import NO_NUMBER, parse_numbers
from isoquality._util.parameters import parameter
from isoquality._util.text_files import open_text
from isoquality.errors import SettingsError, TableError
from isoquality.performance.comparisons import (
    BONA_FIDE,
    EYE,
    NAME,
    SUBJECT,
    Comparisons,
    Kind,
)
from isoquality.performance.options import Options
from isoquality.performance.readers.blocks import (
    BLOCK_ROWS,
    is_parquet,
    note_table,
    open_columns,
    text,
)
from isoquality.performance.readers.candidates import read_candidates
from isoquality.performance.readers.collector import Collector
from isoquality.performance.readers.input_file import ROW, InputFile
from isoquality.performance.readers.lists import PAIR_COLUMNS, is_summary_label, list_blocks

MAX_HISTOGRAM_SCORES = 200_000_000
SPECIES = "probe_attack_type"

InputFiles = Mapping[str, InputFile]


def read_comparisons(options: Options, sources: InputFiles) -> Comparisons:
    """`sources` holds the files by the name of their option."""
    given = {"scores", "mated", "non_mated"} & sources.keys()
    scores, mated, non_mated = map(parameter, ("scores", "mated", "non_mated"))
    if options.subject_pattern and options.layout != "csv":
        raise SettingsError(f"{parameter('subject_pattern')} needs the layout 'csv'")
    if options.layout == "candidates":
        needed, usage = {"scores", "mated"}, f"{scores}, and {mated} with 'probe reference' pairs"
    elif options.layout == "pyeer-histogram":
        needed, usage = {"mated", "non_mated"}, f"{mated} and {non_mated}"
    elif options.layout != "csv":
        needed, usage = {"scores"}, f"one {scores} file"
    elif given == {"mated", "non_mated"}:
        return (_named_lists if options.subject_pattern else _lists)(options, sources)
    else:
        needed, usage = {"scores"}, f"either {scores}, or both {mated} and {non_mated}"
    if given != needed:
        raise SettingsError(f"the layout '{options.layout}' needs {usage}")
    if options.subject_pattern and not _has_header(sources["scores"]):
        return _named_lists(options, sources)
    return _READERS[options.layout](options, sources)


def _has_header(source: InputFile) -> bool:
    if is_parquet(source.path):
        return True
    try:
        tables.open_table(source.path, PAIR_COLUMNS)
    except TableError:
        return False
    return True


def _named_lists(options: Options, sources: InputFiles) -> Comparisons:
    """Lines of `probe reference score`, with the subjects taken from the names by a pattern."""
    collector = Collector(options, {NAME: "probe"}, {NAME: "reference"}, comparable=True)
    lengths = {}
    for name in sorted({"scores", "mated", "non_mated"} & sources.keys()):
        lengths[name] = 0
        for frame in list_blocks(sources[name], PAIR_COLUMNS):
            collector.add(sources[name], frame, Kind.NON_MATED)
            lengths[name] += frame.height
    comparisons = collector.finish(sources[next(iter(lengths))])
    if "mated" in lengths:
        mated, non_mated = np.split(comparisons.kind, [lengths["mated"]])
        for name, wrong in (
            ("mated", mated == Kind.NON_MATED),
            ("non_mated", non_mated == Kind.MATED),
        ):
            if wrong.any():
                raise TableError(
                    f"{sources[name].path}: by {parameter('subject_pattern')}, {wrong.sum():,} of "
                    f"its pairs are not {name.replace('_', '-')}: check the pattern"
                )
    return comparisons


def _lists(options: Options, sources: InputFiles) -> Comparisons:
    collector = Collector(options)
    for name, kind in (("mated", Kind.MATED), ("non_mated", Kind.NON_MATED)):
        histogram = kind is Kind.NON_MATED and options.layout == "pyeer-histogram"
        source = sources[name]
        rows = 0
        for frame in _histogram(source) if histogram else list_blocks(source):
            collector.add(source, frame, kind)
            rows += frame.height
        if not rows:
            raise TableError(f"{source.path}: there are no {name.replace('_', '-')} scores")
    return collector.finish(sources["mated"])


def _histogram(source: InputFile) -> Iterator[pl.DataFrame]:
    """Line k, from 0, holds how many scores equal k."""
    frames = list(list_blocks(source, ["score"]))
    if not frames:
        return
    frame = pl.concat(frames)
    counts = frame["score"].fill_nan(None)
    whole = ((counts >= 0) & (counts % 1 == 0)).fill_null(False)
    source.raise_if_any(frame, ~whole, "score", "{} is not a count: is this a list of scores?")
    source.raise_if_any(
        frame, frame[ROW].diff() > 1, ROW, "a histogram cannot have a blank line above"
    )
    if counts.sum() > MAX_HISTOGRAM_SCORES:
        raise TableError(f"{source.path}: more than the limit of {MAX_HISTOGRAM_SCORES:,} scores")
    scores = np.repeat(np.arange(frame.height, dtype=np.uint32), counts.cast(pl.Int64).to_numpy())
    for start in range(0, len(scores), BLOCK_ROWS):
        yield pl.DataFrame({"score": scores[start : start + BLOCK_ROWS].astype(np.float64)})


def _bob2(options: Options, sources: InputFiles) -> Comparisons:
    source, collector = sources["scores"], Collector(options)
    for frame in list_blocks(source, ["label", "score"]):
        label = parse_numbers(frame["label"])
        known = ((label == 1) | (label == -1) | (label == 0)).fill_null(False)
        source.raise_if_any(frame, ~known, "label", "the label {} is not 1 (mated), or -1 or 0")
        collector.add(source, frame, (label != 1).to_numpy().view(np.uint8))
    return collector.finish(source)


def _bob_columns(options: Options, sources: InputFiles) -> Comparisons:
    model = ["model_label"] if options.layout == "bob5" else []
    probe = {SUBJECT: "real_id", NAME: "test_label"}
    reference = {SUBJECT: "claimed_id", NAME: model[0] if model else "claimed_id"}
    source, collector = sources["scores"], Collector(options, probe, reference)
    for frame in list_blocks(source, ["claimed_id", *model, "real_id", "test_label", "score"]):
        collector.add(source, frame, Kind.NON_MATED)
    return collector.finish(source)


def _named_columns(options: Options, sources: InputFiles) -> Comparisons:
    """The `csv` and `bob-csv` layouts, which differ in their column names."""
    source, ours = sources["scores"], options.layout == "csv"
    prefixes = ("probe", "reference") if ours else ("probe", "bio_ref")
    subject = "subject" if ours else "subject_id"
    required = [*(f"{prefix}_{subject}" for prefix in prefixes), "score"]
    columns = open_columns(source, PAIR_COLUMNS if options.subject_pattern else required)
    probe, reference = (_side(columns.names, prefix, subject) for prefix in prefixes)
    if options.subject_pattern and SUBJECT in probe | reference:
        raise SettingsError(
            f"{source.path}: it names its subjects, so {parameter('subject_pattern')} has no use"
        )
    if (EYE in probe) != (EYE in reference):
        raise TableError(f"{source.path}: the eye is given for one side of a comparison only")
    asked = [*options.groups, *(name.partition(":")[0] for name in options.quality_columns)]
    taken = {*probe.values(), *reference.values(), "score"}
    conditions = {*map(tables.column_name, asked)} & {*columns.names} - taken
    conditions |= {SPECIES} & {*columns.names}
    collector = Collector(options, probe, reference, sorted(conditions), comparable=ours)
    for frame in columns.blocks(["score"]):
        kind = np.full(frame.height, Kind.NON_MATED, np.uint8)
        if SPECIES in columns.names:
            species = text(frame, SPECIES).str.strip_chars().str.to_lowercase()
            attack = ~species.is_in(NO_NUMBER) & ~species.str.contains(BONA_FIDE)
            kind[frame.select(attack).to_series()] = Kind.ATTACK
        collector.add(source, frame, kind)
    comparisons = collector.finish(source)
    comparisons.species = comparisons.conditions.pop(SPECIES, None)
    return comparisons


def _side(names: list[str], prefix: str, subject: str) -> dict[str, str]:
    own = {name.removeprefix(f"{prefix}_"): name for name in names if name.startswith(f"{prefix}_")}
    own.pop("attack_type", None)
    side = {SUBJECT: own.pop(subject)} if subject in own else {}
    if "eye" in own:
        side[EYE] = own.pop("eye")
    sample_names = [own.pop(name) for name in ("key", "template_id", "reference_id") if name in own]
    if prefix in names or sample_names:
        side[NAME] = prefix if prefix in names else sample_names[0]
    return side | own


def _matrix(options: Options, sources: InputFiles) -> Comparisons:
    """A probe per row and a reference per column; equal names are mated."""
    source = sources["scores"]
    table = _matrix_header(source)
    note_table(source, table)
    references = pl.Series(table.header[1:])
    # Ignore letter case, unless two references differ only in case.
    fold = references.str.to_lowercase().n_unique() == references.n_unique()
    probe, reference = {SUBJECT: "subject", NAME: "probe"}, {SUBJECT: "owner", NAME: "column"}
    collector = Collector(options, probe, reference)
    seen: Counter[str] = Counter()
    with open_text(source.path) as file:
        rows = islice(tables.records(source.path, file, table.separator), table.header_row, None)
        while batch := list(islice(rows, 1 + BLOCK_ROWS // len(references))):
            filled = [(number, cells) for number, cells in batch if any(map(str.strip, cells))]
            source.blank_rows += len(batch) - len(filled)
            if filled:
                frame = _matrix_cells(table, filled, references, seen)
                frame = frame.with_columns(source.numbers_in_block(frame, "score"), owner="column")
                if fold:
                    frame = frame.with_columns(pl.col("subject", "owner").str.to_lowercase())
                collector.add(source, frame, Kind.NON_MATED)
    source.check_decimal_marks()
    return collector.finish(source)


def _matrix_header(source: InputFile) -> tables.Table:
    lines = tables.first_lines(source.path)
    last = next((line for line in reversed(lines) if line.strip()), "")
    separator = next((mark for mark in ";\t|" if mark in last), ",")
    rows = [[cell.strip() for cell in tables.split_line(line, separator)] for line in lines]
    widths = [max((i for i, cell in enumerate(row) if cell), default=0) for row in rows]
    if not any(widths):
        raise TableError(f"{source.path}: there is no matrix of scores")
    index = next(i for i, width in enumerate(widths) if 2 * width > max(widths))
    header = rows[index][: widths[index] + 1]
    if re.fullmatch(r"[-+]?[\d.,]+(e[-+]?\d+)?", header[0]) or not all(header[1:]):
        problem = "a matrix starts with a corner cell and then the name of every reference"
        raise tables.row_error(source.path, index + 1, problem)
    if is_summary_label(header[-1]):
        raise tables.row_error(source.path, index + 1, f"remove the '{header[-1]}' column")
    return tables.Table(source.path, separator, index + 1, tuple(header))


def _matrix_cells(
    table: tables.Table,
    rows: list[tuple[int, list[str]]],
    references: pl.Series,
    seen: Counter[str],
) -> pl.DataFrame:
    scores, probes = [], []
    for number, cells in rows:
        if len(cells) < len(table.header):
            problem = f"{len(cells)} cells, but the header has {len(table.header)}"
            raise tables.row_error(table.path, number, problem)
        scores += (cells if len(cells) == len(table.header) else table.fit(cells, number))[1:]
        # A subject's second row is a second search.
        subject = cells[0].strip()
        if is_summary_label(subject):
            raise tables.row_error(
                table.path, number, f"remove the '{subject}' row: it is no probe"
            )
        seen[subject] += 1
        probes.append((number, subject, subject + f" #{seen[subject]}" * (seen[subject] > 1)))
    frame = pl.DataFrame(probes, [ROW, "subject", "probe"], orient="row")
    pairs = frame.join(references.to_frame("column"), how="cross", maintain_order="left_right")
    return pairs.with_columns(score=pl.Series(scores, dtype=pl.String))


_READERS: dict[str, Callable[[Options, InputFiles], Comparisons]] = {
    "csv": _named_columns,
    "bob-csv": _named_columns,
    "bob2": _bob2,
    "bob4": _bob_columns,
    "bob5": _bob_columns,
    "matrix": _matrix,
    "pyeer-histogram": _lists,
    "candidates": read_candidates,
}
