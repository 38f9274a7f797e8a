"""The part of a write that runs in tasks: batches become staged files, one open at a time."""

import contextlib
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from ...api.engine.evaluation import Evaluation
from ...configs.units import MIB
from ...storage.commit import staged_file
from .. import types as t
from ..execution.layout import arrow_type
from .parquet_footers import SPARK_SCHEMA, SPARK_VERSION
from .partition_folders import folder_name

_GROUP_ROWS = 120 * 1024
_GROUP_BYTES = 32 * MIB
# Tells Spark that the dates are Gregorian.
_WRITTEN_AS = "4.0.0"


class PartWriter(NamedTuple):
    """With `keys`, the batches have a last column of folders, and are sorted by it."""

    staging: str
    job: str
    schema: t.StructType
    keys: Sequence[str]
    codec: str
    suffix: str
    max_rows: int

    def write(
        self, partition: int, batches: Iterator[Any], evaluation: Evaluation
    ) -> list[tuple[str, str]]:
        """Each file's path in the table, and its name in the staging folder."""
        written: list[tuple[str, str]] = []

        def save(folder: str, number: int, rows: Iterable[Any]) -> None:
            staged = f"{evaluation.env.task.task_id}-{len(written)}"
            self._write_file(staged, rows)
            name = f"part-{partition:05d}-{self.job}{'.' if self.keys else '-'}c{number:03d}"
            written.append((f"{folder}{name}{self.suffix}.parquet", staged))

        for (key, number), run in itertools.groupby(self._placed(batches), lambda each: each[0]):
            save(self._folder(key), number, (batch for _, batch in run))
        if not (written or partition or self.keys):
            save("", 0, ())  # A table without rows still has a schema.
        return written

    def _placed(self, batches: Iterator[Any]) -> Iterator[tuple[tuple[str, int], Any]]:
        """Slices, each with its folder and the number of its file there."""
        current, count = "", 0
        limit = self.max_rows if self.max_rows > 0 else 2**62
        for batch in batches:
            start = 0
            for key, end in self._runs(batch):
                if key != current:
                    current, count = key, 0
                while start < end:
                    length = min(end - start, limit - count % limit)
                    yield (key, count // limit), batch.slice(start, length)
                    start, count = start + length, count + length

    def _runs(self, batch: Any) -> Iterable[tuple[str, int]]:
        if not self.keys:
            return [("", batch.num_rows)]
        import pyarrow.compute as pc

        runs = pc.run_end_encode(batch.column(len(self.schema)))
        return zip(runs.values.to_pylist(), runs.run_ends.to_pylist(), strict=True)

    def _folder(self, key: str) -> str:
        values = map(unquote, key.split("/")) if self.keys else ()
        return "".join(f"{folder_name(*pair)}/" for pair in zip(self.keys, values, strict=True))

    def _write_file(self, name: str, batches: Iterable[Any]) -> None:
        schema = pa.schema([(field.name, _named(field.dataType)) for field in self.schema])
        # Readers would skip rows with NaN by the bounds of floats, which leave it out.
        bounded = [
            field.name
            for field in self.schema
            if not t.contains(field.dataType, (t.FloatType, t.DoubleType))
        ]
        with contextlib.ExitStack() as stack:
            writer = stack.enter_context(
                pq.ParquetWriter(
                    stack.enter_context(staged_file(self.staging, name)),
                    schema,
                    compression=self.codec,
                    write_statistics=bounded,
                    store_schema=False,
                    store_decimal_as_integer=True,
                    dictionary_pagesize_limit=MIB // 4,
                )
            )
            for group in _row_groups(_renamed(batch, schema) for batch in batches):
                writer.write_table(pa.Table.from_batches(group, schema))
            writer.add_key_value_metadata(
                {SPARK_SCHEMA: self.schema.json(), SPARK_VERSION: _WRITTEN_AS}
            )


def _row_groups(batches: Iterable[Any]) -> Iterator[list[Any]]:
    group, rows, size = [], 0, 0
    for batch in batches:
        group.append(batch)
        rows, size = rows + batch.num_rows, size + batch.nbytes
        if rows >= _GROUP_ROWS or size >= _GROUP_BYTES:
            yield group
            group, rows, size = [], 0, 0
    if group:
        yield group


def _renamed(batch: Any, schema: Any) -> Any:
    columns = [
        column if column.type == kind else _retyped(column, kind)
        for column, kind in zip(batch.columns, schema.types, strict=False)
    ]
    return pa.RecordBatch.from_arrays(columns, schema=schema)


def _retyped(array: Any, kind: Any) -> Any:
    """The same values under a type from `_named`."""
    if pa.types.is_null(kind):
        return pa.nulls(len(array))
    if pa.types.is_struct(kind):
        parts = [_retyped(array.field(n), field.type) for n, field in enumerate(kind)]
        mask = array.is_null() if array.null_count else None
        return pa.StructArray.from_arrays(parts, fields=list(kind), mask=mask)
    if not kind.num_fields:
        return array
    items = [_retyped(array.values, kind.field(0).type)]
    buffers = array.buffers()[:2]
    return pa.Array.from_buffers(kind, len(array), buffers, offset=array.offset, children=items)


def _named(kind: t.DataType) -> Any:
    """The physical type, with the user's names for the fields of structs."""
    if isinstance(kind, t.StructType):
        return pa.struct([(field.name, _named(field.dataType)) for field in kind])
    if isinstance(kind, t.ArrayType):
        return pa.list_(_named(kind.elementType))
    if isinstance(kind, t.MapType):
        keys = t.INT if kind.keyType == t.NULL else kind.keyType  # Arrow has no keys of void.
        return pa.map_(_named(keys), _named(kind.valueType))
    return pa.null() if kind == t.NULL else arrow_type(kind)
