"""Finding a frame's columns by name, checking their types, and adding one."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..errors import AnalysisException, IllegalArgumentException
from ..sql import functions as F
from ..sql.types import ArrayType, DataType, DoubleType, FloatType, NumericType, StructField
from .linalg import VectorUDT

if TYPE_CHECKING:
    from ..sql import Column, DataFrame


def find_field(frame: DataFrame, name: str) -> StructField | None:
    """What `column_named` finds, if anything. A name that fits two columns is an error."""
    if name in frame.columns:
        return frame.schema[name]
    try:
        return frame.select(frame[name]).schema[0]
    except AnalysisException as error:
        if error.condition.startswith("AMBIGUOUS"):
            raise
        return None


def field_of(frame: DataFrame, name: str) -> StructField:
    """The type and the metadata of a column."""
    if (field := find_field(frame, name)) is None:
        message = f"The column `{name}` does not exist. There are: {', '.join(frame.columns)}."
        raise IllegalArgumentException(message)
    return field


def column_named(frame: DataFrame, name: str) -> Column:
    """A column by its exact name, which may have dots, or else as SQL finds it."""
    return F.col(f"`{name.replace('`', '``')}`" if name in frame.columns else name)


def wrong_type(name: str, wanted: str, kind: DataType) -> Exception:
    """The error for a column of another type than the `wanted` one."""
    return IllegalArgumentException(
        f"The column `{name}` has the type {kind.simpleString()}, where {wanted} is needed."
    )


def no_rows(name: str) -> Exception:
    """The error for empty input."""
    return IllegalArgumentException(f"The column `{name}` has no rows: the dataset is empty.")


def no_elements(name: str) -> Exception:
    """The error for vectors with nothing to learn from."""
    return IllegalArgumentException(f"The column `{name}` has vectors of size 0.")


def no_weight(name: str, weight: str | None) -> Exception:
    """The error for input that is empty, or whose weights are all 0."""
    if not weight:
        return no_rows(name)
    return IllegalArgumentException(
        f"The dataset is empty, or the column `{weight}` has no weight above 0."
    )


def name_taken(name: str) -> Exception:
    """The error for an output that has the name of a column."""
    return IllegalArgumentException(
        f"The column `{name}` already exists. Drop it, or give the output another name."
    )


def require_type(frame: DataFrame, name: str, *kinds: DataType) -> None:
    """Raise unless a column has one of some types, with nulls or without."""
    wanted, found = [kind.simpleString() for kind in kinds], field_of(frame, name).dataType
    if found.simpleString() not in wanted:
        raise wrong_type(name, " or ".join(wanted), found)


def require_vectors(frame: DataFrame, name: str, *, arrays: bool = False) -> None:
    """Raise unless a column has vectors or, with `arrays`, arrays of floats or doubles."""
    others = [ArrayType(DoubleType()), ArrayType(FloatType())] if arrays else []
    require_type(frame, name, VectorUDT(), *others)


def require_numbers(frame: DataFrame, name: str) -> None:
    """Raise unless a column has numbers."""
    if not isinstance(kind := field_of(frame, name).dataType, NumericType):
        raise wrong_type(name, "a numeric one", kind)


def require_new(frame: DataFrame, *names: str | None) -> None:
    """Raise if an output's name is taken."""
    for name in names:
        if name and name in frame.columns:
            raise name_taken(name)


def appended(
    frame: DataFrame,
    name: str,
    value: Column,
    metadata: dict[str, Any] | None = None,
    *,
    keep_all: bool = False,
) -> DataFrame:
    """A frame with a new column.

    It replaces one whose name differs only in case, as in most of Spark, unless `keep_all`.
    """
    require_new(frame, name)
    value = value.alias(name, metadata=metadata or {})
    return frame.select("*", value) if keep_all else frame.withColumn(name, value)
