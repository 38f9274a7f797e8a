"""Operations that choose, compute and rename columns."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from ...catalyst import syntax
from ...catalyst.analysis import frames
from ...catalyst.errors import analysis_error, script_origin
from ...catalyst.types import (
    AtomicType,
    DataType,
    DatetimeType,
    NullType,
    NumericType,
    StringType,
    StructField,
    StructType,
    as_nullable,
    inner_types,
)
from .. import functions as F
from ..column import Column, ColumnOrName, column_terms, flattened, required_column
from ..refusals import wrong_type
from ..terms import name_term, quoted
from ..window import Window
from .by_name import field_named, reshaped

if TYPE_CHECKING:
    from ..dataframe import DataFrame


def select(self: DataFrame, *cols: ColumnOrName | Sequence[ColumnOrName]) -> DataFrame:
    """Some columns and expressions. With aggregates, there is one row."""
    return self._then(frames.select, column_terms(cols))


def selectExpr(self: DataFrame, *expr: str | list[str]) -> DataFrame:
    """`select`, with each item written in SQL."""
    return self.select(*map(F.expr, flattened(expr)))


def colRegex(self: DataFrame, colName: str) -> Column:
    """The columns whose names match a regular expression in backticks."""
    table, backtick, pattern = colName.partition("`")
    if not backtick or not pattern.endswith("`"):
        return self[colName]
    qualifier = (table.removesuffix("."),) if table else ()
    return Column(syntax.Star(qualifier, origin=script_origin(), pattern=pattern[:-1]))


def withColumn(self: DataFrame, colName: str, col: Column) -> DataFrame:
    """With a column added, or put in place of those with its name."""
    return self.withColumns({colName: col})


def withColumns(self: DataFrame, colsMap: dict[str, Column]) -> DataFrame:
    """`withColumn` for several. Each sees the columns as they were."""
    if not isinstance(colsMap, dict):
        raise wrong_type("colsMap", "a dict", colsMap)
    columns = []
    for name, column in colsMap.items():
        if not isinstance(name, str):
            raise wrong_type("colName", "a string", name)
        term, metadata = required_column("col", column), None
        if isinstance(term, syntax.Aliased):
            metadata, term = term.metadata, term.child
        columns.append((name, term, metadata))
    return self._then(frames.with_columns, columns)


def withMetadata(self: DataFrame, columnName: str, metadata: dict[str, Any]) -> DataFrame:
    """With new metadata on a column."""
    if not isinstance(metadata, dict):
        raise wrong_type("metadata", "a dict", metadata)
    return self._then(frames.with_columns, [(columnName, name_term(quoted(columnName)), metadata)])


def withColumnRenamed(self: DataFrame, existing: str, new: str) -> DataFrame:
    """With a column renamed, if there is one of that name."""
    return self.withColumnsRenamed({existing: new})


def withColumnsRenamed(self: DataFrame, colsMap: dict[str, str]) -> DataFrame:
    """`withColumnRenamed` for each pair in turn."""
    if not isinstance(colsMap, dict):
        raise wrong_type("colsMap", "a dict", colsMap)
    key, names = self.sparkSession._context().key, self.columns
    for existing, new in colsMap.items():
        names = [new if key(name) == key(existing) else name for name in names]
    return self.toDF(*names)


def toDF(self: DataFrame, *cols: str) -> DataFrame:
    """With a new name for each column."""
    for name in cols:
        if not isinstance(name, str):
            raise wrong_type("cols", "strings", name)
    return self._then(frames.rename, cols)


def drop(self: DataFrame, *cols: ColumnOrName) -> DataFrame:
    """Without some columns. A string is a whole name, and one that is not there is no error."""
    terms = [name if isinstance(name, str) else required_column("col", name) for name in cols]
    return self._then(frames.drop, terms)


def alias(self: DataFrame, alias: str) -> DataFrame:
    """Under a name, by which `col("name.column")` finds its columns in a join."""
    return self._from(syntax.TableAlias(self._query, alias))


def zipWithIndex(self: DataFrame, indexColName: str = "index") -> DataFrame:
    """With a last column that counts the rows from 0."""
    numbered = self.select("*", F.monotonically_increasing_id())
    *columns, ordinal = numbered._columns()
    index = F.row_number().over(Window.orderBy(ordinal)).cast("long") - 1
    return numbered.select(*columns, index.alias(indexColName))


def to(self: DataFrame, schema: StructType) -> DataFrame:
    """With the columns and types of a schema, matched by name. Those that are missing are NULL."""
    key, own = self.sparkSession._context().key, self.schema
    _check_fits(own, schema, key)
    columns = []
    for field in schema:
        found = field_named(own, field.name, key)
        value, metadata = F.lit(None).cast(as_nullable(field.dataType)), field.metadata
        if found:
            source = F.col(quoted(found.name))
            value = reshaped(source, found.dataType, found.nullable, field.dataType, key, cast=True)
            metadata = found.metadata | metadata
        columns.append(value.alias(field.name, metadata=metadata))
    return self.select(columns)


def _check_fits(given: StructType, wanted: StructType, key: Callable[[str], str]) -> None:
    for field in wanted:
        found = field_named(given, field.name, key)
        if found is None and not field.nullable:
            message = f"There is no column `{field.name}`, and it cannot be NULL."
            raise analysis_error("UNRESOLVED_COLUMN.WITH_SUGGESTION", message)
        if found and found.nullable and not field.nullable:
            message = f"`{field.name}` can be NULL, and the schema says that it cannot."
            raise analysis_error("NULLABLE_COLUMN_OR_FIELD", message)
        if found:
            _check_assignable(field, found.dataType, field.dataType, key)


def _check_assignable(
    field: StructField, given: DataType, wanted: DataType, key: Callable[[str], str]
) -> None:
    if isinstance(given, StructType) and isinstance(wanted, StructType):
        _check_fits(given, wanted, key)
    elif type(given) is type(wanted):
        for inner, inner_wanted in zip(inner_types(given), inner_types(wanted), strict=True):
            _check_assignable(field, inner, inner_wanted, key)
    elif not (
        isinstance(given, NullType)
        or (isinstance(given, AtomicType) and isinstance(wanted, StringType))
        or any(isinstance(given, k) and isinstance(wanted, k) for k in (NumericType, DatetimeType))
    ):
        message = f"`{field.name}` has a {given.simpleString()}, not a {wanted.simpleString()}."
        raise analysis_error("INVALID_COLUMN_OR_FIELD_DATA_TYPE", message)
