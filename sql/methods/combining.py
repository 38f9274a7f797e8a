"""Joins and set operations."""

from __future__ import annotations

import functools
import operator
from typing import TYPE_CHECKING

from ...catalyst import syntax
from ...catalyst.errors import analysis_error, script_origin
from ...catalyst.syntax import JoinKind, SetOperator
from ...catalyst.types import DataType, StructType, as_nullable
from .. import functions as F
from ..column import Column, required_column
from ..refusals import wrong_type
from ..terms import quoted
from .by_name import Key, field_named, merged, reshaped

if TYPE_CHECKING:
    from ..dataframe import DataFrame

_KINDS = {
    "inner": JoinKind.INNER,
    "cross": JoinKind.INNER,
    "outer": JoinKind.FULL,
    "full": JoinKind.FULL,
    "fullouter": JoinKind.FULL,
    "left": JoinKind.LEFT,
    "leftouter": JoinKind.LEFT,
    "right": JoinKind.RIGHT,
    "rightouter": JoinKind.RIGHT,
    "semi": JoinKind.SEMI,
    "leftsemi": JoinKind.SEMI,
    "anti": JoinKind.ANTI,
    "leftanti": JoinKind.ANTI,
}


def _query_of(other: object) -> syntax.Query:
    from ..dataframe import DataFrame

    if not isinstance(other, DataFrame):
        raise wrong_type("other", "a DataFrame", other)
    return other._query


def _clause(left: DataFrame, right: DataFrame, how: str | None) -> syntax.JoinClause:
    kind = _KINDS.get((how or "inner").lower().replace("_", ""))
    if kind is None:
        message = f"{how!r} is not a kind of join. These are: {', '.join(_KINDS)}."
        raise analysis_error("UNSUPPORTED_JOIN_TYPE", message)
    return syntax.JoinClause(left._query, _query_of(right), kind, origin=script_origin())


def join(
    self: DataFrame,
    other: DataFrame,
    on: str | list[str] | Column | list[Column] | None = None,
    how: str | None = None,
) -> DataFrame:
    """Pairs of rows that meet some conditions, or that agree in the columns of some names."""
    clause = _clause(self, other, how)
    parts = on if isinstance(on, list) else [] if on is None else [on]
    if len(names := [part for part in parts if isinstance(part, str)]) == len(parts):
        return self._from(clause._replace(using=tuple(names)))
    conditions = [Column(required_column("on", part)) for part in parts]
    return self._from(clause._replace(on=functools.reduce(operator.and_, conditions)._term))


def crossJoin(self: DataFrame, other: DataFrame) -> DataFrame:
    """Every pair of rows."""
    return self.join(other)


def lateralJoin(
    self: DataFrame, other: DataFrame, on: Column | None = None, how: str | None = None
) -> DataFrame:
    """Each row with the rows that `other`, which can use `Column.outer()`, has for it."""
    condition = None if on is None else required_column("on", on)
    return self._from(_clause(self, other, how)._replace(on=condition, lateral=True))


def _set_operation(left: DataFrame, kind: SetOperator, right: DataFrame, keep: bool) -> DataFrame:
    return left._from(
        syntax.SetOperation(kind, left._query, _query_of(right), keep, script_origin())
    )


def union(self: DataFrame, other: DataFrame) -> DataFrame:
    """The rows of both, duplicates included. Columns are matched by position."""
    return _set_operation(self, SetOperator.UNION, other, keep=True)


def intersect(self: DataFrame, other: DataFrame) -> DataFrame:
    """The rows that both have, each once."""
    return _set_operation(self, SetOperator.INTERSECT, other, keep=False)


def intersectAll(self: DataFrame, other: DataFrame) -> DataFrame:
    """Each row as often as both have it."""
    return _set_operation(self, SetOperator.INTERSECT, other, keep=True)


def subtract(self: DataFrame, other: DataFrame) -> DataFrame:
    """The rows that the other lacks, each once."""
    return _set_operation(self, SetOperator.EXCEPT, other, keep=False)


def exceptAll(self: DataFrame, other: DataFrame) -> DataFrame:
    """Each row as many more times as this one has it than the other."""
    return _set_operation(self, SetOperator.EXCEPT, other, keep=True)


def unionByName(self: DataFrame, other: DataFrame, allowMissingColumns: bool = False) -> DataFrame:
    """`union`, with columns and fields matched by name. If allowed, missing ones are NULL."""
    _query_of(other)
    key, left, right = self.sparkSession._context().key, self.schema, other.schema
    if not allowMissingColumns:
        for field in left:
            if field_named(right, field.name, key) is None:
                message = (
                    f"`{field.name}` is not among the other's columns: {', '.join(right.names)}."
                )
                raise analysis_error("UNRESOLVED_COLUMN_AMONG_FIELD_NAMES", message)
        if len(right) > len(left):
            message = f"The inputs of the union have {len(left)} and {len(right)} columns."
            raise analysis_error("NUM_COLUMNS_MISMATCH", message)
    shape = merged(left, right, key, allow_missing=allowMissingColumns)
    assert isinstance(shape, StructType)
    return _in_shape(self, shape, key).union(_in_shape(other, shape, key))


def _in_shape(frame: DataFrame, shape: StructType, key: Key) -> DataFrame:
    own = frame.schema

    def column(name: str, kind: DataType) -> Column:
        found = field_named(own, name, key)
        if found is None:
            return F.lit(None).cast(as_nullable(kind)).alias(name)
        source = F.col(quoted(found.name))
        value = reshaped(source, found.dataType, found.nullable, kind, key)
        return source if value is source else value.alias(name)

    if own.simpleString() == shape.simpleString():
        return frame
    return frame.select([column(field.name, field.dataType) for field in shape])
