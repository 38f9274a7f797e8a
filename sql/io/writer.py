"""`df.write`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

from ...catalyst.errors import analysis_error
from ...catalyst.sources.providers import WriteRequest
from ..column import flattened
from .options import Flag, FormatAndOptions, Path, named_options

if TYPE_CHECKING:
    from ..dataframe import DataFrame

Names = str | list[str] | None
_MODES = {
    "append": "append",
    "overwrite": "overwrite",
    "ignore": "ignore",
    "error": "error",
    "errorifexists": "error",
    "default": "error",
}


class DataFrameWriter(FormatAndOptions):
    """Saves a DataFrame in a folder of files, a table or a database."""

    def __init__(self, df: DataFrame) -> None:
        super().__init__(df.sparkSession)
        self._frame = df
        self._mode = "error"
        self._partition_by: Sequence[str] = ()
        self._buckets: tuple[int, list[str]] | None = None
        self._sort_by: list[str] = []
        self._cluster_by: list[str] = []

    def mode(self, saveMode: str | None) -> Self:
        """Say what to do if the target exists: append, overwrite, ignore or error."""
        if saveMode is not None:
            if saveMode.lower() not in _MODES:
                message = f"{saveMode!r} is not one of {', '.join(_MODES)}."
                raise analysis_error("INVALID_SAVE_MODE", message)
            self._mode = _MODES[saveMode.lower()]
        return self

    def partitionBy(self, *cols: str | list[str]) -> Self:
        """Put the rows in a subfolder for each value of some columns."""
        self._partition_by = flattened(cols)
        return self

    def bucketBy(self, numBuckets: int, col: str | list[str], *cols: str) -> Self:
        """Declare the buckets of a table, for `saveAsTable`."""
        self._buckets = numBuckets, [*flattened([col]), *cols]
        return self

    def sortBy(self, col: str | list[str], *cols: str) -> Self:
        """Declare the order within the buckets of a table, for `saveAsTable`."""
        self._sort_by = [*flattened([col]), *cols]
        return self

    def clusterBy(self, *cols: str | list[str]) -> Self:
        """Declare the clustering columns of a table, for `saveAsTable`."""
        self._cluster_by = list(flattened(cols))
        return self

    def _check_no_layout(self, method: str) -> None:
        if self._buckets or self._sort_by or self._cluster_by:
            message = f"`{method}` cannot follow bucketBy, sortBy or clusterBy. Use saveAsTable."
            raise analysis_error("_LEGACY_ERROR_TEMP_1312", message)

    def _choose(self, format: str | None, mode: str | None, partition_by: Names) -> Self:
        self._format = format or self._format
        if partition_by is not None:
            self.partitionBy(partition_by)
        return self.mode(mode)

    def save(
        self,
        path: Path | None = None,
        format: str | None = None,
        mode: str | None = None,
        partitionBy: Names = None,
        **options: Any,
    ) -> None:
        """Write the rows to a path, or to what the options name."""
        self._choose(format, mode, partitionBy).options(**options)
        self._check_no_layout("save")
        paths, given = self._paths_and_options([] if path is None else [path])
        engine, context, plan = self._session._engine, self._session._context(), self._frame._plan
        target, columns = next(iter(paths), None), list(self._partition_by)
        self._provider().write(
            WriteRequest(engine, context, plan, target, self._mode, columns, given)
        )

    def saveAsTable(
        self,
        name: str,
        format: str | None = None,
        mode: str | None = None,
        partitionBy: Names = None,
        **options: Any,
    ) -> None:
        """Write the rows to a table of the catalog, matching columns by name."""
        self._choose(format, mode, partitionBy).options(**options)
        plan, columns, given = self._frame._plan, list(self._partition_by), dict(self._options)
        self._session.catalog._save_as_table(
            name,
            plan,
            self._format,
            self._mode,
            columns,
            given,
            buckets=self._buckets,
            sort_by=self._sort_by,
            cluster_by=self._cluster_by,
        )

    def insertInto(self, tableName: str, overwrite: bool | None = None) -> None:
        """Write the rows to a table that exists, matching columns by position."""
        if self._partition_by:
            message = "insertInto uses the table's own partition columns. Leave out partitionBy."
            raise analysis_error("PARTITION_BY_NOT_ALLOWED_WITH_INSERT_INTO", message)
        self._check_no_layout("insertInto")
        replaces = self._mode == "overwrite" if overwrite is None else overwrite
        plan, given = self._frame._plan, dict(self._options)
        self._session.catalog._insert_into(tableName, plan, replaces, given)

    def parquet(
        self,
        path: Path,
        mode: str | None = None,
        partitionBy: Names = None,
        compression: str | None = None,
    ) -> None:
        """Write the rows as Parquet."""
        self.save(path, "parquet", mode, partitionBy, compression=compression)

    def orc(
        self,
        path: Path,
        mode: str | None = None,
        partitionBy: Names = None,
        compression: str | None = None,
    ) -> None:
        """Write the rows as ORC."""
        self.save(path, "orc", mode, partitionBy, compression=compression)

    def text(self, path: Path, compression: str | None = None, lineSep: str | None = None) -> None:
        """Write the one string column as lines."""
        self.save(path, "text", compression=compression, lineSep=lineSep)

    def csv(
        self,
        path: Path,
        mode: str | None = None,
        compression: str | None = None,
        sep: str | None = None,
        quote: str | None = None,
        escape: str | None = None,
        header: Flag = None,
        nullValue: str | None = None,
        escapeQuotes: Flag = None,
        quoteAll: Flag = None,
        dateFormat: str | None = None,
        timestampFormat: str | None = None,
        ignoreLeadingWhiteSpace: Flag = None,
        ignoreTrailingWhiteSpace: Flag = None,
        charToEscapeQuoteEscaping: str | None = None,
        encoding: str | None = None,
        emptyValue: str | None = None,
        lineSep: str | None = None,
    ) -> None:
        """Write the rows as CSV."""
        self.save(path, "csv", **named_options(locals()))

    def json(
        self,
        path: Path,
        mode: str | None = None,
        compression: str | None = None,
        dateFormat: str | None = None,
        timestampFormat: str | None = None,
        lineSep: str | None = None,
        encoding: str | None = None,
        ignoreNullFields: Flag = None,
    ) -> None:
        """Write the rows as JSON, one on each line."""
        self.save(path, "json", **named_options(locals()))

    def jdbc(
        self,
        url: str,
        table: str,
        mode: str | None = None,
        properties: Mapping[str, str] | None = None,
    ) -> None:
        """Write the rows to a table of a database."""
        self.options(**(properties or {})).save(None, "jdbc", mode, url=url, dbtable=table)
