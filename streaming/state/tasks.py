"""The executors' side of a stateful operator: rows are placed by key, and a step is run on them."""

import collections
import time
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from ...api.engine.evaluation import Evaluation
from ...catalyst.execution.layout import arrow_schema, conformed
from ...catalyst.execution.running import BATCH_ROWS, run_statement
from ...catalyst.execution.shuffling import encode_batches
from ...catalyst.functions.hash_columns import hash_columns
from ...catalyst.types import ArrayType, DataType, MapType
from .operators import Query, Step
from .run_files import RunFiles
from .runs import HASH, chosen, column_of, numbers
from .store import StateTable, micros
from .updates import Layout, Report


class StateTask:
    """One partition of an operator, in one batch.

    `inputs` are Arrow tables with the columns c0, c1, ... and `hash`, in the order of arrival.
    A step counts in `metrics` the rows that it has `updated`, `removed`, and dropped as `late`.
    Any other name is a custom metric.
    """

    def __init__(
        self, layout: Layout, partition: int, inputs: list[Any], evaluation: Evaluation
    ) -> None:
        self.clock = layout.clock
        self.inputs = inputs
        self.evaluation = evaluation
        self.metrics: collections.Counter[str] = collections.Counter()
        self._partition = partition
        self.tables: list[StateTable] = []
        for number, types in enumerate(layout.tables):
            prefix, caches = f"{layout.operator}-{number}", layout.caches[number]
            files = RunFiles(evaluation.env, layout.folder, prefix, partition, caches)
            self.tables.append(StateTable(types, layout.versions[partition][number], files))

    def run(self, query: Query, *tables: Any) -> Any:
        """The result of a query. It sees as many of each table's first columns as it expects."""
        fed = [
            (iter(tables[position].select(range(len(types))).to_batches(BATCH_ROWS)), types)
            for position, types in query.inputs
        ]
        size, env = sum(table.nbytes for table in tables), self.evaluation.env
        batches = run_statement(query.statement, fed, query.types, self._partition, size, env)
        return pa.Table.from_batches(list(batches), arrow_schema(query.types))

    def on_time(self, rows: Any, times: Any) -> Any:
        """The rows whose time, in a column, is not late. The others are counted."""
        kept = chosen(rows, micros(times) > self.clock.late_ms * 1000)
        self.metrics["late"] += len(rows) - len(kept)
        return kept


def hashed(key_types: Sequence[DataType], partitions: int, batches: Iterator[Any]) -> Iterator[Any]:
    """Batches with the hash of their keys, and what `write_batches` needs if they are exchanged.

    `partitions` is 0 if they are not. The hash is Spark's `xxhash64`, which no release changes.
    """
    for batch in batches:
        if not batch.num_rows:
            continue
        hashes = _hashes(key_types, batch)
        extra = [hashes]
        if partitions > 1:
            extra.append(column_of(numbers(hashes) % partitions))
        if partitions:
            extra.append(column_of(numbers(hashes) >> 32))
        columns = [*batch.columns, *extra]
        yield pa.RecordBatch.from_arrays(columns, [f"c{n}" for n in range(len(columns))])


def _hashes(key_types: Sequence[DataType], batch: Any) -> Any:
    keys: list[tuple[DataType, Any]] = []
    for kind, column in zip(key_types, batch.columns, strict=False):
        if isinstance(kind, MapType):  # Grouping has put its entries in order.
            for inner, values in ((kind.keyType, column.keys), (kind.valueType, column.items)):
                keys.append((ArrayType(inner), pa.ListArray.from_arrays(column.offsets, values)))
        else:
            keys.append((kind, column))
    if not keys:
        return column_of(np.zeros(len(batch)))
    kinds, columns = zip(*keys, strict=True)
    return hash_columns(64, kinds, *columns)


def run_step(
    step: Step, layout: Layout, partition: int, inputs: Iterator[Any], evaluation: Evaluation
) -> Iterator[Any]:
    """The encoded batches of the output, and then a `Report`."""
    started = time.monotonic()
    tables = []
    for types, batches in zip(layout.inputs, inputs, strict=True):
        schema = arrow_schema(types).append(pa.field(HASH, pa.int64()))
        tables.append(pa.Table.from_batches([conformed(each, schema) for each in batches], schema))
    task = StateTask(layout, partition, tables, evaluation)
    schema, rows, size = arrow_schema(layout.output), 0, 0
    for table in step(task):
        parts = table.select(range(len(layout.output))).to_batches(BATCH_ROWS)
        rows, size = rows + len(table), size + table.nbytes
        yield from encode_batches(conformed(part, schema) for part in parts)
    updated = time.monotonic()
    versions = [table.commit(layout.clock.batch_id) for table in task.tables]
    yield Report(versions, rows, size, task.metrics, updated - started, time.monotonic() - updated)
