"""The entry points of Spark 1, which old jobs still make. Each is a thin cover of a session."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..api.context import SparkContext
from .conf import NO_VALUE
from .session import SparkSession

if TYPE_CHECKING:
    from .dataframe import DataFrame

_OF_SESSION = (
    "createDataFrame",
    "range",
    "read",
    "readStream",
    "sql",
    "streams",
    "table",
    "udf",
    "udtf",
)
_OF_CATALOG = (
    "cacheTable",
    "clearCache",
    "createExternalTable",
    "registerFunction",
    "uncacheTable",
)


class SQLContext:
    """Use `SparkSession` in new code."""

    def __init__(
        self,
        sparkContext: SparkContext,
        sparkSession: SparkSession | None = None,
        jsqlContext: object = None,
    ) -> None:
        self._sc = sparkContext
        self.sparkSession = sparkSession or SparkSession.builder.getOrCreate()

    @classmethod
    def getOrCreate(cls, sc: SparkContext) -> SQLContext:
        """One over the running session."""
        return cls(sc)

    def __getattr__(self, name: str) -> Any:
        if name not in _OF_SESSION + _OF_CATALOG:
            raise AttributeError(f"A SQLContext has no `{name}`.")
        return getattr(
            self.sparkSession if name in _OF_SESSION else self.sparkSession.catalog, name
        )

    def newSession(self) -> SQLContext:
        """One over a new session."""
        return type(self)(self._sc, self.sparkSession.newSession())

    def setConf(self, key: str, value: str | int | bool) -> None:
        """As `spark.conf.set`."""
        self.sparkSession.conf.set(key, value)

    def getConf(self, key: str, defaultValue: str | None = NO_VALUE) -> str | None:
        """As `spark.conf.get`."""
        return self.sparkSession.conf.get(key, defaultValue)

    def registerDataFrameAsTable(self, df: DataFrame, tableName: str) -> None:
        """As `createOrReplaceTempView`."""
        df.createOrReplaceTempView(tableName)

    def dropTempTable(self, tableName: str) -> None:
        """As `spark.catalog.dropTempView`."""
        self.sparkSession.catalog.dropTempView(tableName)

    def tables(self, dbName: str | None = None) -> DataFrame:
        """As SHOW TABLES."""
        return (
            self.sparkSession.sql("SHOW TABLES IN IDENTIFIER(?)", [dbName])
            if dbName
            else self.sparkSession.sql("SHOW TABLES")
        )

    def tableNames(self, dbName: str | None = None) -> list[str]:
        """The names that `tables` shows."""
        return [table.name for table in self.sparkSession.catalog.listTables(dbName)]


class HiveContext(SQLContext):
    """The same, as `enableHiveSupport` changes nothing."""

    def refreshTable(self, tableName: str) -> None:
        """As `spark.catalog.refreshTable`."""
        self.sparkSession.catalog.refreshTable(tableName)
