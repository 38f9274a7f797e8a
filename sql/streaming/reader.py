"""`spark.readStream`."""

from __future__ import annotations

from typing import Any

from ...catalyst.sources.source import scan_of
from ...configs.sql_table import DEFAULT_FORMAT
from ...streaming.protocols import stream_table
from ..dataframe import DataFrame
from ..io.options import Flag, Number, Path, named_options
from ..io.reader import ReaderOptions, Schema
from ..refusals import refused, value_error


class DataStreamReader(ReaderOptions):
    """Makes a DataFrame of rows that keep arriving."""

    def load(
        self,
        path: Path | None = None,
        format: str | None = None,
        schema: Schema = None,
        **options: Any,
    ) -> DataFrame:
        """The files that appear in a folder or match a pattern, or what the options name."""
        if isinstance(path, str) and not path.strip():
            raise value_error("VALUE_NOT_NON_EMPTY_STR", "`path` cannot be empty.")
        self._format = format or self._format
        request = self._request([] if path is None else [path], schema, **options)
        name = self._format or request.context.settings[DEFAULT_FORMAT]
        return DataFrame(self._session, scan_of(stream_table(name, request)))

    def table(self, tableName: str) -> DataFrame:
        """The files that are added to a table, or a temporary view of a stream."""
        from .tables import read_table

        return read_table(self._session, tableName, self._options, self._schema)

    name = refused("name", "changes to the sources of a checkpoint")
    changes = refused("changes", "feeds of a table's changes")

    def parquet(
        self,
        path: Path,
        mergeSchema: Flag = None,
        pathGlobFilter: str | None = None,
        recursiveFileLookup: Flag = None,
        datetimeRebaseMode: str | None = None,
        int96RebaseMode: str | None = None,
    ) -> DataFrame:
        """The rows of the Parquet files that appear at a path."""
        return self.load(path, "parquet", **named_options(locals()))

    def orc(
        self,
        path: Path,
        mergeSchema: Flag = None,
        pathGlobFilter: str | None = None,
        recursiveFileLookup: Flag = None,
    ) -> DataFrame:
        """The rows of the ORC files that appear at a path."""
        return self.load(path, "orc", **named_options(locals()))

    def text(
        self,
        path: Path,
        wholetext: bool = False,
        lineSep: str | None = None,
        pathGlobFilter: str | None = None,
        recursiveFileLookup: Flag = None,
    ) -> DataFrame:
        """A column `value` with the lines of the files that appear at a path."""
        return self.load(path, "text", **named_options(locals()))

    def csv(
        self,
        path: Path,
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
        enforceSchema: Flag = None,
        emptyValue: str | None = None,
        locale: str | None = None,
        lineSep: str | None = None,
        pathGlobFilter: str | None = None,
        recursiveFileLookup: Flag = None,
        unescapedQuoteHandling: str | None = None,
    ) -> DataFrame:
        """The rows of the CSV files that appear at a path."""
        return self.load(path, "csv", **named_options(locals()))

    def json(
        self,
        path: Path,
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
        locale: str | None = None,
        dropFieldIfAllNull: Flag = None,
        encoding: str | None = None,
        pathGlobFilter: str | None = None,
        recursiveFileLookup: Flag = None,
        allowNonNumericNumbers: Flag = None,
        useUnsafeRow: Flag = None,
    ) -> DataFrame:
        """The records of the JSON files that appear at a path."""
        return self.load(path, "json", **named_options(locals()))
