"""The SparkSession: where DataFrames and SQL start."""

from __future__ import annotations

import builtins
import functools
import threading
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, NoReturn, TypeAlias

from ..api.context import SparkContext
from ..api.files.paths import resolve_path
from ..api.rdd import RDD
from ..catalyst import plans, syntax
from ..catalyst.analysis.analyzer import Analyzer
from ..catalyst.context import Context
from ..catalyst.errors import IllegalArgumentException, script_origin
from ..catalyst.execution.engine import Engine
from ..catalyst.expressions import new_column
from ..catalyst.parser.names import split_name
from ..catalyst.types import LONG, DataType, StructType
from ..configs.sql_table import WAREHOUSE
from ..errors import PySparkRuntimeError
from . import tags
from .builder import Builder, NewBuilder
from .column import value_term
from .conf import RuntimeConfig, setting_text
from .creation import plan_of, plan_of_batches
from .dataframe import DataFrame
from .formatting import QueryFormatter
from .readwriter import DataFrameReader
from .refusals import refused, type_error, wrong_type
from .views import View, Views

if TYPE_CHECKING:
    from .catalog import Catalog
    from .datasource import DataSourceRegistration
    from .streaming import DataStreamReader, StreamingQueryManager
    from .tvf import TableValuedFunction
    from .udf import UDFRegistration
    from .udtf import UDTFRegistration
    from .warehouse.lookup import Relations, Warehouse


class Experimental:
    """`spark.experimental`. Append a rule to `extraOptimizations` and every query gets it."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    @property
    def extraOptimizations(self) -> list[Any]:
        """The application's own optimizer rules."""
        return self._engine.rules

    @extraOptimizations.setter
    def extraOptimizations(self, rules: Sequence[Any]) -> None:
        self._engine.rules[:] = rules


class _Shared(NamedTuple):
    """What the sessions of one SparkContext have in common."""

    engine: Engine
    global_views: dict[str, View]
    # By their paths.
    warehouses: dict[str, Relations]


class SparkSession:
    """Settings and views of its own, over a SparkContext whose cache all its sessions share."""

    Builder: TypeAlias = Builder
    builder = NewBuilder()
    _driver_only = True
    _lock = threading.RLock()
    _active: ClassVar[SparkSession | None] = None
    _shared: ClassVar[dict[SparkContext, _Shared]] = {}

    def __init__(
        self,
        sparkContext: SparkContext,
        jsparkSession: object = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.sparkContext = self._sc = sparkContext
        given = {key: setting_text(value) for key, value in (options or {}).items()}
        self.conf = RuntimeConfig(dict(sparkContext.getConf().getAll()) | given)
        with SparkSession._lock:
            if sparkContext not in self._shared:
                self._shared.clear()
                self._shared[sparkContext] = _Shared(Engine(sparkContext), {}, {})
            self._shared_state = self._shared[sparkContext]
            self._engine = self._shared_state.engine
            SparkSession._active = SparkSession._running() or self
        self._routines: dict[str, Any] = {}
        self._database = "default"
        self._tags = tags.Tags.new()
        self._streams: StreamingQueryManager | None = None
        self._warehouse_path = resolve_path(self.conf._settings[WAREHOUSE])
        self._views = Views(
            self._shared_state.global_views,
            self._context,
            lambda parts, database: self._warehouse().find(parts, database),
        )
        self.experimental = Experimental(self._engine)

    @staticmethod
    def _running() -> SparkSession | None:
        session = SparkSession._active
        return session if session and session._sc is SparkContext._active_spark_context else None

    @classmethod
    def getActiveSession(cls) -> SparkSession | None:
        """The session that `getOrCreate` would give, if it is running."""
        return cls._running()

    @classmethod
    def active(cls) -> SparkSession:
        """The running session, which there must be."""
        if session := cls._running():
            return session
        raise PySparkRuntimeError("[NO_ACTIVE_OR_DEFAULT_SESSION] No SparkSession is running.")

    def newSession(self) -> SparkSession:
        """A session with settings and views of its own, and the same tables and cache."""
        return SparkSession(self._sc, options={WAREHOUSE.name: self._warehouse_path})

    def _copy(self) -> SparkSession:
        """A session that starts with the settings, views and functions that this one has now."""
        copy = SparkSession(self._sc, options=self.conf.getAll)
        copy._warehouse_path, copy._database = self._warehouse_path, self._database
        copy._routines.update(self._routines)
        copy._views.own.update(self._views.own)
        return copy

    def stop(self) -> None:
        """Stop the SparkContext, and so all its sessions."""
        self._sc.stop()
        with SparkSession._lock:
            self._shared.pop(self._sc, None)
            SparkSession._active = SparkSession._running()

    def __enter__(self) -> SparkSession:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def __reduce__(self) -> NoReturn:
        raise PySparkRuntimeError("A SparkSession can only be used on the driver.")

    @property
    def version(self) -> str:
        """The release of Spark whose answers minispark gives."""
        return self._sc.version

    @property
    def _jsc(self) -> Any:
        """Jobs give a store's keys through its `hadoopConfiguration()`."""
        return self._sc._jsc

    def _context(self) -> Context:
        return Context(
            self.conf._settings,
            self.conf._zone,
            self._views.find,
            routines=self._routines,
            database=self._database,
            job_tags=self._tags.of_jobs(),
        )

    def _analyzer(self) -> Analyzer:
        return Analyzer(self._context())

    def _warehouse(self, given: Mapping[str, plans.Plan] | None = None) -> Warehouse:
        from .warehouse.lookup import Warehouse

        return Warehouse(self, given)

    @functools.cached_property
    def catalog(self) -> Catalog:
        """The databases, tables, views and functions."""
        from .catalog import Catalog

        return Catalog(self)

    @property
    def tvf(self) -> TableValuedFunction:
        """The functions that give tables."""
        from .tvf import TableValuedFunction

        return TableValuedFunction(self)

    def sql(
        self, sqlQuery: str, args: dict[str, Any] | list[Any] | None = None, **kwargs: Any
    ) -> DataFrame:
        """Run a statement. `args` are the values of `:name` or `?`; `kwargs` fill in `{name}`."""
        from ..catalyst.execution.executions import run_as
        from . import commands

        formatter = QueryFormatter()
        text = formatter.format(sqlQuery, **kwargs) if kwargs else sqlQuery
        parameters: dict[str, syntax.Term] | list[syntax.Term] | None = None
        if isinstance(args, dict):
            parameters = {name: value_term(value) for name, value in args.items()}
        elif isinstance(args, list):
            parameters = [value_term(value) for value in args]
        elif args is not None:
            raise wrong_type("args", "a dict or a list", args)
        statement = commands.parse(self, text, parameters)
        return DataFrame(self, run_as(text, lambda: commands.run(self, statement, formatter.plans)))

    def table(self, tableName: str) -> DataFrame:
        """The rows of a table or a view."""
        table = syntax.Table(split_name(tableName), script_origin())
        frame = DataFrame(self, self._analyzer().query(table))
        frame._view = self._views.find(table.parts)
        return frame

    def range(
        self, start: int, end: int | None = None, step: int = 1, numPartitions: int | None = None
    ) -> DataFrame:
        """A column `id` with the numbers that Python's `range` gives."""
        if step == 0 or (numPartitions is not None and numPartitions < 1):
            message = "The step cannot be 0, and there must be at least one partition."
            raise IllegalArgumentException("INVALID_PARAMETER_VALUE", message)
        first, last = (0, start) if end is None else (start, end)
        numbers = builtins.range(int(first), int(last), int(step))
        return DataFrame(
            self, plans.Range((new_column("id", LONG, False),), numbers, numPartitions)
        )

    def createDataFrame(
        self,
        data: Any,
        schema: DataType | str | Sequence[str] | None = None,
        samplingRatio: float | None = None,
        verifySchema: bool = True,
    ) -> DataFrame:
        """A DataFrame of rows, an RDD, or the data of pandas, numpy or Arrow.

        `schema` is a type, the names of the columns, or None to infer both.
        """
        if isinstance(data, DataFrame):
            raise type_error("INVALID_TYPE", "`data` is a DataFrame already.")
        return DataFrame(self, plan_of(data, schema, samplingRatio, verifySchema, self.conf._zone))

    def from_arrow_rdd(self, rdd: RDD[Any], schema: StructType | str) -> DataFrame:
        """A DataFrame of an RDD of Arrow batches or tables, whose columns go by position."""
        return DataFrame(self, plan_of_batches(rdd, schema, self.conf._zone))

    def emptyDataFrame(self, schema: StructType | str) -> DataFrame:
        """A DataFrame with some columns and no row."""
        return self.createDataFrame([], schema)

    @property
    def read(self) -> DataFrameReader:
        """Makes DataFrames of files."""
        return DataFrameReader(self)

    @property
    def readStream(self) -> DataStreamReader:
        """Makes DataFrames of rows that keep arriving."""
        from .streaming.reader import DataStreamReader

        return DataStreamReader(self)

    @property
    def streams(self) -> StreamingQueryManager:
        """The streaming queries of this session."""
        from .streaming.query import StreamingQueryManager

        with SparkSession._lock:
            self._streams = self._streams or StreamingQueryManager(self)
            return self._streams

    @functools.cached_property
    def udf(self) -> UDFRegistration:
        """Gives Python functions names in SQL."""
        from .udf import UDFRegistration

        return UDFRegistration(self)

    @functools.cached_property
    def udtf(self) -> UDTFRegistration:
        """Gives Python table functions names in SQL."""
        from .udtf import UDTFRegistration

        return UDTFRegistration(self)

    @functools.cached_property
    def dataSource(self) -> DataSourceRegistration:
        """Gives data sources that are written in Python names as formats."""
        from .datasource import DataSourceRegistration

        return DataSourceRegistration(self)

    addArtifact = addArtifacts = refused("addArtifact", "Spark Connect")
    copyFromLocalToFs = refused("copyFromLocalToFs", "Spark Connect")
    registerProgressHandler = refused("registerProgressHandler", "Spark Connect")
    removeProgressHandler = refused("removeProgressHandler", "Spark Connect")
    clearProgressHandlers = refused("clearProgressHandlers", "Spark Connect")
    addTag = tags.addTag
    removeTag = tags.removeTag
    getTags = tags.getTags
    clearTags = tags.clearTags
    interruptAll = tags.interruptAll
    interruptTag = tags.interruptTag
    interruptOperation = tags.interruptOperation


def toDF(
    self: RDD[Any],
    schema: DataType | str | Sequence[str] | None = None,
    sampleRatio: float | None = None,
) -> DataFrame:
    """The records as a DataFrame of the active session."""
    return SparkSession.active().createDataFrame(self, schema, sampleRatio)


RDD.toDF = toDF  # type: ignore[attr-defined]
