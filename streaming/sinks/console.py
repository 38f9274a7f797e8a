"""The sink that prints the first rows of each batch."""

import functools
from collections.abc import Iterator
from typing import Any

from ...api.engine.steps import PARTITION
from ...catalyst import plans
from ...catalyst.context import Context
from ...catalyst.depth import deep_recursion
from ...catalyst.expressions import TRUE, alias
from ...catalyst.functions.casts import shown
from ...catalyst.sources.options import flag, whole_number
from ...catalyst.table_text import cell_text, table_text
from ..protocols import SinkRequest, StreamSink

_RULE = "-" * 43


def stream_sink(format_name: str, request: SinkRequest) -> StreamSink:
    """The sink of the format console."""
    return _ConsoleSink(request)


class _ConsoleSink(StreamSink):
    def __init__(self, request: SinkRequest) -> None:
        self._engine, self._names = request.engine, request.schema.names
        self._count = max(whole_number(request.options, "numRows", 20), 0)
        cuts = flag(request.options, "truncate", True)
        self._longest = 20 if cuts else 0
        self.description = f"ConsoleWriter[numRows={self._count}, truncate={str(cuts).lower()}]"

    @deep_recursion()
    def add_batch(self, batch_id: int, plan: plans.Plan, context: Context) -> int:
        # No limit in the plan: every row has to be computed, for the state and for the count.
        texts = [alias(shown(context, column)) for column in plan.output] or [alias(TRUE)]
        stages, batches = self._engine.last_stage(plans.Project(tuple(texts), plan), context)
        heads = stages.run(batches._then(PARTITION, functools.partial(_head, self._count)))
        total = sum(count for count, _ in heads)
        first = [row[: len(self._names)] for _, rows in heads for row in rows][: self._count]
        cells = [[cell_text(text, self._longest) for text in row] for row in first]
        table = table_text(self._names, cells, total > len(first), self._longest, vertical=False)
        print(f"{_RULE}\nBatch: {batch_id}\n{_RULE}\n{table}", flush=True)
        return total


def _head(wanted: int, batches: Iterator[Any]) -> list[tuple[int, list[tuple[str, ...]]]]:
    count = 0
    rows: list[tuple[str, ...]] = []
    for batch in batches:
        count += batch.num_rows
        columns = batch.slice(0, wanted - len(rows)).columns
        rows += zip(*[column.to_pylist() for column in columns], strict=True)
    return [(count, rows)]
