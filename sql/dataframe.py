"""The DataFrame. This file holds how one is built; its operations are in `methods`, by family."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn, overload

from ..catalyst import syntax
from ..catalyst.analysis import frames
from ..catalyst.analysis.analyzer import Analyzer, OuterColumnNeeded
from ..catalyst.analysis.reach import index_of
from ..catalyst.errors import analysis_error, script_origin, suggestion
from ..catalyst.expressions import SubqueryKind
from ..catalyst.plans import Plan
from ..errors import PySparkAttributeError, PySparkRuntimeError
from ..streaming.protocols import is_streaming
from .column import Column
from .convert.to_python import rows_of
from .dataset import to_dataset
from .methods import (
    actions,
    arranging,
    combining,
    comparing,
    display,
    mapping,
    missing,
    notebook,
    persistence,
    projection,
    reshaping,
    sampling,
    statistics,
)
from .observation import observe
from .readwriter import DataFrameWriter
from .refusals import refused, wrong_type
from .types import Row, StructType

if TYPE_CHECKING:
    from ..api.rdd import RDD
    from .session import SparkSession
    from .streaming import DataStreamWriter
    from .table_writer import DataFrameWriterV2

Build = Callable[[Analyzer], Plan]


class DataFrame:
    """Rows with named and typed columns, computed when an action needs them.

    Each step is analyzed at once, unless it uses `Column.outer()`: that waits for the query that
    has this one as a subquery.
    """

    _driver_only = True
    _is_drawn = False

    def __init__(self, session: SparkSession, source: Plan | syntax.Deferred) -> None:
        self.sparkSession = session
        self._query = syntax.Analyzed(source) if isinstance(source, Plan) else source
        self.is_cached = False
        # If this is a whole view, its plan: caching that serves every query of the view.
        self._view: Plan | None = None

    @property
    def _plan(self) -> Plan:
        if isinstance(self._query, syntax.Analyzed):
            return self._query.plan
        return self._query.build(self.sparkSession._analyzer())

    def _built(self, build: Build) -> DataFrame:
        try:
            return DataFrame(self.sparkSession, build(self.sparkSession._analyzer()))
        except OuterColumnNeeded:
            return DataFrame(self.sparkSession, syntax.Deferred(build))

    def _then(self, step: Callable[..., Plan], *args: Any) -> DataFrame:
        """The DataFrame of `step(analyzer, plan, *args)`."""
        query = self._query
        return self._built(lambda analyzer: step(analyzer, analyzer.query(query), *args))

    def _from(self, query: syntax.Query) -> DataFrame:
        return self._built(lambda analyzer: analyzer.query(query))

    def _columns(self) -> list[Column]:
        """Each column, even where names repeat."""
        return [Column(column) for column in self._plan.output]

    @property
    def schema(self) -> StructType:
        """The names and types of the columns."""
        return self._plan.schema

    @property
    def columns(self) -> list[str]:
        """The names of the columns."""
        return [column.name for column in self._plan.output]

    @property
    def dtypes(self) -> list[tuple[str, str]]:
        """The name of each column, with its type as SQL writes it."""
        return [(column.name, column.type.simpleString()) for column in self._plan.output]

    @functools.cached_property
    def rdd(self) -> RDD[Row]:
        """The rows as an RDD."""
        return actions.batches(self).flatMap(functools.partial(rows_of, schema=self.schema))

    @property
    def na(self) -> missing.DataFrameNaFunctions:
        """The methods for missing values."""
        return missing.DataFrameNaFunctions(self)

    @property
    def stat(self) -> statistics.DataFrameStatFunctions:
        """The methods for statistics."""
        return statistics.DataFrameStatFunctions(self)

    @property
    def write(self) -> DataFrameWriter:
        """Saves the rows in files."""
        self._refuse_stream("write")
        return DataFrameWriter(self)

    def writeTo(self, table: str) -> DataFrameWriterV2:
        """Saves the rows in a table."""
        from .table_writer import DataFrameWriterV2

        self._refuse_stream("writeTo")
        return DataFrameWriterV2(self, table)

    @property
    def isStreaming(self) -> bool:
        """Whether its rows keep arriving, so that only `writeStream` can run it."""
        return is_streaming(self._plan)

    @property
    def writeStream(self) -> DataStreamWriter:
        """Starts a query that writes the rows of a stream as they come."""
        from .streaming.writer import DataStreamWriter

        if not self.isStreaming:
            message = "`writeStream` can be called only on a streaming DataFrame."
            raise analysis_error("WRITE_STREAM_NOT_ALLOWED", message)
        return DataStreamWriter(self)

    def _refuse_stream(self, method: str) -> None:
        if self.isStreaming:
            message = f"`{method}` cannot be called on a streaming DataFrame. Use `writeStream`."
            raise analysis_error("CALL_ON_STREAMING_DATASET_UNSUPPORTED", message)

    @overload
    def __getitem__(self, item: int | str) -> Column: ...

    @overload
    def __getitem__(self, item: Column | list[Any] | tuple[Any, ...]) -> DataFrame: ...

    def __getitem__(self, item: Any) -> Column | DataFrame:
        match item:
            case str():
                return Column(frames.column(self.sparkSession._analyzer(), self._plan, item))
            case int():
                plan = self._plan
                return Column(syntax.BoundColumn(plan.output[item], plan, script_origin()))
            case Column():
                return self.filter(item)
            case list() | tuple():
                return self.select(*item)
        raise wrong_type("item", "a name, a position, a Column or a list", item)

    def __getattr__(self, name: str) -> Column:
        if name == "_query":  # `copy` asks an object that it has not filled in yet.
            raise AttributeError(name)
        if any(column.name == name for column in index_of(self._plan).get(name.lower(), ())):
            return self[name]
        message = f"A DataFrame has no method `{name}`, and this one has no such column."
        near = suggestion(name, self.columns) if name[:1] != "_" else ""
        raise PySparkAttributeError(f"[ATTRIBUTE_NOT_SUPPORTED] {message}{near}")

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *filter(str.isidentifier, self.columns)})

    def __reduce__(self) -> NoReturn:
        raise PySparkRuntimeError("A DataFrame can only be used on the driver.")

    def __copy__(self) -> DataFrame:
        return self._from(self._query)

    def transform(self, func: Callable[..., DataFrame], *args: Any, **kwargs: Any) -> DataFrame:
        """`func(self, ...)`, for use in a chain of calls."""
        result = func(self, *args, **kwargs)
        if not isinstance(result, DataFrame):
            raise wrong_type("func", "a function that returns a DataFrame", result)
        return result

    def metadataColumn(self, colName: str) -> Column:
        """A hidden column, such as `_metadata` of files."""
        return self[colName]

    def scalar(self) -> Column:
        """The one value of this DataFrame, as a subquery of another."""
        return Column(syntax.SubqueryTerm(SubqueryKind.SCALAR, self._query, (), script_origin()))

    def exists(self) -> Column:
        """Whether this DataFrame has a row, as a subquery of another."""
        return Column(syntax.SubqueryTerm(SubqueryKind.EXISTS, self._query, (), script_origin()))

    select = projection.select
    selectExpr = projection.selectExpr
    colRegex = projection.colRegex
    withColumn = projection.withColumn
    withColumns = projection.withColumns
    withMetadata = projection.withMetadata
    withColumnRenamed = projection.withColumnRenamed
    withColumnsRenamed = projection.withColumnsRenamed
    toDF = projection.toDF
    to = projection.to
    drop = projection.drop
    alias = projection.alias
    zipWithIndex = projection.zipWithIndex

    filter = where = arranging.filter
    distinct = arranging.distinct
    dropDuplicatesWithinWatermark = arranging.dropDuplicatesWithinWatermark
    withWatermark = arranging.withWatermark
    dropDuplicates = drop_duplicates = arranging.dropDuplicates
    sort = orderBy = arranging.sort
    sortWithinPartitions = arranging.sortWithinPartitions
    limit = arranging.limit
    offset = arranging.offset
    repartition = arranging.repartition
    repartitionByRange = arranging.repartitionByRange
    coalesce = arranging.coalesce
    hint = arranging.hint

    join = combining.join
    crossJoin = combining.crossJoin
    lateralJoin = combining.lateralJoin
    union = unionAll = combining.union
    unionByName = combining.unionByName
    intersect = combining.intersect
    intersectAll = combining.intersectAll
    subtract = combining.subtract
    exceptAll = combining.exceptAll

    groupBy = groupby = reshaping.groupBy
    rollup = reshaping.rollup
    cube = reshaping.cube
    groupingSets = reshaping.groupingSets
    agg = reshaping.agg
    unpivot = melt = reshaping.unpivot
    transpose = reshaping.transpose

    dropna = missing.dropna
    fillna = missing.fillna
    replace = missing.replace

    sample = sampling.sample
    sampleBy = sampling.sampleBy
    randomSplit = sampling.randomSplit

    describe = statistics.describe
    summary = statistics.summary
    approxQuantile = statistics.approxQuantile
    corr = statistics.corr
    cov = statistics.cov
    crosstab = statistics.crosstab
    freqItems = statistics.freqItems

    collect = actions.collect
    count = actions.count
    take = actions.take
    head = actions.head
    first = actions.first
    tail = actions.tail
    isEmpty = actions.isEmpty
    isLocal = actions.isLocal
    inputFiles = actions.inputFiles
    toLocalIterator = actions.toLocalIterator
    foreach = actions.foreach
    foreachPartition = actions.foreachPartition
    toJSON = actions.toJSON
    toArrow = actions.toArrow
    toPandas = actions.toPandas
    to_dataset = to_dataset

    mapInPandas = mapping.mapInPandas
    mapInArrow = mapping.mapInArrow
    to_arrow_rdd = mapping.to_arrow_rdd
    asTable = mapping.asTable

    observe = observe
    sameSemantics = comparing.sameSemantics
    semanticHash = comparing.semanticHash

    __repr__ = notebook.as_text
    _repr_html_ = notebook.as_html
    show = display.show
    printSchema = display.printSchema
    explain = display.explain

    cache = persistence.cache
    persist = persistence.persist
    unpersist = persistence.unpersist
    checkpoint = persistence.checkpoint
    localCheckpoint = persistence.localCheckpoint
    createTempView = persistence.createTempView
    createOrReplaceTempView = registerTempTable = persistence.createOrReplaceTempView
    createGlobalTempView = persistence.createGlobalTempView
    createOrReplaceGlobalTempView = persistence.createOrReplaceGlobalTempView
    storageLevel = property(persistence.storageLevel)

    mergeInto = refused("mergeInto", "tables whose rows can be changed in place")
    pandas_api = refused("pandas_api", "the pandas API")
    nearestByJoin = refused("nearestByJoin", "similarity joins")
    repartitionById = refused("repartitionById", "partitioning by number")
    zip = refused("zip", "joins by position")
