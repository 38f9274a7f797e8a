"""Reading: the driver learns the columns, and each task runs one query."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa

from ... import types as t
from ...context import Context
from ...errors import SparkRuntimeException, analysis_error
from ...execution.layout import arrow_schema, arrow_type
from ...parser.type_strings import parse_schema_or_type
from ...plans import Plan, Scan
from ..conditions import Condition, Test, simple_conditions
from ..options import bad_option, flag
from ..providers import ReadRequest
from ..source import Read, Readable, scan_of
from .connection import DatabaseError
from .database import Column, Database, Declared, reference
from .partitions import partition_conditions
from .settings import database_of, invalid

if TYPE_CHECKING:
    from ...physical.exchanges import Exchanges

# Counting would cost a scan, so a table is taken for a large one until it has been measured.
_ROWS_PER_PARTITION = 10_000_000
_SHOWN_CHARACTERS = 100
# A scan without columns still counts rows.
_ANY_ROW = Column("", t.BOOLEAN, "true", "")


def read_table(request: ReadRequest) -> Plan:
    """The plan of a table or a query. Its rows are fetched anew by each action."""
    options, context = request.options, request.context
    if request.schema is not None or request.paths:
        raise invalid("The format jdbc takes no path and no schema. Use the option customSchema.")
    database, source = database_of(options), _source(options)
    first = options.get("sessioninitstatement")
    timestamp = t.TIMESTAMP_NTZ if flag(options, "preferTimestampNTZ") else t.TIMESTAMP
    with database.connected(first) as connection:
        chosen = _chosen(context, database.declared(connection, source), options)
        columns = database.columns(connection, source, chosen, timestamp)
    name = "query" if "query" in options else " ".join(options["dbtable"].split())
    pushes = flag(options, "pushDownPredicate", True)
    partitions = partition_conditions(context, options, columns)
    return scan_of(_Table(name, _Query(database, first, source, columns), partitions, pushes))


def _source(options: Mapping[str, str]) -> str:
    """What follows FROM. `dbtable` and `query` are the user's own SQL."""
    table, query = (options.get(name, "").strip().rstrip(";") for name in ("dbtable", "query"))
    if bool(table) == bool(query):
        raise invalid("Give either the option dbtable or the option query.")
    return f"({options.get('preparequery', '')} {query or f'SELECT * FROM {table}'}\n) q"


def _chosen(
    context: Context, declared: Sequence[Declared], options: Mapping[str, str]
) -> list[tuple[Declared, t.DataType | None]]:
    keys = [context.key(column.name) for column in declared]
    if len(set(keys)) < len(keys):
        twice = next(key for key in keys if keys.count(key) > 1)
        message = f"There are several columns called `{twice}`. Give them other names."
        raise analysis_error("COLUMN_ALREADY_EXISTS", message)
    text = options.get("customschema")
    custom = parse_schema_or_type(text) if text else t.StructType()
    if not isinstance(custom, t.StructType):
        raise bad_option("customSchema", text or "", "a list of columns with their types")
    types = {context.key(field.name): field.dataType for field in custom}
    return list(zip(declared, map(types.get, keys), strict=True))


class _Query(NamedTuple):
    database: Database
    # The statements that each connection runs first.
    first: str | None
    source: str
    columns: Sequence[Column]


class _Table(Readable):
    is_stored = False

    def __init__(
        self, name: str, query: _Query, partitions: Sequence[str | None], pushes: bool
    ) -> None:
        self.schema = t.StructType([t.StructField(c.name, c.type) for c in query.columns])
        self._name = name
        self._query = query
        self._partitions = partitions
        self._pushes = pushes

    def describe(self) -> str:
        # A subquery is not shown, since it may hold a password of its own.
        name = "query" if "(" in self._name else self._name
        return f"JDBCRelation({name}) [numPartitions={len(self._partitions)}]"

    def row_count(self, scan: Scan) -> float:
        return float(_ROWS_PER_PARTITION * len(self._partitions))

    def read(self, scan: Scan, exchanges: "Exchanges") -> Read:
        if not self._partitions:
            return Read((), 0)
        conditions = simple_conditions(scan) if self._pushes else []
        pushed = [sql for sql in map(self._pushed, conditions) if sql]
        columns = [self._query.columns[position] for position in scan.positions]
        wheres = [
            " AND ".join(f"({each})" for each in [*pushed, own] if each) for own in self._partitions
        ]
        rdd = exchanges.stages.context.parallelize(wheres, len(wheres))
        batches = rdd.flatMap(functools.partial(_fetch, self._query._replace(columns=columns)))
        note = f" Where: [{' AND '.join(pushed)}]" if pushed else ""
        return Read(batches, self.row_count(scan) * len(columns), repeatable=False, note=note)

    def _pushed(self, condition: Condition) -> str | None:
        """A value that does not fit is let through, so that it is an error and not left out."""
        doubts: list[str] = []
        sql = self._sql(condition, doubts)
        return sql and " OR ".join([sql, *dict.fromkeys(doubts)])

    def _sql(self, condition: Condition, doubts: list[str]) -> str | None:
        if not isinstance(condition, Test):
            parts = [sql for each in condition.operands if (sql := self._sql(each, doubts))]
            if len(parts) < len(condition.operands):
                return None
            joined = f" {condition.operator.upper()} ".join(parts)
            return f"{'NOT ' * (condition.operator == 'not')}({joined})"
        column = self._query.columns[condition.position]
        if not condition.values:
            return f"{column.key} IS {'NOT ' * (condition.operator == 'isnotnull')}NULL"
        if not column.is_comparable:
            return None
        doubts += filter(None, [column.unfit])
        return self._query.database.comparison(column.key, condition.operator, condition.values)


def _fetch(query: _Query, where: str) -> Iterator[Any]:
    try:
        yield from _batches(query, where)
    except DatabaseError as error:
        raise error.with_traceback(
            None
        ) from None  # The libraries' frames would pass for the user's.


def _batches(query: _Query, where: str) -> Iterator[Any]:
    database, columns = query.database, query.columns or [_ANY_ROW]
    schema = arrow_schema([column.type for column in columns])
    cases = [
        f"WHEN {column.unfit} THEN '{n} ' || CAST({reference(column.name)} AS TEXT)"
        for n, column in enumerate(columns)
        if column.unfit
    ]
    check = [Column("", t.STRING, f"CASE {' '.join(cases)} END", "")] if cases else []
    rest = f"FROM {query.source}{where and ' WHERE '}{where}"
    with database.connected(query.first) as connection:
        for arrays in database.select(connection, [*columns, *check], rest):
            if check and len(unfit := arrays.pop().drop_null()):
                found = unfit.cast(pa.binary())[0].as_py().decode(errors="replace")
                number, _, value = found.partition(" ")
                raise _misfit(columns[int(number)], f"It has {value[:_SHOWN_CHARACTERS]!r}")
            converted = [_converted(database, *pair) for pair in zip(arrays, columns, strict=True)]
            yield pa.RecordBatch.from_arrays(converted, schema=schema)


def _converted(database: Database, array: Any, column: Column) -> Any:
    try:
        converted = database.received(array, column.type).cast(arrow_type(column.type))
        converted.validate(full=True)  # SQLite's text need not be UTF-8.
    except pa.ArrowInvalid as error:
        raise _misfit(column, str(error)) from None
    return converted


def _misfit(column: Column, detail: str) -> Exception:
    return SparkRuntimeException(
        "JDBC_VALUE_DOES_NOT_FIT",
        f"The column `{column.name}` cannot be read as {column.type.simpleString()}. {detail}. "
        f'Choose its type with an option such as customSchema="`{column.name}` STRING".',
    )
