"""Estimates from footers. They steer the optimizer, and never decide an answer."""

import datetime as dt
from collections.abc import Sequence
from typing import Any

from .. import types as t
from ..plans import ColumnFacts

# Arrow's offset for each string, and Parquet's length in front of each.
_LENGTH_BYTES = 4
_PAGE_HEADER_BYTES = 14
# A dictionary that is larger has probably not seen all the values.
_SMALL_DICTIONARY_BYTES = 16 * 1024
_SAMPLED_CHUNKS = 4


def column_facts(kind: t.DataType, chunks: Sequence[Any], rows: float) -> ColumnFacts:
    """What some column chunks show of a column that has `rows` values in all."""
    chunks = [chunk for chunk in chunks if chunk.num_values]
    if not chunks:
        return ColumnFacts()
    if isinstance(kind, t.StringType | t.BinaryType):
        return _string_facts(chunks[:: max(len(chunks) // _SAMPLED_CHUNKS, 1)])
    # The bounds of floats leave out NaN.
    if not isinstance(kind, t.IntegralType | t.DateType | t.DecimalType):
        return ColumnFacts()
    known = [stats for chunk in chunks if (stats := chunk.statistics) and stats.has_min_max]
    if not known:
        return ColumnFacts()
    try:
        low, high = min(stats.min for stats in known), max(stats.max for stats in known)
    except (OverflowError, ValueError):  # A date outside Python's years.
        return ColumnFacts()
    span = (high - low).days if isinstance(low, dt.date) else high - low
    if isinstance(kind, t.DecimalType):
        span = float(span) * 10**kind.scale
    return ColumnFacts(low, high, min(span + 1, _counted(chunks) or rows))


def _counted(chunks: Sequence[Any]) -> int | None:
    """The writer's count of different values, if each chunk seems to have them all."""
    stats = [chunk.statistics for chunk in chunks[:_SAMPLED_CHUNKS]]
    if not all(each and each.has_min_max and each.has_distinct_count for each in stats):
        return None
    alike = len({(each.min_raw, each.max_raw) for each in stats}) == 1
    most: int = max(each.distinct_count for each in stats)
    return most if alike and most * 4 < chunks[0].num_values else None


def _string_facts(chunks: Sequence[Any]) -> ColumnFacts:
    values = sum(chunk.num_values for chunk in chunks)
    stored_width = sum(chunk.total_uncompressed_size for chunk in chunks) / values
    known = [stats for chunk in chunks if (stats := chunk.statistics) and stats.has_min_max]
    if not known:
        return ColumnFacts(width=stored_width if stored_width > _LENGTH_BYTES else None)
    lengths = [len(bound) for stats in known for bound in (stats.min_raw, stats.max_raw)]
    entry_width = sum(lengths) / len(lengths) + _LENGTH_BYTES
    distinct: float | None = _counted(chunks)
    if distinct is None and all(chunk.has_dictionary_page for chunk in chunks):
        size = max(chunk.data_page_offset - chunk.dictionary_page_offset for chunk in chunks)
        entries = max((size - _PAGE_HEADER_BYTES) / entry_width, 1)
        if size < _SMALL_DICTIONARY_BYTES and entries * 4 < values / len(chunks):
            bounds = {bound for stats in known for bound in (stats.min_raw, stats.max_raw)}
            distinct = max(entries, len(bounds))
    return ColumnFacts(distinct=distinct, width=max(stored_width, entry_width))
