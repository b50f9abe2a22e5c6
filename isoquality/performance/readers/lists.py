"""Read a file with no column names in blocks, holding every line to the shape decided for it."""

import io
import re
from collections.abc import Iterator, Sequence

import polars as pl

from isoquality._util import tables
from isoquality._util.text_files import storage_of
from isoquality.performance.readers.blocks import parse_with_polars, text_blocks
from isoquality.performance.readers.input_file import ROW, InputFile, separator_name
from isoquality.performance.readers.list_shape import (
    COMMA_PAIR,
    SCORE,
    SPACE_PAIR,
    Shape,
    decide_shape,
    two_readings,
)

PAIR_COLUMNS = ("probe", "reference", "score")
_SUMMARY_LABELS = ("total", "grand total", "sum", "mean", "average")  # what spreadsheets add
_MAX_SUMMARY_ROWS = 5
# What a label and a score never look like: a fraction that starts with 0, or a negative zero.
_ONLY_DECIMAL = r",0[0-9]|^[-−]0,"


def list_blocks(source: InputFile, names: Sequence[str] | None = None) -> Iterator[pl.DataFrame]:
    """Frames with `ROW` and the fields, of which `score` is float64 and the others are text.

    Without `names`, the fields are `field_1`, `field_2` and so on, and `score`.
    """
    shape = decide_shape(source, names)
    source.separator = shape.separator
    source.form = [str(storage_of(source.path)), _describe(shape)]
    doubt = _TwoReadings(source, active=not shape.separator and names is None)
    for frame in _frames(source, shape):
        if SCORE in shape.names:
            doubt.add(frame)
            frame = frame.with_columns(source.numbers_in_block(frame, SCORE))
        _refuse_summary(source, frame, shape)
        yield frame
    source.check_decimal_marks()
    doubt.check()


def is_summary_label(cell: str) -> bool:
    return cell.lower().strip(": ") in _SUMMARY_LABELS


def _refuse_summary(source: InputFile, frame: pl.DataFrame, shape: Shape) -> None:
    last, label = frame.tail(_MAX_SUMMARY_ROWS), shape.names[0]
    if label != SCORE:
        summary = pl.Series([is_summary_label(cell) for cell in last[label]], dtype=pl.Boolean)
        source.raise_if_any(last, summary, label, "remove the {} row: it is no comparison")


def _describe(shape: Shape) -> str:
    if not shape.separator:
        return "one number a line"
    separated = f"separated by {separator_name(shape.separator)}"
    if shape.row_of_scores:
        return f"one line of scores, {separated}"
    fields = f"{len(shape.names)} fields a line, {separated}"
    if SCORE not in shape.names:
        return fields
    return f"{fields}, with the score in field {shape.names.index(SCORE) + 1}"


class _TwoReadings:
    """Watches a list of one number a line for a line that could not be a label and a score."""

    def __init__(self, source: InputFile, active: bool) -> None:
        declared = source.options and (source.options.separator or source.options.decimal)
        self._source = source
        self._possible = {",", " "} if active and not declared else set()
        self._first: tuple[int, str] | None = None
        self._all_below_one = True

    def add(self, frame: pl.DataFrame) -> None:
        if not self._possible or frame.is_empty():
            return
        cells = frame[SCORE]
        if cells.dtype.is_numeric():
            self._possible.clear()
            return
        self._first = self._first or (frame[ROW][0], frame["Line"][0])
        lines = frame["Line"]
        self._all_below_one &= bool(lines.str.starts_with("0,").all())
        if not lines.str.contains(COMMA_PAIR).all() or lines.str.contains(_ONLY_DECIMAL).any():
            self._possible.discard(",")
        if not lines.str.contains(SPACE_PAIR).all():
            self._possible.discard(" ")

    def check(self) -> None:
        if self._all_below_one:  # the usual form of distances; a label would not be all 0
            self._possible.discard(",")
        if self._possible and self._first:
            raise two_readings(self._source, *self._first, self._possible.pop())


def _frames(source: InputFile, shape: Shape) -> Iterator[pl.DataFrame]:
    names, row = shape.names, shape.first_line + 1
    schema = {name: pl.Float64 if name == SCORE else pl.String for name in names}
    quoted = shape.separator not in ("", " ")
    # Polars would read 1.234 as a fraction, whatever the rest of the file or the user says.
    plain = source.declared_mark != "," and shape.separator != ";" and not shape.row_of_scores
    for block in text_blocks(source.path, shape.first_line, quoted=quoted):
        separator = "\t" if "\t" in block[:4096] and not quoted else shape.separator or "\t"
        frame = (
            parse_with_polars(block, schema, separator, '"' if quoted else None) if plain else None
        )
        if (
            frame is None
            or any(column.has_nulls() for column in frame)
            or (quoted and " " in block)
            or (SCORE in names and not source.trusts(frame[SCORE]))
        ):
            frame, height = _split(source, block, shape, row), block.count("\n")
        else:
            frame, height = frame.with_row_index(ROW, row), frame.height
        row += height
        yield frame


def _split(source: InputFile, block: str, shape: Shape, row: int) -> pl.DataFrame:
    """The slower path, which allows blank lines, quotes and padding, and names a faulty row."""
    names, separator = shape.names, shape.separator
    lines = pl.DataFrame({"Line": block.split("\n")[:-1]}, {"Line": pl.String})
    lines = lines.with_row_index(ROW, row).with_columns(pl.col("Line").str.strip_chars())
    if separator == " ":
        fields = lines["Line"].str.extract_all(r"[^ \t]+")
    elif separator and '"' in block and not shape.row_of_scores:
        records = list(tables.records(source.path, io.StringIO(block), separator, row))
        numbers, cells = zip(*records, strict=True)
        lines = pl.DataFrame({ROW: numbers, "Line": [separator.join(each) for each in cells]})
        fields = pl.Series(cells, dtype=pl.List(pl.String))
    else:
        fields = lines["Line"].str.split(separator or "\n")
    fields = fields.list.eval(pl.element().str.strip_chars().str.strip_chars('"'))
    filled = lines["Line"].str.contains(rf"[^\s{re.escape(separator.strip())}]")
    source.blank_rows += int((~filled).sum())
    lines = lines.with_columns(Fields=fields).filter(filled)
    if shape.row_of_scores:
        scores = lines.select(ROW, pl.col("Fields").alias(SCORE)).explode(SCORE)
        return scores.filter(pl.col(SCORE) != "")
    surplus = lines["Fields"].list.slice(len(names)).list.join("") != ""
    wrong = (lines["Fields"].list.len() < len(names)) | surplus
    if separator:
        problem = (
            f"expected {len(names)} fields separated by {separator_name(separator)}, found {{}}"
        )
        source.raise_if_any(lines, wrong, "Line", problem)
    named = {name: pl.col("Fields").list.get(index) for index, name in enumerate(names)}
    return lines.select(ROW, "Line", **named)
