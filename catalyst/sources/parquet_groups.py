"""Reads a split of a Parquet file by itself, a row group at a time.

Of a remote file, the footer and the wanted column chunks are fetched into the same places of a
sparse scratch file. So DuckDB decodes every Parquet file, wherever it is.
"""

import contextlib
import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, BinaryIO

from ...api.files.opening import open_file
from ...api.files.paths import is_remote
from ...api.task_context import current_env
from ...configs.units import MIB
from .. import types as t
from ..context import Context
from ..expressions import Expr
from .file_bounds import bounds_of
from .file_format import FileSplit
from .file_guards import DamagedFileError
from .parquet_columns import Columns
from .parquet_footers import Layout, Stored, read_metadata

_BATCH_ROWS = 128 * 1024
# After the footer come its length and the magic number.
_TAIL_BYTES = 8
# Reading through a gap this long takes less time than another request.
_MAX_GAP_BYTES = MIB // 2
_FETCH_BYTES = 16 * MIB
_BOUNDED_TYPES = t.IntegralType | t.DateType | t.StringType | t.DecimalType


class GroupReader:
    """A split has the groups whose middles are in it. A field of None is the row's number."""

    def __init__(
        self, context: Context, fields: Sequence[t.StructField | None], filters: Sequence[Expr]
    ) -> None:
        self._context = context
        self._fields = fields
        self._bounds = bounds_of(filters)
        self._types = {field.name: field.dataType for field in fields if field}

    def __call__(self, split: FileSplit) -> Iterator[Any]:
        file, metadata = split.file, read_metadata(split.file)
        columns = Columns(self._context, Layout(self._context, metadata, file.path))
        values = list(map(columns.text, self._fields))
        leaves = sorted(n for name in self._types for n in _leaves(columns.stored(name)))
        groups = [
            each for each in _groups_in(split, metadata) if not self._excludes(columns, each[0])
        ]
        if not is_remote(file.path):
            for _, rows in groups:
                yield from _batches(columns.select(values, [file.path], rows))
        elif groups:
            with open_file(file) as source:
                footer_start = source.seek(file.size - metadata.serialized_size - _TAIL_BYTES)
                footer = source.read()
                for group, rows in groups:
                    with _fetched(source, [_chunk(group.column(n)) for n in leaves]) as copy:
                        os.pwrite(copy.fileno(), footer, footer_start)
                        yield from _batches(columns.select(values, [copy.name], rows))

    def _excludes(self, columns: Columns, group: Any) -> bool:
        for bound in self._bounds:
            stored, kind = columns.stored(bound.name), self._types[bound.name]
            if not (isinstance(stored, Stored) and isinstance(kind, _BOUNDED_TYPES)):
                continue
            known = group.column(stored.leaf).statistics
            if stored.kind == kind and not stored.old_calendar and known and known.has_min_max:
                # A bound may be outside Python's years, cut inside a character, or a UUID's bytes.
                with contextlib.suppress(OverflowError, ValueError, TypeError):
                    if bound.excludes(known.min, known.max):
                        return True
        return False


def _groups_in(split: FileSplit, metadata: Any) -> Iterator[tuple[Any, range]]:
    groups = [metadata.row_group(n) for n in range(metadata.num_row_groups)]
    total = sum(group.num_rows for group in groups)
    for group, end in zip(groups, itertools.accumulate(g.num_rows for g in groups), strict=True):
        middle = split.file.size * (2 * end - group.num_rows) // max(2 * total, 1)
        if group.num_rows and split.start <= middle < split.end:
            yield group, range(end - group.num_rows, end)


def _leaves(stored: t.DataType | None) -> list[int]:
    if isinstance(stored, Stored):
        return [stored.leaf]
    return [] if stored is None else [n for inner in t.inner_types(stored) for n in _leaves(inner)]


def _chunk(column: Any) -> range:
    start = min(filter(None, (column.dictionary_page_offset, column.data_page_offset)))
    return range(start, start + column.total_compressed_size)


@contextlib.contextmanager
def _fetched(source: BinaryIO, parts: Iterable[range]) -> Iterator[BinaryIO]:
    joined: list[range] = []
    for part in sorted(parts, key=lambda each: each.start):
        is_near = joined and part.start - joined[-1].stop <= _MAX_GAP_BYTES
        joined.append(range(joined.pop().start, part.stop) if is_near else part)
    env = current_env()
    assert env is not None
    with env.workspace.temporary() as copy:
        for part in joined:
            copy.seek(source.seek(part.start))
            for start in part[::_FETCH_BYTES]:
                copy.write(source.read(min(_FETCH_BYTES, part.stop - start)))
        copy.flush()
        yield copy


def _batches(query: str) -> Iterator[Any]:
    import duckdb

    from ..execution import database
    from ..execution.runtime_errors import translate

    with contextlib.closing(database.connect()) as connection:
        try:
            yield from connection.sql(query).to_arrow_reader(_BATCH_ROWS)
        except (duckdb.Error, OSError) as error:
            if "Out of Memory" in str(error) or "Cannot open file" in str(error):
                raise
            raise translate(str(error), ()) or DamagedFileError(error) from None
