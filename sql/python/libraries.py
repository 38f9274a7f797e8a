"""The engine's batches as the data of pandas or of Arrow, and functions' results as batches."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, ClassVar

from ...catalyst.execution.python import Span, batch_of
from ...catalyst.types import DataType, StructField, StructType
from ...errors import PySparkRuntimeError
from ..convert import arrow, frames
from ..refusals import type_error
from .calling import Call

# Results wait to be converted together until they have so many rows, or are so many.
_WAITING_ROWS = 64 * 1024
_WAITING_RESULTS = 1024


class Library:
    """What the two have in common. `call.takes` describes the batches that are passed in."""

    name: ClassVar[str]
    # Whether a result may have columns that its schema lacks.
    drops_extra_columns = False

    def __init__(self, call: Call) -> None:
        self.call = call

    @classmethod
    def require(cls, feature: str) -> None:
        """Raise if the library is not installed."""

    def columns(self, batch: Any) -> list[Any]:
        """The arguments of a scalar function."""
        raise NotImplementedError

    def batch(self, batch: Any) -> Any:
        """A part of a table."""
        raise NotImplementedError

    def groups(self, batch: Any, spans: Sequence[Span]) -> Iterator[Any]:
        """A table for each span."""
        raise NotImplementedError

    def group_columns(self, group: Any) -> list[Any]:
        """The arguments of an aggregate."""
        raise NotImplementedError

    def keys(self, batch: Any, schema: StructType) -> list[tuple[Any, ...]]:
        """Each row of some keys."""
        raise NotImplementedError

    def from_column(self, result: Any, kind: DataType) -> Any:
        """The array of a scalar function's result."""
        raise NotImplementedError

    def from_values(self, values: list[Any], kind: DataType) -> Any:
        """The array of an aggregate's results."""
        raise NotImplementedError

    def from_tables(self, results: Iterable[Any], schema: StructType) -> Iterator[Any]:
        """The batches of some results that are tables."""
        raise NotImplementedError

    def _as_engine(self, columns: Sequence[Any], schema: StructType, convert: Any) -> Any:
        """A batch of some columns, each of which `convert` turns into an array of Arrow's."""
        import pyarrow as pa

        arrays = []
        for column, field in zip(columns, schema, strict=True):
            try:
                table = pa.table([convert(column, field.dataType)], ["c0"])
                table = arrow.engine_table(table, StructType([field]), self.call.zone)
                arrays.append(table.column(0).combine_chunks())
            except (pa.ArrowException, OverflowError) as error:
                message = (
                    f"`{field.name}` is declared as {field.dataType.simpleString()}, and what "
                    f"`{self.call.name}` gave for it does not fit: {error}"
                )
                raise type_error("RESULT_TYPE_MISMATCH", message) from None
        return batch_of(arrays)

    def _one(self, column: Any, kind: DataType, convert: Any) -> Any:
        schema = StructType([StructField("the result", kind)])
        return self._as_engine([column], schema, convert).column(0)

    def _positions(self, names: list[Any], schema: StructType, by_name: bool) -> Sequence[int]:
        """Where each field of a schema is among the columns of a result."""
        if self.drops_extra_columns and not by_name:
            names = names[: len(schema)]
        if names == schema.names or (not by_name and len(names) == len(schema)):
            return range(len(names))
        if not by_name:
            raise PySparkRuntimeError(
                f"[RESULT_COLUMN_SCHEMA_MISMATCH] `{self.call.name}` gave {len(names)} columns, "
                f"and its schema has {len(schema)}."
            )
        extra = [str(name) for name in names if name not in schema.names]
        problems = {
            "Missing": [name for name in schema.names if name not in names],
            "Unexpected": [] if self.drops_extra_columns else extra,
        }
        if listed := [f"{word}: {', '.join(own)}." for word, own in problems.items() if own]:
            raise PySparkRuntimeError(
                f"[RESULT_COLUMN_NAMES_MISMATCH] The columns that `{self.call.name}` gave are not "
                f"those of its schema. {' '.join(listed)}"
            )
        return list(map(names.index, schema.names))


def _table(batch: Any) -> Any:
    import pyarrow as pa

    return pa.Table.from_batches([batch])


class Pandas(Library):
    name = "Pandas"

    @classmethod
    def require(cls, feature: str) -> None:
        frames.require_pandas(feature)

    def columns(self, batch: Any) -> list[Any]:
        return [
            self._frame(batch_of(column.flatten()), field.dataType)
            if isinstance(field.dataType, StructType)
            else self._frame(batch_of([column]), StructType([field]))[field.name]
            for column, field in zip(batch.columns, self.call.takes, strict=True)
        ]

    def _frame(self, batch: Any, schema: StructType) -> Any:
        return frames.to_frame(_table(batch), schema, self.call.zone, exact=True)

    def batch(self, batch: Any) -> Any:
        return self._frame(batch, self.call.takes)

    def groups(self, batch: Any, spans: Sequence[Span]) -> Iterator[Any]:
        return frames.to_frames(_table(batch), self.call.takes, self.call.zone, spans, exact=True)

    def group_columns(self, group: Any) -> list[Any]:
        return [group[name] for name in self.call.takes.names]

    def keys(self, batch: Any, schema: StructType) -> list[tuple[Any, ...]]:
        spans = list(itertools.pairwise(range(batch.num_rows + 1)))
        if any(column.null_count for column in batch.columns):
            parts: Iterable[Any] = frames.to_frames(
                _table(batch), schema, self.call.zone, spans, exact=False
            )
        else:
            parts = [self._frame(batch, schema)]
        return [key for part in parts for key in zip(*map(_scalars, part.items()), strict=True)]

    def from_column(self, result: Any, kind: DataType) -> Any:
        import pandas as pd
        import pyarrow as pa

        from ...catalyst.execution.layout import arrow_type

        if isinstance(kind, StructType) and isinstance(result, pd.DataFrame):
            fields = PandasWithExtraColumns(self.call)._from_frame(result, kind).columns
            return pa.StructArray.from_arrays(fields, fields=list(arrow_type(kind)))
        if isinstance(result, pd.DataFrame) or not pd.api.types.is_list_like(result):
            raise self.call.wrong_result("a pandas Series", result)
        return self._one(pd.Series(result), kind, frames.of_result)

    def from_values(self, values: list[Any], kind: DataType) -> Any:
        import pandas as pd

        return self._one(pd.Series(values, dtype=object), kind, frames.of_result)

    def from_tables(self, results: Iterable[Any], schema: StructType) -> Iterator[Any]:
        """Converting a DataFrame costs far more than its rows do, so like ones go together."""
        import pandas as pd

        waiting: list[Any] = []
        layout, rows = None, 0
        for result in results:
            if not isinstance(result, pd.DataFrame):
                raise self.call.wrong_result("a pandas DataFrame", result)
            if not len(result):
                continue
            own = (result.columns.tolist(), result.dtypes.tolist())
            if waiting and own != layout:
                yield self._from_waiting(waiting, schema)
                rows = 0
            # The function may fill the same DataFrame again.
            waiting.append(frames.detached(result))
            layout, rows = own, rows + len(result)
            if rows >= min(_WAITING_ROWS, self.call.batch_rows) or len(waiting) == _WAITING_RESULTS:
                yield self._from_waiting(waiting, schema)
                rows = 0
        if waiting:
            yield self._from_waiting(waiting, schema)

    def _from_waiting(self, waiting: list[Any], schema: StructType) -> Any:
        import pandas as pd

        whole = pd.concat(waiting, ignore_index=True) if len(waiting) > 1 else waiting[0]
        waiting.clear()
        return self._from_frame(whole, schema)

    def _from_frame(self, frame: Any, schema: StructType) -> Any:
        names = frame.columns.tolist()
        positions = self._positions(names, schema, any(isinstance(name, str) for name in names))
        return self._as_engine([frame.iloc[:, n] for n in positions], schema, frames.of_result)


class PandasWithExtraColumns(Pandas):
    """As in Spark, `mapInPandas` and a struct leave out the columns that their type lacks."""

    drops_extra_columns = True


def _scalars(item: tuple[Any, Any]) -> list[Any]:
    """The values of a column as indexing gives them: numbers are numpy's."""
    values = item[1].array
    return [values[n] for n in range(len(values))]


def _as_it_is(column: Any, _: DataType) -> Any:
    return column


class Arrow(Library):
    name = "Arrow"
    by_name = True

    def _public(self, batch: Any, schema: StructType) -> Any:
        return arrow.public_table(_table(batch), schema, self.call.zone)

    def columns(self, batch: Any) -> list[Any]:
        return list(self.batch(batch).columns)

    def batch(self, batch: Any) -> Any:
        return self._public(batch, self.call.takes).to_batches()[0]

    def groups(self, batch: Any, spans: Sequence[Span]) -> Iterator[Any]:
        table = self._public(batch, self.call.takes)
        return (table.slice(start, end - start) for start, end in spans)

    def group_columns(self, group: Any) -> list[Any]:
        return [column.combine_chunks() for column in group.columns]

    def keys(self, batch: Any, schema: StructType) -> list[tuple[Any, ...]]:
        return list(zip(*self._public(batch, schema).columns, strict=True))

    def from_column(self, result: Any, kind: DataType) -> Any:
        import pyarrow as pa

        if not isinstance(result, pa.Array | pa.ChunkedArray):
            raise self.call.wrong_result("a pyarrow Array", result)
        return self._one(result, kind, _as_it_is)

    def from_values(self, values: list[Any], kind: DataType) -> Any:
        import pyarrow as pa

        plain = [value.as_py() if isinstance(value, pa.Scalar) else value for value in values]
        return self._one(plain, kind, arrow.of_values)

    def from_tables(self, results: Iterable[Any], schema: StructType) -> Iterator[Any]:
        import pyarrow as pa

        for result in results:
            if not isinstance(result, pa.Table | pa.RecordBatch):
                raise self.call.wrong_result("a pyarrow Table or RecordBatch", result)
            if result.num_rows:
                names = result.schema.names
                positions = self._positions(names, schema, self.by_name)
                yield self._as_engine([result.column(n) for n in positions], schema, _as_it_is)


class ArrowByPosition(Arrow):
    """As in Spark, `mapInArrow` does not look at the names of its results' columns."""

    by_name = False
