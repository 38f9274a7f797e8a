"""A user's `DataSource` as a format. It plans and commits on the driver, and works in tasks."""

from __future__ import annotations

import datetime as dt
import functools
import itertools
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ..api.accumulators import Accumulator, AccumulatorParam
from ..catalyst import types as t
from ..catalyst.errors import analysis_error, unsupported
from ..catalyst.expressions import Literal
from ..catalyst.parser.type_strings import parse_schema_or_type
from ..catalyst.plans import Plan, Scan
from ..catalyst.sources.arrow import BatchRdd
from ..catalyst.sources.conditions import Condition, Test, simple_conditions
from ..catalyst.sources.providers import ReadRequest, WriteRequest
from ..catalyst.sources.source import Read, Readable, scan_of
from . import datasource as api
from .convert import arrow
from .convert.to_python import rows_of, values_of
from .refusals import type_error

if TYPE_CHECKING:
    from ..catalyst.context import Context
    from ..catalyst.execution.engine import Engine
    from ..catalyst.physical.exchanges import Exchanges
    from ..streaming.protocols import SinkRequest, StreamSink, StreamTable

# Nothing is known of such a source, so it is taken for a large table until it has been measured.
_ASSUMED_ROWS = 10_000_000
_ROWS_AT_ONCE = 8192
_COMPARISONS = {
    "=": api.EqualTo,
    "<=>": api.EqualNullSafe,
    ">": api.GreaterThan,
    ">=": api.GreaterThanOrEqual,
    "<": api.LessThan,
    "<=": api.LessThanOrEqual,
    "startswith": api.StringStartsWith,
    "endswith": api.StringEndsWith,
    "contains": api.StringContains,
}


class PythonProvider:
    def __init__(self, source_class: type[api.DataSource]) -> None:
        self._class = source_class

    def read(self, request: ReadRequest) -> Plan:
        return scan_of(_PythonTable(*self._source_and_schema(request), request.context.zone))

    def _source_and_schema(self, request: ReadRequest) -> tuple[api.DataSource, t.StructType]:
        source = self._source(request.options, request.paths)
        given = source.schema() if request.schema is None else request.schema
        schema = parse_schema_or_type(given) if isinstance(given, str) else given
        if not isinstance(schema, t.StructType):
            message = f"The schema of {source.name()} must be a list of columns, not {given!r}."
            raise analysis_error("INVALID_SCHEMA.NON_STRUCT_TYPE", message)
        return source, schema

    def write(self, request: WriteRequest) -> None:
        name, schema = self._class.name(), request.plan.schema
        if request.mode not in ("append", "overwrite"):
            message = f"The data source {name} needs the mode append or overwrite."
            raise analysis_error("UNSUPPORTED_DATA_SOURCE_SAVE_MODE", message)
        writer = self._target(request).writer(schema, request.mode == "overwrite")
        check_class(writer, api.DataSourceWriter, f"{name}.writer")
        write_all(writer, request.engine, request.plan, request.context)

    def stream_table(self, request: ReadRequest) -> StreamTable:
        from .streaming.python_streams import PythonStream

        return PythonStream(*self._source_and_schema(request))

    def stream_sink(self, request: SinkRequest) -> StreamSink:
        from .streaming.python_streams import PythonSink

        return PythonSink(self._target(request), request)

    def _target(self, request: WriteRequest | SinkRequest) -> api.DataSource:
        if request.partition_by:
            raise unsupported(f"partitionBy for the data source {self._class.name()}")
        return self._source(request.options, [request.path] if request.path else [])

    def _source(self, options: Mapping[str, str], paths: Sequence[str]) -> api.DataSource:
        given: Any = api.CaseInsensitiveDict(options)
        if len(paths) == 1:
            given["path"] = paths[0]
        elif paths:
            given["paths"] = json.dumps(list(paths), separators=(",", ":"))
        return self._class(given)


def write_all(writer: Any, engine: Engine, plan: Plan, context: Context, *batch_id: int) -> None:
    """Have a user's writer write each partition, and then commit or abort."""
    batches = engine.batches(plan, context)
    # An accumulator hears of one attempt for each partition, even if the job then fails.
    written = engine.context.accumulator({}, _Merging())

    def messages() -> list[api.WriterCommitMessage | None]:
        return list(map(written.value.get, range(batches.getNumPartitions())))

    try:
        write = functools.partial(_write, writer, plan.schema, written)
        engine.run(batches.mapPartitionsWithIndex(write), context)
        writer.commit(messages(), *batch_id)
    except BaseException:
        writer.abort(messages(), *batch_id)
        raise


def check_class(value: object, wanted: type, method: str) -> None:
    """Raise unless a user's method has returned what it must."""
    if not isinstance(value, wanted):
        message = f"{method} must return a {wanted.__name__}, not {type(value).__name__}."
        raise type_error("DATA_SOURCE_TYPE_MISMATCH", message)


class _Merging(AccumulatorParam[dict[int, Any]]):
    def zero(self, value: dict[int, Any]) -> dict[int, Any]:
        return {}

    def addInPlace(self, value1: dict[int, Any], value2: dict[int, Any]) -> dict[int, Any]:
        value1.update(value2)
        return value1


def _write(
    writer: Any,
    schema: t.StructType,
    written: Accumulator[dict[int, Any]],
    partition: int,
    batches: Iterator[Any],
) -> list[None]:
    import pyarrow as pa

    if isinstance(writer, api.DataSourceArrowWriter | api.DataSourceStreamArrowWriter):
        tables = (arrow.public_table(pa.Table.from_batches([each]), schema) for each in batches)
        given = itertools.chain.from_iterable(table.to_batches() for table in tables)
    else:
        given = itertools.chain.from_iterable(rows_of(each, schema) for each in batches)
    message = writer.write(given)
    check_class(message, api.WriterCommitMessage, f"{type(writer).__name__}.write")
    written.add({partition: message})
    return []


class _PythonTable(Readable):
    is_stored = False

    def __init__(self, source: api.DataSource, schema: t.StructType, zone: str) -> None:
        self.schema = schema
        self._source = source
        self._zone = zone

    def describe(self) -> str:
        return f"BatchScan {self._source.name()}"

    def row_count(self, scan: Scan) -> float:
        return float(_ASSUMED_ROWS)

    def read(self, scan: Scan, exchanges: Exchanges) -> Read:
        reader = self._source.reader(self.schema)
        check_class(reader, api.DataSourceReader, f"{self._source.name()}.reader")
        if filters := [found for each in simple_conditions(scan) if (found := self._filter(each))]:
            # It may be a generator. The planner applies all the filters, whichever it gives back.
            list(reader.pushFilters(filters))
        partitions: list[Any] = list(reader.partitions()) or [None]
        inputs = exchanges.stages.context.parallelize(partitions, len(partitions))
        batches = inputs.flatMap(functools.partial(read_partition, reader, self.schema, self._zone))
        return BatchRdd(batches, self.schema).read(scan, exchanges)

    def _filter(self, condition: Condition) -> api.Filter | None:
        if not isinstance(condition, Test):
            inner = condition.operator == "not" and self._filter(condition.operands[0])
            return api.Not(inner) if inner else None
        column = (self.schema[condition.position].name,)
        values = list(map(_python_value, condition.values))
        if not values:
            return api.IsNull(column) if condition.operator == "isnull" else api.IsNotNull(column)
        if condition.operator == "in":
            return api.In(column, values)
        return _COMPARISONS[condition.operator](column, values[0])


def _python_value(literal: Literal) -> Any:
    from ..catalyst.execution.layout import arrow_type, integers

    if literal.type == t.TIMESTAMP:
        return dt.datetime.fromtimestamp(0, dt.UTC) + dt.timedelta(microseconds=literal.value)
    if isinstance(literal.type, t.TimeType | t.TimestampNTZType | t.DayTimeIntervalType):
        return values_of(integers([literal.value]).cast(arrow_type(literal.type)), literal.type)[0]
    return literal.value


def read_partition(reader: Any, schema: t.StructType, zone: str, partition: Any) -> Iterator[Any]:
    """The batches of a partition, in a task."""
    return batches_of(reader, reader.read(partition), schema, zone)


def batches_of(reader: Any, given: Iterable[Any], schema: t.StructType, zone: str) -> Iterator[Any]:
    """What a reader has given, in the engine's layout."""
    import pyarrow as pa

    from .convert.from_python import Misfit, column_of

    for kind, items in itertools.groupby(given, type):
        if issubclass(kind, tuple | list):
            while rows := list(itertools.islice(items, _ROWS_AT_ONCE)):
                columns = column_of(rows, schema, "", Misfit.COERCE).flatten()
                yield pa.RecordBatch.from_arrays(columns, schema=arrow.engine_schema(schema))
        elif issubclass(kind, pa.RecordBatch):
            for batch in items:
                yield from _engine_batches(pa.Table.from_batches([batch]), schema, zone)
        else:
            raise type_error(
                "DATA_SOURCE_INVALID_RETURN_TYPE",
                f"{type(reader).__name__}.read must yield tuples, lists, Rows or Arrow batches, "
                f"not {kind.__name__}.",
            )


def _engine_batches(table: Any, schema: t.StructType, zone: str) -> Any:
    if sorted(table.column_names) != sorted(schema.names):
        message = f"A batch has the columns {table.column_names}, and the schema {schema.names}."
        raise type_error("DATA_SOURCE_RETURN_SCHEMA_MISMATCH", message)
    return arrow.engine_table(table.select(schema.names), schema, zone).to_batches()
