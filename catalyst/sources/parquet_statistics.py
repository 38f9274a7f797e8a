"""Estimates from footers. They steer the optimizer, and never decide an answer."""

import datetime as dt
import re
from collections.abc import Sequence
from typing import Any

from .. import types as t
from ..plans import ColumnFacts

# A file's path, and pyarrow's metadata for one column of one of its row groups.
Chunk = tuple[str, Any]

# Arrow's offset for each string, and Parquet's length in front of each.
_LENGTH_BYTES = 4
_SAMPLED_CHUNKS = 3
# A dictionary has probably seen all the values if it is small and each is used this often.
_MIN_REPEATS = 8
_MAX_ENTRIES = 4096
# A dictionary page's header in compact Thrift: its type, two sizes, perhaps a checksum, and then
# the number of entries. pyarrow does not show that number.
_VARINT = rb"[\x80-\xff]*[\x00-\x7f]"
_DICTIONARY_HEADER = re.compile(rb"\x15\x04(?:\x15%b){2,3}[\x3c\x4c]\x15(%b)" % (_VARINT, _VARINT))
_HEADER_BYTES = 32


def column_facts(kind: t.DataType, chunks: Sequence[Chunk], rows: float) -> ColumnFacts:
    """What some chunks show of a column that has `rows` values in all."""
    is_text = isinstance(kind, t.StringType | t.BinaryType)
    # Not floats, whose bounds leave out NaN.
    if not (is_text or isinstance(kind, t.IntegralType | t.DateType | t.DecimalType)):
        return ColumnFacts()
    chunks = [(path, chunk) for path, chunk in chunks if chunk.num_values]
    sample = chunks[:: max(len(chunks) // _SAMPLED_CHUNKS, 1)]
    if not sample:
        return ColumnFacts()
    counted = _counted(sample)
    if is_text:
        return ColumnFacts(distinct=counted, width=_width(sample))
    known = _bounds(chunks)
    try:
        low, high = min(stats.min for stats in known), max(stats.max for stats in known)
    except (OverflowError, ValueError):  # There are none, or a date is outside Python's years.
        return ColumnFacts(distinct=counted)
    span = (high - low).days if isinstance(low, dt.date) else high - low
    if isinstance(kind, t.DecimalType):
        span = float(span) * 10**kind.scale
    return ColumnFacts(low, high, min(span + 1, counted or rows))


def _bounds(chunks: Sequence[Chunk]) -> list[Any]:
    return [stats for _, chunk in chunks if (stats := chunk.statistics) and stats.has_min_max]


def _counted(sample: Sequence[Chunk]) -> int | None:
    """The number of different values, if each chunk seems to have them all."""
    if len({(stats.min_raw, stats.max_raw) for stats in _bounds(sample)}) > 1:
        return None
    path, chunk = sample[0]
    stats = chunk.statistics
    count = (stats and stats.distinct_count) or _dictionary_entries(path, chunk)
    return count if 0 < count <= min(chunk.num_values / _MIN_REPEATS, _MAX_ENTRIES) else None


def _dictionary_entries(path: str, chunk: Any) -> int:
    """Zero if there is no dictionary."""
    try:
        with open(path, "rb", buffering=0) as file:
            file.seek(chunk.dictionary_page_offset or chunk.data_page_offset)
            header = _DICTIONARY_HEADER.match(file.read(_HEADER_BYTES))
    except OSError:
        return 0
    if not header:
        return 0
    return sum((byte & 0x7F) << (7 * place) for place, byte in enumerate(header[1])) >> 1


def _width(sample: Sequence[Chunk]) -> float | None:
    """A dictionary makes the stored size too small, so the bounds count as examples too."""
    size: int = sum(chunk.total_uncompressed_size for _, chunk in sample)
    stored: float = size / sum(chunk.num_values for _, chunk in sample)
    lengths = [len(each) for stats in _bounds(sample) for each in (stats.min_raw, stats.max_raw)]
    if lengths:
        return max(stored, sum(lengths) / len(lengths) + _LENGTH_BYTES)
    return stored if stored > _LENGTH_BYTES else None
