"""Runs a table function: one object of its class for each partition, or for each group."""

import contextlib
import inspect
import itertools
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ...api.engine.evaluation import Evaluation
from ...catalyst.execution.python import batch_of, group_pieces, resized
from ...catalyst.types import StructType
from ...errors import PySparkException
from ..convert.to_python import values_of
from .calling import Call, Feed, cause_of
from .libraries import Arrow

_ROWS_AT_ONCE = 8192


class SkipRestOfInputTableException(Exception):
    """Raised by `eval` to go on to `terminate` at once."""


class TableFunction(NamedTuple):
    """`call.function` is the class, and `analysis` what its `analyze` gave, if it has that."""

    call: Call
    schema: StructType
    analysis: Any
    # Which of the arguments is a table, and whether that is in groups.
    table: int | None
    grouped: bool
    # Whether a value of another type is converted, and not made null.
    coerce: bool

    def of_rows(
        self, batches: Iterator[Any], evaluation: Evaluation, *, outer: bool = False
    ) -> Iterator[Any]:
        """A runner for a class whose `eval` takes single rows."""
        output = _Output(self, outer)
        for pieces in self._partitions(batches):
            with self._handler() as handler:
                with contextlib.suppress(SkipRestOfInputTableException):
                    for batch in resized(pieces, _ROWS_AT_ONCE):
                        yield from self._evaluate(handler, batch, output)
                if hasattr(handler, "terminate"):
                    yield from output.add(self._rows(handler.terminate()))
        yield from output.flush()

    def of_arrow(self, batches: Iterator[Any], evaluation: Evaluation) -> Iterator[Any]:
        """A runner for a class whose `eval` takes Arrow's arrays, and gives its tables."""
        import pyarrow as pa

        call, convert = self.call, Arrow(self.call)

        def results() -> Iterator[Any]:
            for pieces in self._partitions(batches):
                own = (piece.select(range(len(call.takes))) for piece in pieces)
                with self._handler() as handler, Feed(call, resized(own, call.batch_rows)) as feed:
                    with contextlib.suppress(SkipRestOfInputTableException):
                        for batch in feed:
                            args = convert.columns(batch) if call.keywords else []
                            if self.table is not None:
                                args[self.table] = pa.RecordBatch.from_struct_array(
                                    args[self.table]
                                )
                            yield from self._rows(call.by_position(handler.eval)(*args))
                    if hasattr(handler, "terminate"):
                        yield from self._rows(handler.terminate())

        return convert.from_tables(results(), self.schema)

    def _partitions(self, batches: Iterator[Any]) -> Iterable[Iterator[Any]]:
        """The batches for each object. As in Spark, no rows need none."""
        if self.grouped:
            return group_pieces(batches)
        return [itertools.chain([first], batches) for first in itertools.islice(batches, 1)]

    @contextlib.contextmanager
    def _handler(self) -> Iterator[Any]:
        kind = self.call.function
        takes_analysis = self.analysis is not None and inspect.signature(kind).parameters
        handler = kind(self.analysis) if takes_analysis else kind()
        try:
            yield handler
        finally:
            if hasattr(handler, "cleanup"):
                handler.cleanup()

    def _rows(self, result: object) -> Iterator[Any]:
        return iter(()) if result is None else self.call.iterated(result)

    def _evaluate(self, handler: Any, batch: Any, output: "_Output") -> Iterator[Any]:
        call, evaluate = self.call, self.call.by_position(handler.eval)
        columns = [values_of(batch.column(n), f.dataType) for n, f in enumerate(call.takes)]
        if not self.grouped and batch.num_columns > len(columns):
            yield from output.flush()
            output.passed = batch.columns[len(columns) :]
        for output.row, args in enumerate(
            zip(*columns, strict=True) if columns else [()] * batch.num_rows
        ):
            try:
                yield from output.add(self._rows(evaluate(*args)), pad=output.outer)
            except PySparkException:  # It may be about the rows of earlier calls.
                raise
            except Exception as error:
                call.note_row(cause_of(error), args)
                raise


class _Output:
    """Gathers rows, and puts beside each the `passed` columns of the input row that it is for."""

    def __init__(self, function: TableFunction, outer: bool) -> None:
        self._function = function
        self._rows: list[Any] = []
        self._sources: list[int] = []
        self.outer = outer
        self.passed: list[Any] = []
        self.row = 0

    def add(self, rows: Iterator[Any], *, pad: bool = False) -> Iterator[Any]:
        """Take some rows, and give the batches that they fill.

        With `pad`, none are one of nulls.
        """
        while True:
            before = len(self._rows)
            try:
                self._rows += itertools.islice(rows, _ROWS_AT_ONCE - before)
                if pad and len(self._rows) == before:
                    self._rows.append(None)
            finally:  # Rows that came before SkipRestOfInputTableException count.
                self._sources += [self.row] * (len(self._rows) - before)
            if len(self._rows) < _ROWS_AT_ONCE:
                return
            yield from self.flush()
            pad = False

    def flush(self) -> Iterator[Any]:
        """The batch of the rows so far, if there are any."""
        from ...catalyst.execution.layout import integers
        from ..convert.from_python import Misfit, column_of

        if self._rows:
            call, schema = self._function.call, self._function.schema
            rows = self._rows
            if len(schema) == 1:  # The value need not be in a tuple.
                rows = [row if isinstance(row, tuple | list | None) else (row,) for row in rows]
            misfit = Misfit.COERCE if self._function.coerce else Misfit.NULL
            made = column_of(rows, schema, call.name, misfit).flatten()
            sources = integers(self._sources)
            self._rows, self._sources = [], []
            yield batch_of([*[column.take(sources) for column in self.passed], *made])
