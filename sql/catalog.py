"""`spark.catalog`. What it changes, it changes through the same statements as SQL."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ..api.files.paths import path_text, url_of
from ..api.storage_level import StorageLevel
from ..catalyst import statements as s
from ..catalyst import syntax
from ..catalyst.catalog import records
from ..catalyst.catalog.records import CATALOG
from ..catalyst.errors import analysis_error
from ..catalyst.parser.names import split_name
from ..catalyst.plans import Plan
from ..catalyst.types import StructType, without_lengths
from . import commands
from .conf import setting_text
from .dataframe import DataFrame
from .refusals import wrong_type
from .views import View
from .warehouse import describing, inserts, showing
from .warehouse.listed import CatalogMetadata, Column, Database, Function, Table, TablePartition
from .warehouse.lookup import like

if TYPE_CHECKING:
    from .session import SparkSession


__all__ = [
    "Catalog",
    "CatalogMetadata",
    "Column",
    "Database",
    "Function",
    "Table",
    "TablePartition",
]


def _parts(name: str, database: str | None = None) -> s.Parts:
    return (database, name) if database else split_name(name)


def _listed(namespace: str, name: str, found: records.Table | View) -> Table:
    if isinstance(found, View):
        return Table(name, None, [namespace] if namespace else [], None, "TEMPORARY", True)
    return Table(name, CATALOG, [namespace], found.comment, found.kind, False)


class Catalog:
    """Lists, makes, drops and caches databases, tables and views."""

    def __init__(self, session: SparkSession) -> None:
        self._session = session

    def _run(self, statement: s.Command) -> DataFrame:
        return DataFrame(self._session, commands.run(self._session, statement, {}))

    def currentCatalog(self) -> str:
        """The only catalog."""
        return CATALOG

    def setCurrentCatalog(self, catalogName: str) -> None:
        """Choose the only catalog."""
        self._run(s.Use((catalogName,), is_catalog=True))

    def listCatalogs(self, pattern: str | None = None) -> list[CatalogMetadata]:
        """The only catalog, if it matches."""
        return [CatalogMetadata(name, None) for name in like([CATALOG], pattern)]

    def currentDatabase(self) -> str:
        """The database of the tables whose names have none."""
        return self._session._database

    def setCurrentDatabase(self, dbName: str) -> None:
        """Choose this session's database."""
        self._run(s.Use(split_name(dbName)))

    def createDatabase(
        self, dbName: str, ifNotExists: bool = False, properties: Mapping[str, str] | None = None
    ) -> None:
        """Make a database."""
        self._run(
            s.CreateDatabase(split_name(dbName), ifNotExists, properties=dict(properties or {}))
        )

    def dropDatabase(self, dbName: str, ifExists: bool = False, cascade: bool = False) -> None:
        """Drop a database, and with `cascade` its tables."""
        self._run(s.DropDatabase(split_name(dbName), ifExists, cascade))

    def listDatabases(self, pattern: str | None = None) -> list[Database]:
        """The databases, by name."""
        known = self._session._warehouse().store.contents().databases
        return [self._database(known[name]) for name in like(known, pattern)]

    def getDatabase(self, dbName: str) -> Database:
        """One database."""
        warehouse = self._session._warehouse()
        return self._database(warehouse.database(warehouse.database_name(split_name(dbName))))

    def _database(self, found: records.Database) -> Database:
        path = self._session._warehouse().store.absolute(found.location)
        return Database(found.name, CATALOG, found.comment, url_of(path))

    def databaseExists(self, dbName: str) -> bool:
        """Whether there is a database of this name."""
        warehouse = self._session._warehouse()
        return warehouse.database_name(split_name(dbName)) in warehouse.store.contents().databases

    def listTables(self, dbName: str | None = None, pattern: str | None = None) -> list[Table]:
        """The tables and views of a database, and then the session's temporary views."""
        database = split_name(dbName) if dbName else ()
        return [
            _listed(*each)
            for each in showing.tables_in(self._session._warehouse(), database, pattern)
        ]

    def listViews(self, dbName: str | None = None, pattern: str | None = None) -> list[Table]:
        """The views among `listTables`."""
        listed = self.listTables(dbName, pattern)
        return [each for each in listed if each.isTemporary or each.tableType == records.VIEW]

    def getTable(self, tableName: str) -> Table:
        """One table or view."""
        parts = split_name(tableName)
        if view := self._session._views.get(parts):
            return _listed("".join(parts[:-1]).lower(), view.name, view)
        table = self._session._warehouse().table_or_view(parts)
        return _listed(*table.key, table)

    def tableExists(self, tableName: str, dbName: str | None = None) -> bool:
        """Whether there is a table or a view of this name."""
        parts = _parts(tableName, dbName)
        return bool(self._session._views.get(parts) or self._session._warehouse().get(parts))

    def listColumns(self, tableName: str, dbName: str | None = None) -> list[Column]:
        """The columns of a table or a view."""
        warehouse, parts = self._session._warehouse(), _parts(tableName, dbName)
        roles: list[Sequence[str]] = [(), (), ()]
        if table := None if warehouse.temporary.get(parts) else warehouse.table_or_view(parts):
            roles = [
                table.partition_by,
                table.buckets.columns if table.buckets else (),
                table.cluster_by,
            ]
        return [
            Column(
                f.name,
                f.metadata.get("comment"),
                without_lengths(f.dataType).simpleString(),
                f.nullable,
                *[f.name in names for names in roles],
            )
            for f in describing.columns_of(warehouse, parts)
        ]

    def listPartitions(self, tableName: str) -> list[TablePartition]:
        """The partitions of a table."""
        return [
            TablePartition(*row)
            for row in self._run(s.ShowPartitions(split_name(tableName))).collect()
        ]

    def getTableProperties(self, tableName: str) -> dict[str, str]:
        """The properties of a table or a view."""
        return {
            row[0]: row[1] for row in self._run(s.ShowProperties(split_name(tableName))).collect()
        }

    def getCreateTableString(self, tableName: str, asSerde: bool = False) -> str:
        """The statement that makes a table or a view again."""
        if asSerde:
            raise analysis_error("UNSUPPORTED_SHOW_CREATE_TABLE", "No table is in Hive's form.")
        return str(self._run(s.ShowCreateTable(split_name(tableName))).collect()[0][0])

    def listFunctions(
        self, dbName: str | None = None, pattern: str | None = None
    ) -> list[Function]:
        """The built-in functions, and those that the session has registered."""
        if dbName:
            self.getDatabase(dbName)
        names = showing.function_names(self._session._warehouse())
        return [self.getFunction(name) for name in like(names, pattern)]

    def getFunction(self, functionName: str) -> Function:
        """One function."""
        name = functionName.lower()
        usage = describing.function_usage(self._session._warehouse(), name)
        return Function(name, None, None, usage, "", True)

    def functionExists(self, functionName: str, dbName: str | None = None) -> bool:
        """Whether SQL can call a function of this name. No database has functions of its own."""
        return dbName is None and functionName.lower() in showing.function_names(
            self._session._warehouse()
        )

    def registerFunction(self, name: str, f: Any, returnType: Any = None) -> Any:
        """The older name of `spark.udf.register`."""
        warnings.warn("Use spark.udf.register.", FutureWarning, stacklevel=2)
        return self._session.udf.register(name, f, returnType)

    def createTable(
        self,
        tableName: str,
        path: str | None = None,
        source: str | None = None,
        schema: StructType | None = None,
        description: str | None = None,
        **options: Any,
    ) -> DataFrame:
        """Make an empty managed table, or with a path an external one, and return it."""
        if not isinstance(schema, StructType | None):
            raise wrong_type("schema", "a StructType", schema)
        self._run(
            s.CreateTable(
                split_name(tableName),
                columns=tuple(schema or ()),
                format=source,
                options={key: setting_text(value) for key, value in options.items()},
                location=None if path is None else path_text(path),
                comment=description,
            )
        )
        return self._session.table(tableName)

    def createExternalTable(
        self,
        tableName: str,
        path: str | None = None,
        source: str | None = None,
        schema: StructType | None = None,
        **options: Any,
    ) -> DataFrame:
        """The older name of `createTable`."""
        warnings.warn("Use createTable.", FutureWarning, stacklevel=2)
        return self.createTable(tableName, path, source, schema, **options)

    def dropTable(self, tableName: str, ifExists: bool = False, purge: bool = False) -> None:
        """Drop a table, and the files of a managed one."""
        self._run(s.Drop(split_name(tableName), False, ifExists))

    def dropView(self, viewName: str, ifExists: bool = False) -> None:
        """Drop a view."""
        self._run(s.Drop(split_name(viewName), True, ifExists))

    def truncateTable(self, tableName: str) -> None:
        """Delete the rows of a managed table."""
        self._run(s.Truncate(split_name(tableName)))

    def analyzeTable(self, tableName: str, noScan: bool = False) -> None:
        """Record the size of a table."""
        self._run(s.Analyze(split_name(tableName), not noScan))

    def recoverPartitions(self, tableName: str) -> None:
        """Add the partitions whose folders others have written."""
        self._run(s.Repair(split_name(tableName)))

    def refreshTable(self, tableName: str) -> None:
        """List a table's files again, and compute the cached rows that come from it again."""
        self._run(s.Refresh(split_name(tableName)))

    def refreshByPath(self, path: str) -> None:
        """Compute the cached rows that come from a path again."""
        self._run(s.Refresh(path_text(path)))

    def dropTempView(self, viewName: str) -> bool:
        """Forget a view and its cached rows. False if there was none."""
        return self._drop((viewName,))

    def dropGlobalTempView(self, viewName: str) -> bool:
        """Forget a global view and its cached rows. False if there was none."""
        return self._drop(("global_temp", viewName))

    def _drop(self, parts: s.Parts) -> bool:
        view = self._session._views.drop(parts)
        if view and view.plan:
            self._session._engine.unpersist(view.plan)
        return view is not None

    def cacheTable(self, tableName: str, storageLevel: StorageLevel | None = None) -> None:
        """Keep the rows of a table or a view, once they have been computed."""
        self._session.table(tableName).persist(storageLevel or StorageLevel.MEMORY_AND_DISK_DESER)

    def uncacheTable(self, tableName: str) -> None:
        """Drop the cached rows of a table or a view."""
        self._session.table(tableName).unpersist()

    def isCached(self, tableName: str) -> bool:
        """Whether the rows of a table or a view are kept."""
        level: StorageLevel = self._session.table(tableName).storageLevel
        return level != StorageLevel.NONE

    def clearCache(self) -> None:
        """Drop the cached rows of every DataFrame."""
        self._session._engine.clear_cache()

    def _save_as_table(
        self,
        name: str,
        plan: Plan,
        format: str | None,
        mode: str,
        partition_by: Sequence[str],
        options: Mapping[str, str],
        *,
        buckets: tuple[int, Sequence[str]] | None = None,
        sort_by: Sequence[str] = (),
        cluster_by: Sequence[str] = (),
    ) -> None:
        if sort_by and not buckets:
            raise analysis_error("SORT_BY_WITHOUT_BUCKETING", "sortBy needs bucketBy.")
        statement = s.CreateTable(
            split_name(name),
            mode,
            format=format,
            options=options,
            partition_by=tuple(partition_by),
            buckets=buckets and s.Buckets(buckets[0], tuple(buckets[1]), tuple(sort_by)),
            cluster_by=tuple(cluster_by),
        )
        inserts.save_as_table(self._session._warehouse(), statement, plan)

    def _insert_into(
        self, name: str, plan: Plan, overwrite: bool, options: Mapping[str, str]
    ) -> None:
        statement = s.Insert(split_name(name), syntax.Analyzed(plan), overwrite)
        inserts.insert(self._session._warehouse(), statement, options)
