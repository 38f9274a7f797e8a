"""The plan of a view that the catalog keeps as text."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...catalyst import plans
from ...catalyst.analysis.analyzer import Analyzer
from ...catalyst.catalog.records import CATALOG, Table
from ...catalyst.context import Context
from ...catalyst.errors import analysis_error
from ...catalyst.expressions import Alias, Expr, new_column
from ...catalyst.functions.casts import cast
from ...catalyst.parser.statements import parse_query
from ...catalyst.plans import Plan
from ...configs import sql_table
from ...configs.settings import Settings
from ..views import Finder, View

if TYPE_CHECKING:
    from ..session import SparkSession

_KEPT_SETTINGS = (sql_table.ANSI.name, sql_table.CASE_SENSITIVE.name)


def kept_settings(context: Context) -> dict[str, str]:
    """The settings that a view keeps, so that it means the same to every session."""
    kept = {name: str(context.settings.values.get(name, "")) for name in _KEPT_SETTINGS}
    return {name: text for name, text in kept.items() if text} | {
        sql_table.TIME_ZONE.name: context.zone
    }


def view_of(session: SparkSession, view: Table) -> View:
    """It keeps the columns that it was made with, whatever its tables have gained since."""
    values = session._context().settings.values
    others = {name: text for name, text in values.items() if name not in _KEPT_SETTINGS}
    settings, zone = Settings(others | dict(view.settings)), view.settings[sql_table.TIME_ZONE.name]
    query = parse_query(view.text)

    def analyze(find: Finder) -> Plan:
        context = Context(settings, zone, find, database=view.query_database)
        plan, items = Analyzer(context).query(query), []
        found: dict[str, list[Expr]] = {}
        for column in plan.output:
            found.setdefault(context.key(column.name), []).append(column)
        for name, field in zip(view.query_columns, view.columns, strict=True):
            if not found.get(context.key(name)):
                message = f"The query of {view!r} no longer has `{name}`. Make the view again."
                raise analysis_error("INCOMPATIBLE_VIEW_SCHEMA_CHANGE", message)
            value = found[context.key(name)].pop(0)
            if value.type.simpleString() != field.dataType.simpleString():
                value = cast(context, value, field.dataType)
            column = new_column(field.name, value.type, value.nullable)
            named = column.changed(qualifier=(CATALOG, *view.key), metadata=field.metadata or None)
            items.append(Alias(value, named))
        return plans.Project(tuple(items), plan, sealed=True)

    return View(view.name, analyze, view.query_database)
