"""The top of a file: what stands above the data, and which field belongs to which column."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ....errors import UnreadableInputError
from .grammar import BLANKS, Record, grammar_of
from .options import Dialect, Reading, Spelling
from .text import FileText, malformed

_SAMPLE_BYTES = 32 << 10
_SAMPLE_RECORDS = 20
_SEPARATORS = ",;\t|"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?', re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r"-?(\d+|\d{1,3}(\.\d{3})+),(\d\d?|\d{4,})")
_HAS_LETTER = re.compile(r"[^\W\d_]")


class Head(NamedTuple):
    """`first` is the header or the first row, and is None in a file without records."""

    dialect: Dialect
    first: Record | None
    # The bytes of UTF-8 before the data.
    size: int
    ends_lines_in_crlf: bool
    spelling: Spelling


def read_head(text: FileText, width: int | None = None) -> Head:
    """Look at the first lines of a file, which should have `width` columns if that is known."""
    sample, head = "", None
    # The sample doubles until it has a whole record, and one after it.
    for block in text.lines(0, text.file.size, _SAMPLE_BYTES):
        sample += block.decode()
        if head is None or len(sample) > 2 * head[0]:
            head = len(sample), _head_of(text, sample, width, is_all=False)
            if head[1] is not None:
                return head[1]
    found = _head_of(text, sample, width, is_all=True)
    assert found
    return found


def _head_of(text: FileText, sample: str, width: int | None, *, is_all: bool) -> Head | None:
    options, dialect = text.options, text.options.dialect
    if options.encoding is None and "\0" in sample[:2] and "\0" in sample[2:4]:
        raise text.undecodable()
    grammar, start = grammar_of(dialect), 0
    for _ in range(min(options.skipped_lines or 0, len(sample))):
        start = grammar.line_at(sample, start)[1]
    line, after = grammar.line_at(sample, start)
    hint = _EXCEL_HINT.fullmatch(line)
    if hint and (options.finds_separator or hint[1] == dialect.separator):
        dialect, start = dialect._replace(separator=hint[1]), after
    elif options.finds_separator and (options.has_header or width):
        dialect = _with_separator(options, sample[start:], width)
    records = _first_records(dialect, sample[start:], skips_empty=skips_empty_rows(text))
    if not is_all and (len(records) < 2 or (records[0].flaw and len(sample) < 64 * _SAMPLE_BYTES)):
        return None
    if not records:
        return Head(dialect, None, len(sample.encode()), False, options.spelling)
    first = records[0]
    end = start + first.start + len(first.text)

    def line_of(record: Record) -> int:
        return grammar.line_count(sample[: start + record.start]) + 1

    if options.has_header and not options.is_tolerant:
        place = f"{text.file.path}, line {line_of(first)}"
        if first.flaw and dialect.multi_line is not False:
            raise malformed(place, f"in the header, {first.flaw}.")
        if options.skipped_lines is None and (header := _header_below_title(records)):
            raise malformed(
                place,
                f"{first.text[:80]!r} looks like a title above the header. If the header is line "
                f"{line_of(header)}, set the option skipRows={line_of(header) - 1}. If this line "
                "is the header, set skipRows=0.",
            )
    data = grammar.line_at(sample, end)[1] if options.has_header else start
    is_crlf = dialect.line_end is None and sample.startswith("\r\n", end)
    return Head(
        dialect, first, len(sample[:data].encode()), is_crlf, _spelling(options, dialect, records)
    )


def _spelling(options: Reading, dialect: Dialect, records: Sequence[Record]) -> Spelling:
    """Semicolons come from places that write 1.234,5, so there 1,234 could be either number."""
    if dialect.separator != ";" or options.spelling.locale is not None:
        return options.spelling
    cells = (field for record in records for field in record.fields if field)
    has_commas = any(map(_DECIMAL_COMMA.fullmatch, cells))
    marks = ",." if has_commas else ","
    return options.spelling._replace(doubtful_marks=marks)


def skips_empty_rows(text: FileText) -> bool:
    """Spreadsheets save a blank row as separators alone. Spark writes a row of nulls that way."""
    is_part = text.file.path.rpartition("/")[2].startswith("part-")
    return text.options.has_header and text.options.mode is None and not is_part


def _first_records(dialect: Dialect, sample: str, *, skips_empty: bool) -> list[Record]:
    records = grammar_of(dialect).records(sample)
    kept = (each for each in records if not (skips_empty and each.is_empty))
    return list(itertools.islice(kept, _SAMPLE_RECORDS))


def _with_separator(options: Reading, sample: str, width: int | None) -> Dialect:
    """The comma, unless another separator splits the first line and fits the others better."""

    def fit(dialect: Dialect) -> tuple[bool, bool, int]:
        widths = [len(each.fields) for each in _first_records(dialect, sample, skips_empty=True)]
        if not widths or (not options.has_header and widths[0] != width):
            return False, False, 0
        # A title has no separator, and must not hide the table's.
        usual, count = Counter(widths).most_common(1)[0]
        is_table = usual > 1 and (widths[0] == usual or (widths[0] == 1 and count > 1))
        return widths[0] > 1, is_table, count * is_table

    comma = options.dialect
    if width == 1 or not any(mark in sample for mark in _SEPARATORS[1:]):
        return comma
    fits = {each: fit(each) for each in (comma._replace(separator=mark) for mark in _SEPARATORS)}
    best = max(fits, key=fits.__getitem__)
    if not fits[best][0]:
        # Either a title, which is then reported, or one column whose values have such marks.
        records = _first_records(best, sample, skips_empty=True)
        return best if options.has_header and _header_below_title(records) else comma
    return best if fits[best][1] or not fits[comma][0] else comma


def _header_below_title(records: Sequence[Record]) -> Record | None:
    """A row of distinct words, below rows that fill at most half as many cells."""
    most = 0
    for record in records:
        cells = [field for field in record.fields if field and field.strip(BLANKS)]
        if most and len(cells) >= 2 * most:
            is_names = len(set(cells)) == len(cells) and all(map(_HAS_LETTER.search, cells))
            # pandas leaves the names of an index empty.
            return record if is_names and records[0].fields[0] else None
        most = max(most, len(cells))
    return None


def column_names(first: Record, options: Reading) -> list[str]:
    """Spark's names: `_c3` for none, and a position after each name that is repeated."""
    if not options.has_header:
        return [f"_c{n}" for n in range(len(first.fields))]
    counts = Counter(options.key(name) for name in first.fields if name)
    return [
        f"_c{n}"
        if not name or name == options.spelling.null
        else f"{name}{n}"
        if counts[options.key(name)] > 1
        else name
        for n, name in enumerate(first.fields)
    ]


class Layout(NamedTuple):
    """The position in a record of each column, if the file has it; and a record's width."""

    positions: Sequence[int | None]
    width: int


def layout_of(path: str, first: Record | None, names: Sequence[str], options: Reading) -> Layout:
    """Fields are taken in order, unless the header has the columns' names in other places."""
    in_order = Layout(range(len(names)), len(names))
    if first is None or not options.has_header or options.by_position:
        return in_order
    own = column_names(first, options)
    difference = f"The header of {path} has {', '.join(own)}; the columns are {', '.join(names)}."
    if options.by_position is False:
        if list(map(options.key, own)) != list(map(options.key, names)):
            raise UnreadableInputError("CSV_HEADER_MISMATCH", difference)
        return in_order
    wanted = [options.key(name).strip() for name in names]
    found = [options.key(name).strip() for name in own]
    if all(name not in wanted or wanted[n : n + 1] == [name] for n, name in enumerate(found)):
        return in_order
    named = [name for name, field in zip(found, first.fields, strict=True) if field]
    if len(set(found)) == len(found) and set(named) <= set(wanted):
        return Layout([found.index(name) if name in found else None for name in wanted], len(found))
    advice = " Read such files apart, or set enforceSchema=true to take the fields in order."
    raise UnreadableInputError("CSV_HEADER_MISMATCH", difference + advice)
