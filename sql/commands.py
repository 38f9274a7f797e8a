"""Carries out the SQL statements that are not queries."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from ..api.storage_level import StorageLevel
from ..catalyst import syntax
from ..catalyst.analysis import frames
from ..catalyst.analysis.analyzer import Analyzer
from ..catalyst.context import Context
from ..catalyst.errors import analysis_error
from ..catalyst.expressions import Literal, new_column
from ..catalyst.plans import Plan, Values
from ..catalyst.types import STRING
from ..configs.settings import redact
from ..errors import SparkNoSuchElementException
from .conf import is_fixed_at_start
from .dataframe import DataFrame
from .views import Finder

if TYPE_CHECKING:
    from .session import SparkSession


def run(session: SparkSession, statement: syntax.Statement, given: Mapping[str, Plan]) -> Plan:
    """The plan of a statement's result. `given` names the DataFrames put into its text."""
    context = session._context()

    def analyze(query: syntax.Query, find: Finder = context.view) -> Plan:
        return Analyzer(_seeing(context, given, find)).query(query)

    def create(view: syntax.CreateView) -> None:
        def named(find: Finder) -> Plan:
            return _with_columns(context, analyze(view.query, find), view)

        session._views.add((view.name,), named, replace=view.replace)

    match statement:
        case syntax.CreateView():
            create(statement)
        case syntax.DropView(name, if_exists):
            if not session.catalog._drop((name,)) and not if_exists:
                raise session._views.not_found((name,))
        case syntax.SetSetting(key, value):
            return _strings(("key", "value"), _set(session, key, value), nullable=False)
        case syntax.ResetSetting(key):
            _reset(session, key)
        case syntax.CacheView(name, keep, lazy, query):
            if query is not None:
                create(syntax.CreateView(name, query))
            _cache(DataFrame(session, session._views.find((name,))), keep=keep, lazy=lazy)
        case syntax.Explain(query, mode):
            text = session._engine.explain(analyze(query), context, mode, parsed=query)
            return _strings(("plan",), [(text,)], nullable=True)
        case _:
            return analyze(statement)
    return Values((), ())


def _seeing(context: Context, given: Mapping[str, Plan], find: Finder) -> Context:
    return dataclasses.replace(context, view=lambda parts: given.get(parts[0]) or find(parts))


def _with_columns(context: Context, plan: Plan, view: syntax.CreateView) -> Plan:
    names = view.columns or [column.name for column in plan.output]
    if len(names) != len(plan.output):
        kind = "TOO_MANY" if len(names) < len(plan.output) else "NOT_ENOUGH"
        raise analysis_error(
            f"CREATE_VIEW_COLUMN_ARITY_MISMATCH.{kind}_DATA_COLUMNS",
            f"`{view.name}` names {len(names)} columns, and its query has {len(plan.output)}.",
        )
    return frames.rename(Analyzer(context), plan, names) if view.columns else plan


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


def _cache(frame: DataFrame, *, keep: bool, lazy: bool) -> None:
    if not keep:
        frame.unpersist()
        return
    frame.persist(StorageLevel.MEMORY_AND_DISK_DESER)
    if not lazy:
        frame.count()


def _strings(names: Sequence[str], rows: Iterable[Sequence[str]], *, nullable: bool) -> Plan:
    columns = tuple(new_column(name, STRING, nullable) for name in names)
    return Values(columns, tuple(tuple(Literal(text, STRING) for text in row) for row in rows))
