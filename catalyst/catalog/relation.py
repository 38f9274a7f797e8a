"""A table of the catalog in a plan. Each query reads the rows that it has at that time."""

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from ...api.files.paths import is_within
from ...errors import PySparkException
from .. import plans
from .. import types as t
from ..analysis.char_padding import DECLARED_TYPE, padded
from ..context import Context
from ..errors import analysis_error
from ..expressions import Expr, Literal, alias, new_column
from ..functions.casts import cast
from ..functions.coercion import coerce
from ..plans import Plan
from ..sources.providers import ReadRequest, find_provider
from ..sources.source import Changing
from . import folders, partitions
from .metastore import Metastore
from .records import MANAGED, VIEW, Table

if TYPE_CHECKING:
    from ..execution.engine import Engine


def query_schema(fields: Sequence[t.StructField]) -> t.StructType:
    """Declared columns as queries see them: nullable, and with strings for CHAR and VARCHAR."""
    seen = []
    for field in fields:
        kind = t.without_lengths(field.dataType)
        declared = {} if kind == field.dataType else {DECLARED_TYPE: field.dataType.simpleString()}
        seen.append(t.StructField(field.name, t.as_nullable(kind), True, field.metadata | declared))
    return t.StructType(seen)


def lower_keys(options: Mapping[str, str]) -> dict[str, str]:
    """Options as a provider takes them."""
    return {name.lower(): value for name, value in options.items()}


def as_pattern(path: str) -> str:
    """The pattern that matches just one path."""
    return re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", path)


class StoredTable(Changing):
    """Finds its table by name, so it follows one that is replaced if that keeps these columns."""

    def __init__(self, store: Metastore, table: Table) -> None:
        self.schema = query_schema(table.columns.fields)
        self.key = table.key
        self.file_format = "" if table.location is None else table.format.lower()
        self._store = store
        self._name = repr(table)
        self._refreshes = 0
        self._known: tuple[object, Plan] | None = None

    def describe(self) -> str:
        return f"Relation {self._name}"

    def refresh(self, path: str) -> bool:
        table = self._store.contents().tables.get(self.key)
        places = self._places(table) if table else []
        affected = path == "/" or any(
            is_within(path, own) or is_within(own, path) for own in places
        )
        self._refreshes += affected
        return affected

    def _places(self, table: Table) -> list[str]:
        locations = filter(None, (table.location, *table.partitions.values()))
        return [self._store.absolute(location) for location in locations]

    def version(self) -> object:
        return self._version_of(self._table())

    def _version_of(self, table: Table) -> object:
        return table.id, table.revision, self._refreshes

    def current(self, engine: "Engine", context: Context) -> Plan:
        while True:
            table = self._table()
            version, known = self._version_of(table), self._known
            files = [file for place in self._places(table) for file in folders.listed(place)]
            occasion = version, files, context.settings, context.zone
            if files and known and known[0] == occasion:
                return known[1]  # It remembers the files' footers.
            try:
                plan = self._own_columns(table, _rows(self._store, table, engine, context))
            except (PySparkException, OSError):
                if self.version() == version:
                    raise
                continue
            if self.version() == version:  # Or else the listing may have half of a change.
                self._known = occasion, plan
                return plan

    def _table(self) -> Table:
        table = self._store.contents().tables.get(self.key)
        if table is None or table.kind == VIEW:
            raise analysis_error("TABLE_OR_VIEW_NOT_FOUND", f"{self._name} no longer exists.")
        return table

    def _own_columns(self, table: Table, plan: Plan) -> Plan:
        present = {column.name: column for column in plan.output}
        declared = {field.name: field.dataType for field in table.columns}
        values: list[Expr] = []
        for field in self.schema:
            column, kind = present.get(field.name), declared.get(field.name)
            if column is None or column.type.simpleString() != field.dataType.simpleString():
                message = f"The column `{field.name}` of {self._name} has changed. Read it again."
                raise analysis_error("INCOMPATIBLE_TABLE_CHANGE_AFTER_ANALYSIS", message)
            values.append(padded(column, kind.length) if isinstance(kind, t.CharType) else column)
        return (
            plan if tuple(values) == plan.output else plans.Project(tuple(map(alias, values)), plan)
        )


def _converted(context: Context, plan: Plan, schema: t.StructType) -> Plan:
    """Those of some columns that a plan has, with their declared names and types."""
    present = {context.key(column.name): column for column in plan.output}
    items = [
        alias(
            column if column.type == field.dataType else cast(context, column, field.dataType),
            field.name,
        )
        for field in schema
        if (column := present.get(context.key(field.name)))
    ]
    return plans.Project(tuple(items), plan)


def _rows(store: Metastore, table: Table, engine: "Engine", context: Context) -> Plan:
    provider, options = find_provider(table.format, engine.providers), lower_keys(table.options)
    schema = query_schema(table.columns.fields)
    if table.location is None:
        # A source in Python may need to be told its columns. A database has types of its own.
        given = schema if table.format.lower() in engine.providers else None
        return _converted(
            context, provider.read(ReadRequest(engine, context, [], given, options)), schema
        )

    def read(paths: Sequence[str], columns: t.StructType, **more: str) -> Plan:
        return provider.read(ReadRequest(engine, context, paths, columns, options | more))

    root, parts = store.absolute(table.location), []
    if table.partition_by:
        present = partitions.folders_with_rows(root, folders.visible_files(root))
        wanted = [each for each in sorted(present) if table.partitions.get(each, root) is None]
        paths = [root] if len(wanted) == len(present) else [f"{root}/{each}" for each in wanted]
        parts += [read([*map(as_pattern, paths)], schema, basepath=root)] if wanted else []
    elif folders.exists(root):
        parts.append(read([as_pattern(root)], schema))
    elif table.kind != MANAGED and as_pattern(root) != root:
        parts.append(read([root], schema))
    for folder, location in table.partitions.items():
        if location is not None and folders.exists(path := store.absolute(location)):
            rows = read([as_pattern(path)], query_schema(table.data_columns))
            values = partitions.values_of(table, folder) or {}
            keys = [
                alias(coerce(context, Literal(text, t.STRING), schema[name].dataType), name)
                for name, text in values.items()
            ]
            parts.append(plans.Project((*rows.output, *keys), rows))
    if len(parts) == 1:
        return parts[0]
    columns = tuple(new_column(field.name, field.dataType) for field in schema)
    return plans.Union(columns, tuple(parts)) if parts else plans.Values(columns, ())
