"""Carries out the SQL statements that are not queries."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from ..catalyst import statements, syntax
from ..catalyst.analysis.analyzer import Analyzer
from ..catalyst.context import Context
from ..catalyst.expressions import Literal, new_column
from ..catalyst.parser.statements import Parameters, parse_statement, with_variables
from ..catalyst.plans import Plan, Values
from ..catalyst.types import STRING
from ..configs.settings import redact
from ..errors import SparkNoSuchElementException
from .conf import is_fixed_at_start
from .views import Finder, with_column_names

if TYPE_CHECKING:
    from .session import SparkSession

SUBSTITUTE = "spark.sql.variable.substitute"


def parse(session: SparkSession, text: str, parameters: Parameters = None) -> statements.Statement:
    """A statement, after the session's variables have been put into its text."""
    if session.conf.get(SUBSTITUTE, "true") != "false":
        text = with_variables(text, lambda key: session.conf.get(key, None))
    return parse_statement(text, parameters)


def run(session: SparkSession, statement: statements.Statement, given: Mapping[str, Plan]) -> Plan:
    """The plan of a statement's result. `given` names the DataFrames put into its text."""
    context = session._context()

    def analyze(query: syntax.Query, find: Finder = context.view) -> Plan:
        return Analyzer(seeing(context, given, find)).query(query)

    if not isinstance(statement, statements.Command):
        return analyze(statement)
    match statement:
        case statements.CreateView() if statement.temporary or (
            statement.mode == "replace" and session._views.get(statement.name)
        ):
            view = statement
            session._views.add(
                view.name,
                lambda find: with_column_names(analyze(view.query, find), view),
                replace=view.mode != "error",
            )
        case statements.SetSetting(key, value):
            return _strings(("key", "value"), _set(session, key, value), nullable=False)
        case statements.ResetSetting(key):
            _reset(session, key)
        case statements.Explain(query, mode):
            text = session._engine.explain(analyze(query), context, mode, parsed=query)
            return _strings(("plan",), [(text,)], nullable=True)
        case _:
            from .warehouse.dispatch import HANDLERS

            return HANDLERS[type(statement)](session._warehouse(given), statement) or Values((), ())
    return Values((), ())


def seeing(context: Context, given: Mapping[str, Plan], find: Finder) -> Context:
    """A context whose tables are some DataFrames, and those that `find` gives."""
    return dataclasses.replace(context, view=lambda parts: given.get(parts[0]) or find(parts))


def _set(session: SparkSession, key: str | None, value: str | None) -> list[tuple[str, str]]:
    conf = session.conf
    if key is None:
        return [(name, redact(name, text)) for name, text in sorted(conf.getAll.items())]
    if value is not None:
        conf.set(key, value)
        return [(key, value)]
    try:
        value = conf.get(key)
    except SparkNoSuchElementException:
        value = None
    return [(key, "<undefined>" if value is None else redact(key, value))]


def _reset(session: SparkSession, key: str | None) -> None:
    at_start = dict(session.sparkContext.getConf().getAll())
    everything = (name for name in session.conf.getAll | at_start if not is_fixed_at_start(name))
    for name in [key] if key else everything:
        if name in at_start:
            session.conf.set(name, at_start[name])
        else:
            session.conf.unset(name)


def _strings(names: Sequence[str], rows: Iterable[Sequence[str]], *, nullable: bool) -> Plan:
    columns = tuple(new_column(name, STRING, nullable) for name in names)
    return Values(columns, tuple(tuple(Literal(text, STRING) for text in row) for row in rows))
