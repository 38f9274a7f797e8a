"""`spark.read`."""

from __future__ import annotations

import importlib
import json
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

from ...api.rdd import RDD
from ...catalyst.parser.type_strings import parse_schema_or_type
from ...catalyst.plans import Plan
from ...catalyst.sources.providers import ReadRequest
from ...catalyst.types import StructType, without_lengths
from ..column import flattened
from ..refusals import refused, value_error, wrong_type
from .options import Flag, FormatAndOptions, Number, Path, named_options

if TYPE_CHECKING:
    from ..dataframe import DataFrame
    from ..session import SparkSession

Paths = Path | Sequence[Path]
Schema = StructType | str | None


class ReaderOptions(FormatAndOptions):
    """What the readers of tables and of streams share."""

    def __init__(self, spark: SparkSession) -> None:
        super().__init__(spark)
        self._schema: StructType | None = None

    def schema(self, schema: StructType | str) -> Self:
        """Read these columns, and not those that the files have."""
        parsed = (
            parse_schema_or_type(schema) if isinstance(schema, str) else without_lengths(schema)
        )
        if not isinstance(parsed, StructType):
            raise wrong_type("schema", "a StructType or a list of columns as text", schema)
        self._schema = parsed
        return self

    def _request(self, paths: Sequence[Path], /, schema: Schema, **options: Any) -> ReadRequest:
        if schema is not None:
            self.schema(schema)
        named, given = self.options(**options)._paths_and_options(paths)
        session = self._session
        return ReadRequest(session._engine, session._context(), named, self._schema, given)


class DataFrameReader(ReaderOptions):
    """Makes a DataFrame of files, a table or a database."""

    def load(
        self,
        path: Paths | None = None,
        format: str | None = None,
        schema: Schema = None,
        **options: Any,
    ) -> DataFrame:
        """The rows of some files, folders or patterns, or of what the options name."""
        self._format = format or self._format
        request = self._request([] if path is None else flattened([path]), schema, **options)
        return self._frame(self._provider().read(request))

    def _frame(self, plan: Plan) -> DataFrame:
        from ..dataframe import DataFrame

        return DataFrame(self._session, plan)

    def _parsed(self, name: str, source: Any, options: dict[str, Any]) -> DataFrame:
        """The rows of files, or of the texts in an RDD or in a DataFrame's first column."""
        from ..dataframe import DataFrame

        if isinstance(source, DataFrame):
            source = source.rdd.keys()
        if not isinstance(source, RDD):
            return self.load(source, name, **options)
        module = importlib.import_module(f"...catalyst.sources.{name}.format", __package__)
        return self._frame(module.read_rdd(self._request([], **options), source))

    def table(self, tableName: str) -> DataFrame:
        """The rows of a table or a view."""
        return self._session.table(tableName)

    changes = refused("changes", "feeds of a table's changes")

    def parquet(self, *paths: Path, **options: Any) -> DataFrame:
        """The rows of some Parquet files, folders or patterns."""
        return self.load(flattened(paths), "parquet", **options)

    def orc(
        self,
        path: Paths,
        mergeSchema: Flag = None,
        pathGlobFilter: str | None = None,
        recursiveFileLookup: Flag = None,
        modifiedBefore: str | None = None,
        modifiedAfter: str | None = None,
    ) -> DataFrame:
        """The rows of some ORC files, folders or patterns."""
        return self.load(path, "orc", **named_options(locals()))

    def text(
        self,
        paths: Paths,
        wholetext: bool = False,
        lineSep: str | None = None,
        pathGlobFilter: str | None = None,
        recursiveFileLookup: Flag = None,
        modifiedBefore: str | None = None,
        modifiedAfter: str | None = None,
    ) -> DataFrame:
        """A column `value` with the lines of some files, or with the whole text of each."""
        return self.load(paths, "text", **named_options(locals()))

    def csv(
        self,
        path: Paths | RDD[str] | DataFrame,
        schema: Schema = None,
        sep: str | None = None,
        encoding: str | None = None,
        quote: str | None = None,
        escape: str | None = None,
        comment: str | None = None,
        header: Flag = None,
        inferSchema: Flag = None,
        ignoreLeadingWhiteSpace: Flag = None,
        ignoreTrailingWhiteSpace: Flag = None,
        nullValue: str | None = None,
        nanValue: str | None = None,
        positiveInf: str | None = None,
        negativeInf: str | None = None,
        dateFormat: str | None = None,
        timestampFormat: str | None = None,
        maxColumns: Number = None,
        maxCharsPerColumn: Number = None,
        maxMalformedLogPerPartition: Number = None,
        mode: str | None = None,
        columnNameOfCorruptRecord: str | None = None,
        multiLine: Flag = None,
        charToEscapeQuoteEscaping: str | None = None,
        samplingRatio: Number = None,
        enforceSchema: Flag = None,
        emptyValue: str | None = None,
        locale: str | None = None,
        lineSep: str | None = None,
        pathGlobFilter: str | None = None,
        recursiveFileLookup: Flag = None,
        modifiedBefore: str | None = None,
        modifiedAfter: str | None = None,
        unescapedQuoteHandling: str | None = None,
    ) -> DataFrame:
        """The rows of some CSV files, folders or patterns, or of an RDD of lines."""
        return self._parsed("csv", path, named_options(locals()))

    def json(
        self,
        path: Paths | RDD[str] | DataFrame,
        schema: Schema = None,
        primitivesAsString: Flag = None,
        prefersDecimal: Flag = None,
        allowComments: Flag = None,
        allowUnquotedFieldNames: Flag = None,
        allowSingleQuotes: Flag = None,
        allowNumericLeadingZero: Flag = None,
        allowBackslashEscapingAnyCharacter: Flag = None,
        mode: str | None = None,
        columnNameOfCorruptRecord: str | None = None,
        dateFormat: str | None = None,
        timestampFormat: str | None = None,
        multiLine: Flag = None,
        allowUnquotedControlChars: Flag = None,
        lineSep: str | None = None,
        samplingRatio: Number = None,
        dropFieldIfAllNull: Flag = None,
        encoding: str | None = None,
        locale: str | None = None,
        pathGlobFilter: str | None = None,
        recursiveFileLookup: Flag = None,
        modifiedBefore: str | None = None,
        modifiedAfter: str | None = None,
        allowNonNumericNumbers: Flag = None,
        useUnsafeRow: Flag = None,
    ) -> DataFrame:
        """The records of some JSON files, folders or patterns, or of an RDD of texts."""
        return self._parsed("json", path, named_options(locals()))

    def jdbc(
        self,
        url: str,
        table: str,
        column: str | None = None,
        lowerBound: int | str | None = None,
        upperBound: int | str | None = None,
        numPartitions: int | None = None,
        predicates: Sequence[str] | None = None,
        properties: Mapping[str, str] | None = None,
    ) -> DataFrame:
        """A table of a database, in partitions by ranges of a column or by conditions."""
        self.options(**(properties or {})).options(url=url, dbtable=table)
        if column is not None:
            if None in (lowerBound, upperBound, numPartitions):
                message = "`column` needs lowerBound, upperBound and numPartitions too."
                raise value_error("CANNOT_BE_NONE", message)
            self.options(partitionColumn=column, numPartitions=numPartitions)
            self.options(lowerBound=lowerBound, upperBound=upperBound)
        elif predicates is not None:
            self.option("predicates", json.dumps(list(predicates)))
        return self.load(format="jdbc")
