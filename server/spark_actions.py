"""Spark's statements as actions: analyzed at once, and run only when they are executed."""

from collections.abc import Callable, Iterator, Sequence

import pyarrow as pa

from ..catalyst import statements as s
from ..catalyst import syntax
from ..catalyst.execution.executions import run_as
from ..catalyst.expressions import Attribute
from ..catalyst.plans import Plan
from ..catalyst.types import UserDefinedType
from ..sql import Column, DataFrame, SparkSession, commands
from ..sql import functions as F
from .parameters import check_own_setting
from .pg_types import JSON, field_of
from .portals import Action
from .requests import Request
from .wire import LIMIT_EXCEEDED, SqlError

_MAX_COLUMNS = 32767
# The commands that give rows. None changes anything, so running one is how it is described.
_SHOWING = (
    s.Explain | s.ShowNames | s.ShowColumns | s.ShowPartitions | s.ShowCreateTable
    | s.ShowProperties | s.DescribeDatabase | s.DescribeTable | s.DescribeQuery
    | s.DescribeFunction
)  # fmt: skip
_NOT_WRITING = s.SetSetting | s.ResetSetting | s.Use | s.Cache | s.Uncache | s.Refresh
_OBJECTS = {"TABLE", "VIEW", "DATABASE", "SCHEMA", "NAMESPACE"}
# By default, to_json drops nulls and microseconds.
_EXACT_JSON = {
    "ignoreNullFields": "false",
    "timestampFormat": "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXXXX",
    "timestampNTZFormat": "yyyy-MM-dd'T'HH:mm:ss.SSSSSS",
}

# Takes what makes a change, and carries it out if that is allowed.
Writer = Callable[[Callable[[], None]], None]


def spark_action(
    session: SparkSession, request: Request, values: Sequence[syntax.Term], write: Writer
) -> Action:
    """The action of a statement of Spark's."""
    statement = commands.parse(session, request.spark_text(), [values[n] for n in request.markers])

    def result() -> Plan:
        return run_as(request.text, lambda: commands.run(session, statement, {}))

    if isinstance(statement, s.SetSetting) and statement.value is None:
        return _rows(session, result())
    if isinstance(statement, _SHOWING) or not isinstance(statement, s.Command):
        return _rows(session, result())
    if isinstance(statement, s.SetSetting | s.ResetSetting):
        check_own_setting(statement.key or "")

    def run() -> None:
        result()

    tag = _tag(request, statement)
    return Action(tag, run if isinstance(statement, _NOT_WRITING) else lambda: write(run))


def _tag(request: Request, statement: s.Command) -> str:
    match statement:
        case s.Insert(query=syntax.Rows(rows), if_not_exists=False):
            return f"INSERT 0 {len(rows)}"
        case s.Insert() | s.InsertDirectory() | s.MultiInsert():
            return "INSERT"  # Drivers then report that they do not know the number of rows.
    kinds = [word for word in request.words[1:6] if word in _OBJECTS]
    return " ".join([request.words[0], *kinds[:1]])


def _as_json(column: Attribute) -> Column:
    is_wrapped = isinstance(column.type, UserDefinedType)
    return F.to_json(F.unwrap_udt(Column(column)) if is_wrapped else Column(column), _EXACT_JSON)


def _rows(session: SparkSession, plan: Plan) -> Action:
    fields = [field_of(column.name, column.type) for column in plan.output]
    if len(fields) > _MAX_COLUMNS:
        raise SqlError(LIMIT_EXCEEDED, f"A result can have {_MAX_COLUMNS} columns.")
    if any(field.type == JSON for field in fields):
        columns = [
            _as_json(column) if field.type == JSON else Column(column)
            for column, field in zip(plan.output, fields, strict=True)
        ]
        plan = DataFrame(session, plan).select(columns)._plan

    def run() -> Iterator[pa.RecordBatch]:
        return session._engine.stream(plan, session._context())

    return Action("SELECT {}", run, fields)
