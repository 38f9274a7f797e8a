"""From the names that users write to databases, tables and views, and to their plans."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from ...catalyst import syntax
from ...catalyst.analysis.analyzer import Analyzer
from ...catalyst.catalog.metastore import Contents, Metastore
from ...catalyst.catalog.records import CATALOG, VIEW, Database, Key, Table
from ...catalyst.catalog.relation import StoredTable
from ...catalyst.errors import AnalysisException, analysis_error, suggestion, unsupported
from ...catalyst.plans import Plan
from ...catalyst.sources.listing import list_table
from ...catalyst.sources.providers import Provider, ReadRequest, find_provider
from ...catalyst.sources.source import scan_of
from ...catalyst.statements import Parts
from ..commands import seeing
from ..creation import plan_of
from ..terms import quoted
from ..views import Finder, View
from .stored_views import view_of

if TYPE_CHECKING:
    from ..session import SparkSession

_OTHER_CATALOG = re.compile(
    r"hive\.metastore\.(uris|client\.factory\.class)$|^spark\.sql\.catalog\."
)


class Relations:
    """One plan for each table and view, for all sessions, since a cache is found by its plan."""

    def __init__(self, root: str) -> None:
        self.store = Metastore(root)
        # Each with what it was made from.
        self.views: dict[Key, tuple[object, View]] = {}
        self.files: dict[Parts, tuple[object, Plan]] = {}


class Warehouse:
    """The catalog as one statement of a session sees it. `given` names DataFrames in its text."""

    def __init__(self, session: SparkSession, given: Mapping[str, Plan] | None = None) -> None:
        self.session = session
        self.engine = session._engine
        self.context = session._context()
        self.temporary = session._views
        shared, root = session._shared_state.warehouses, session._warehouse_path
        self.relations = shared.get(root) or shared.setdefault(root, Relations(root))
        self.store = self.relations.store
        self._given = given or {}
        for name in filter(_OTHER_CATALOG.search, self.context.settings.values):
            raise unsupported(f"the setting {name}: its only catalog is the one in the warehouse")

    def analyzer(self, find: Finder | None = None) -> Analyzer:
        """An analyzer that finds tables as the session does, or with `find`."""
        return Analyzer(seeing(self.context, self._given, find or self.context.view))

    def analyze(self, query: syntax.Query) -> Plan:
        """The plan of a query."""
        return self.analyzer().query(query)

    def provider(self, name: str) -> Provider:
        """The provider of a format."""
        return find_provider(name, self.engine.providers)

    def database_name(self, parts: Parts) -> str:
        """The stored form of a database's name. No name is the session's database."""
        if len(parts) == 2 and parts[0].lower() == CATALOG:
            parts = parts[1:]
        if len(parts) > 1:
            message = f"`{'.'.join(parts)}` is not a database: the only catalog is `{CATALOG}`."
            raise analysis_error("REQUIRES_SINGLE_PART_NAMESPACE", message)
        return self.context.key(parts[0]) if parts else self.context.database

    def key(self, parts: Parts, database: str = "") -> Key:
        """The stored form of a table's name."""
        owner = database if database and len(parts) == 1 else self.database_name(parts[:-1])
        return owner, self.context.key(parts[-1])

    def database(self, name: str, contents: Contents | None = None) -> Database:
        """A database, by the stored form of its name."""
        databases = (contents or self.store.contents()).databases
        if name not in databases:
            message = f"There is no database `{name}`.{suggestion(name, databases)}"
            raise analysis_error("SCHEMA_NOT_FOUND", message).with_parameters(
                schemaName=f"`{CATALOG}`.`{name}`"
            )
        return databases[name]

    def get(self, parts: Parts, contents: Contents | None = None) -> Table | None:
        """The stored table or view of a name, if there is one."""
        return (contents or self.store.contents()).tables.get(self.key(parts))

    def table_or_view(self, parts: Parts, contents: Contents | None = None) -> Table:
        """The stored table or view of a name."""
        if table := self.get(parts, contents):
            return table
        raise self.not_found(parts)

    def table(self, parts: Parts, verb: str, contents: Contents | None = None) -> Table:
        """The table of a name, for a statement that cannot take a view."""
        if self.temporary.get(parts) or (table := self.table_or_view(parts, contents)).kind == VIEW:
            message = f"{verb} needs a table, and `{'.'.join(parts)}` is a view."
            raise analysis_error("EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE", message)
        return table

    def not_found(self, parts: Parts) -> AnalysisException:
        """The error for a name that nothing has."""
        database, name = self.key(parts)
        known = [table for owner, table in self.store.contents().tables if owner == database]
        near = suggestion(name, [*known, *(view.name for view in self.temporary.own.values())])
        message = f"There is no table or view `{'.'.join(parts)}`.{near}"
        error = analysis_error("TABLE_OR_VIEW_NOT_FOUND", message)
        return error.with_parameters(relationName=".".join(map(quoted, parts)))

    def folder(self, table: Table) -> str:
        """The path of a table of files."""
        if table.location is None:
            message = f"{table!r} is not a table of files."
            raise analysis_error("UNSUPPORTED_FEATURE.TABLE_OPERATION", message)
        return self.store.absolute(table.location)

    def find(self, parts: Parts, database: str) -> Plan:
        """The plan of a stored table or view, or of the files that format.`path` names."""
        contents = self.store.contents()
        if table := contents.tables.get(self.key(parts, database)):
            return self.plan(table)
        is_path = len(parts) == 2 and self.context.key(parts[0]) not in contents.databases
        if is_path and (plan := self._files(parts)):
            return plan
        raise self.not_found(parts)

    def plan(self, table: Table) -> Plan:
        """The plan of a stored table or view."""
        return self.view(table).current(self.find)

    def view(self, table: Table) -> View:
        """What keeps the plan of a stored table or view."""
        made_from = table.id, table.columns, table.text
        known = self.relations.views.get(table.key)
        if known is None or known[0] != made_from:
            self.forget(table.key)
            if table.kind == VIEW:
                view = view_of(self.session, table)
            else:
                scan = scan_of(StoredTable(self.store, table))
                qualified = [
                    column.changed(qualifier=(CATALOG, *table.key)) for column in scan.output
                ]
                view = View(table.name, scan.changed(columns=tuple(qualified)))
            known = self.relations.views[table.key] = made_from, view
        return known[1]

    def forget(self, key: Key) -> None:
        """Drop the plan and the cached rows of a table or a view."""
        if (known := self.relations.views.pop(key, None)) and known[1].plan:
            self.engine.unpersist(known[1].plan)

    def _files(self, parts: Parts) -> Plan | None:
        try:
            provider = self.provider(parts[0])
        except AnalysisException:
            return None
        made_from = list_table([parts[1]], None).files, self.context.settings
        known = self.relations.files.get(parts)
        if known is None or known[0] != made_from:
            plan = provider.read(ReadRequest(self.engine, self.context, [parts[1]], None, {}))
            known = self.relations.files[parts] = made_from, plan
        return known[1]


def result(columns: str, rows: Iterable[tuple[Any, ...]]) -> Plan:
    """The rows that a statement shows."""
    return plan_of(list(rows), columns, None, False, "UTC")


def like(names: Iterable[str], pattern: str | None) -> list[str]:
    """The names that match, sorted.

    A pattern is regular expressions between `|`, with `*` for any.
    """
    wanted = []
    for each in ("*" if pattern is None else pattern).strip().split("|"):
        with contextlib.suppress(re.error):  # As in Spark, it then matches nothing.
            wanted.append(re.compile(each.replace("*", ".*"), re.IGNORECASE))
    return sorted(name for name in names if any(each.fullmatch(name) for each in wanted))
