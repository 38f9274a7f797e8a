"""`spark.catalog`. There are temporary views, and no tables that outlive the application."""

from __future__ import annotations

import fnmatch
from typing import TYPE_CHECKING, NamedTuple

from ..api.storage_level import StorageLevel
from ..catalyst.errors import analysis_error
from ..catalyst.functions.registry import entries
from ..catalyst.parser.names import split_name
from .refusals import refused
from .views import GLOBAL_DATABASE, Parts, View

if TYPE_CHECKING:
    from .session import SparkSession

_TABLES = "a persistent catalog"


class Table(NamedTuple):
    """A view, as the catalog lists it."""

    name: str
    catalog: str | None
    namespace: list[str]
    description: str | None = None
    tableType: str = "TEMPORARY"
    isTemporary: bool = True

    @property
    def database(self) -> str | None:
        """`global_temp` for a global view."""
        return self.namespace[0] if self.namespace else None


class Column(NamedTuple):
    """A column of a view, as the catalog lists it."""

    name: str
    description: str | None
    dataType: str
    nullable: bool
    isPartition: bool = False
    isBucket: bool = False
    isCluster: bool = False


class Catalog:
    """Lists, drops and caches views."""

    def __init__(self, session: SparkSession) -> None:
        self._session = session
        self._views = session._views

    def currentCatalog(self) -> str:
        """The only catalog."""
        return "spark_catalog"

    def currentDatabase(self) -> str:
        """The only database. It is always empty."""
        return "default"

    def databaseExists(self, dbName: str) -> bool:
        """Whether this names the only database."""
        return dbName.lower() in ("default", "spark_catalog.default")

    def functionExists(self, functionName: str, dbName: str | None = None) -> bool:
        """Whether SQL can call a function of this name."""
        return dbName is None and functionName.lower() in entries()

    def listTables(self, dbName: str | None = None, pattern: str | None = None) -> list[Table]:
        """The session's views, after the global ones if `dbName` is `global_temp`."""
        is_global = (dbName or "").lower() == GLOBAL_DATABASE
        if dbName and not is_global and not self.databaseExists(dbName):
            raise analysis_error("SCHEMA_NOT_FOUND", f"There is no database `{dbName}`.")
        shared = sorted(self._views.shared.items()) if is_global else []
        views = (*shared, *sorted(self._views.own.items()))
        patterns = (pattern or "*").lower().split("|")
        return [
            self._listed(view)._replace(name=name)
            for name, view in views
            if any(fnmatch.fnmatchcase(view.name.lower(), each) for each in patterns)
        ]

    def _listed(self, view: View) -> Table:
        is_global = any(view is other for other in self._views.shared.values())
        return Table(view.name, None, [GLOBAL_DATABASE] * is_global)

    def getTable(self, tableName: str) -> Table:
        """One view."""
        view = self._views.get(split_name(tableName))
        if view is None:
            raise self._views.not_found(split_name(tableName))
        return self._listed(view)

    def tableExists(self, tableName: str, dbName: str | None = None) -> bool:
        """Whether there is a view of this name."""
        return self._views.get((dbName, tableName) if dbName else split_name(tableName)) is not None

    def listColumns(self, tableName: str, dbName: str | None = None) -> list[Column]:
        """The columns of a view."""
        plan = self._views.find((dbName, tableName) if dbName else split_name(tableName))
        return [
            Column(f.name, f.metadata.get("comment"), f.dataType.simpleString(), f.nullable)
            for f in plan.schema
        ]

    def dropTempView(self, viewName: str) -> bool:
        """Forget a view and its cached rows. False if there was none."""
        return self._drop((viewName,))

    def dropGlobalTempView(self, viewName: str) -> bool:
        """Forget a global view and its cached rows. False if there was none."""
        return self._drop((GLOBAL_DATABASE, viewName))

    def _drop(self, parts: Parts) -> bool:
        view = self._views.drop(parts)
        if view:
            self._session._engine.unpersist(view.plan)
        return view is not None

    def cacheTable(self, tableName: str, storageLevel: StorageLevel | None = None) -> None:
        """Keep the rows of a view, once they have been computed."""
        self._session.table(tableName).persist(storageLevel or StorageLevel.MEMORY_AND_DISK_DESER)

    def uncacheTable(self, tableName: str) -> None:
        """Drop the cached rows of a view."""
        self._session.table(tableName).unpersist()

    def isCached(self, tableName: str) -> bool:
        """Whether the rows of a view are kept."""
        level: StorageLevel = self._session.table(tableName).storageLevel
        return level != StorageLevel.NONE

    def clearCache(self) -> None:
        """Drop the cached rows of every DataFrame."""
        self._session._engine.clear_cache()

    createDatabase = refused("createDatabase", _TABLES)
    createExternalTable = refused("createExternalTable", _TABLES)
    createTable = refused("createTable", _TABLES)
    getDatabase = refused("getDatabase", _TABLES)
    getFunction = refused("getFunction", _TABLES)
    listCatalogs = refused("listCatalogs", _TABLES)
    listDatabases = refused("listDatabases", _TABLES)
    listFunctions = refused("listFunctions", _TABLES)
    recoverPartitions = refused("recoverPartitions", _TABLES)
    refreshByPath = refused("refreshByPath", _TABLES)
    refreshTable = refused("refreshTable", _TABLES)
    setCurrentCatalog = refused("setCurrentCatalog", _TABLES)
    setCurrentDatabase = refused("setCurrentDatabase", _TABLES)
