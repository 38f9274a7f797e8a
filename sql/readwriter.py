"""`spark.read` and `df.write`. The only format is Parquet."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

from ..catalyst.errors import IllegalArgumentException
from ..catalyst.parser.type_strings import parse_schema_or_type
from ..catalyst.types import StructType
from . import spark_defaults
from .column import flattened
from .conf import setting_text
from .refusals import lacking, refused, value_error, wrong_type

if TYPE_CHECKING:
    from .dataframe import DataFrame
    from .session import SparkSession

Path = str | os.PathLike[str]
_MODES = {
    "append": "append",
    "overwrite": "overwrite",
    "ignore": "ignore",
    "error": "error",
    "errorifexists": "error",
    "default": "error",
}


class _Options:
    """What the reader and the writer share. The names of options are kept in lower case."""

    def __init__(self, session: SparkSession, *from_settings: str) -> None:
        self._session = session
        self._format = "parquet"
        self._options: dict[str, str] = {}
        for name in spark_defaults.AS_OPTIONS:
            if (option := name.rpartition(".")[2]) in from_settings:
                self.option(option, session.conf.get(name, None))

    def format(self, source: str) -> Self:
        """Choose the format of the files."""
        self._format = source
        return self

    def option(self, key: str, value: Any) -> Self:
        """Set an option of the format. None leaves it unset."""
        if value is not None:
            self._options[key.lower()] = setting_text(value)
        return self

    def options(self, **options: Any) -> Self:
        """Set several options."""
        for key, value in options.items():
            self.option(key, value)
        return self

    def _checked(self, paths: Sequence[Path]) -> tuple[list[str], dict[str, str]]:
        """The paths, which the option `path` may give, and the other options."""
        if self._format.lower() != "parquet":
            raise lacking(f"the format {self._format!r}: the only one is Parquet")
        options = dict(self._options)
        named = options.pop("path", None)
        if bool(named) == bool(paths):
            message = "Give the path either as an argument or as the option `path`."
            raise value_error("INVALID_PATH", message)
        return [named] if named else [os.fspath(path) for path in paths], options

    csv = refused("csv", "CSV files")
    jdbc = refused("jdbc", "JDBC")
    json = refused("json", "JSON files")
    orc = refused("orc", "ORC files")
    text = refused("text", "text files as DataFrames")
    xml = refused("xml", "XML files")


class DataFrameReader(_Options):
    """Makes a DataFrame of files."""

    def __init__(self, session: SparkSession) -> None:
        super().__init__(session, "mergeSchema")
        self._schema: StructType | None = None

    def schema(self, schema: StructType | str) -> Self:
        """Read these columns, and not those that the files have."""
        parsed = parse_schema_or_type(schema) if isinstance(schema, str) else schema
        if not isinstance(parsed, StructType):
            raise wrong_type("schema", "a StructType or a list of columns as text", schema)
        self._schema = parsed
        return self

    def load(
        self,
        path: Path | Sequence[Path] | None = None,
        format: str | None = None,
        schema: StructType | str | None = None,
        **options: Any,
    ) -> DataFrame:
        """The rows of some files, folders or patterns."""
        from ..catalyst.sources.parquet import read_parquet
        from .dataframe import DataFrame

        self.format(format or self._format).options(**options)
        if schema is not None:
            self.schema(schema)
        paths, given = self._checked([] if path is None else flattened([path]))
        plan = read_parquet(self._session._context(), paths, self._schema, given)
        return DataFrame(self._session, plan)

    def parquet(self, *paths: Path, **options: Any) -> DataFrame:
        """The rows of some Parquet files, folders or patterns."""
        return self.load(flattened(paths), "parquet", **options)

    def table(self, tableName: str) -> DataFrame:
        """The rows of a view."""
        return self._session.table(tableName)


class DataFrameWriter(_Options):
    """Saves a DataFrame as a folder of files."""

    def __init__(self, df: DataFrame) -> None:
        super().__init__(df.sparkSession, "maxRecordsPerFile", "partitionOverwriteMode")
        self._frame = df
        self._mode = "error"
        self._partition_by: Sequence[str] = ()

    def mode(self, saveMode: str | None) -> Self:
        """Say what to do if the path exists: append, overwrite, ignore or error."""
        if saveMode is not None:
            if saveMode.lower() not in _MODES:
                message = f"{saveMode!r} is not one of {', '.join(_MODES)}."
                raise IllegalArgumentException("INVALID_SAVE_MODE", message)
            self._mode = _MODES[saveMode.lower()]
        return self

    def partitionBy(self, *cols: str | list[str]) -> Self:
        """Put the rows in a subfolder for each value of some columns."""
        self._partition_by = flattened(cols)
        return self

    def save(
        self,
        path: Path | None = None,
        format: str | None = None,
        mode: str | None = None,
        partitionBy: str | list[str] | None = None,
        **options: Any,
    ) -> None:
        """Write the rows."""
        from ..catalyst.sources.parquet_writer import write_parquet

        self.format(format or self._format).mode(mode).options(**options)
        if partitionBy is not None:
            self.partitionBy(partitionBy)
        (target,), given = self._checked([] if path is None else [path])
        engine, context = self._session._engine, self._session._context()
        plan, columns = self._frame._plan, list(self._partition_by)
        write_parquet(engine, plan, context, target, self._mode, columns, given)

    def parquet(
        self,
        path: Path,
        mode: str | None = None,
        partitionBy: str | list[str] | None = None,
        compression: str | None = None,
    ) -> None:
        """Write the rows as Parquet."""
        self.save(path, "parquet", mode, partitionBy, compression=compression)

    bucketBy = refused("bucketBy", "a persistent catalog")
    clusterBy = refused("clusterBy", "a persistent catalog")
    insertInto = refused("insertInto", "a persistent catalog")
    saveAsTable = refused("saveAsTable", "a persistent catalog")
    sortBy = refused("sortBy", "a persistent catalog")
