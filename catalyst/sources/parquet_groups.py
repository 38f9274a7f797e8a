"""Reads a split of a Parquet file by itself, a row group at a time."""

import contextlib
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from .. import types as t
from ..context import Context
from ..expressions import Expr
from .file_format import FileSplit
from .file_guards import DamagedFileError
from .parquet_columns import Columns
from .parquet_footers import Layout, read_metadata

_BATCH_ROWS = 128 * 1024


class GroupReader:
    """A split has the groups whose middles are in it. A field of None is the row's number."""

    def __init__(
        self, context: Context, fields: Sequence[t.StructField | None], filters: Sequence[Expr]
    ) -> None:
        self._context = context
        self._fields = fields

    def __call__(self, split: FileSplit) -> Iterator[Any]:
        metadata = read_metadata(split.file)
        columns = Columns(self._context, Layout(metadata, split.file.path))
        values = list(map(columns.text, self._fields))
        for _, rows in _groups_in(split, metadata):
            yield from _batches(columns.select(values, [split.file.path], rows))


def _groups_in(split: FileSplit, metadata: Any) -> Iterator[tuple[Any, range]]:
    groups = [metadata.row_group(n) for n in range(metadata.num_row_groups)]
    ends = itertools.accumulate(group.num_rows for group in groups)
    for group, end in zip(groups, ends, strict=True):
        middle = split.file.size * (2 * end - group.num_rows) // max(2 * metadata.num_rows, 1)
        if group.num_rows and split.start <= middle < split.end:
            yield group, range(end - group.num_rows, end)


def _batches(query: str) -> Iterator[Any]:
    import duckdb

    from ..execution import database
    from ..execution.runtime_errors import translate

    with contextlib.closing(database.connect()) as connection:
        try:
            yield from connection.sql(query).to_arrow_reader(_BATCH_ROWS)
        except (duckdb.Error, OSError) as error:
            if "Out of Memory" in str(error):
                raise
            raise translate(str(error), ()) or DamagedFileError(error) from None
