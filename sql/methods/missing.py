"""Operations on missing values: NULL, and NaN."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ...catalyst.errors import unsupported
from ...catalyst.expressions import Attribute, Expr
from ...catalyst.types import BooleanType, DoubleType, FloatType, NumericType, StringType
from .. import functions as F
from ..column import Column
from ..conf import NO_VALUE
from ..refusals import type_error, value_error, wrong_type
from ..terms import name_term

if TYPE_CHECKING:
    from ..dataframe import DataFrame

Subset = str | Sequence[str] | None
Plain = bool | int | float | str


def _resolved(frame: DataFrame, subset: Subset) -> Sequence[Expr]:
    if subset is None:
        return frame._plan.output
    if not isinstance(subset, str | list | tuple):
        raise wrong_type("subset", "a name, or a list or a tuple of them", subset)
    analyzer, names = (
        frame.sparkSession._analyzer(),
        [subset] if isinstance(subset, str) else subset,
    )
    return [analyzer.resolve(frame._plan, name_term(name)) for name in names]


def _without_nan(column: Expr) -> Column:
    if isinstance(column.type, FloatType | DoubleType):
        return F.nanvl(Column(column), F.lit(None).cast(column.type))
    return Column(column)


def _kind_of(value: object, parameter: str) -> type:
    """The class of the columns that a value is for."""
    if not isinstance(value, Plain):
        raise wrong_type(parameter, "a bool, a number or a string", value)
    return (
        BooleanType
        if isinstance(value, bool)
        else StringType
        if isinstance(value, str)
        else NumericType
    )


def _as_spark_takes(value: Any) -> Any:
    """PySpark makes an int a float here. One that would lose digits by that stays an int."""
    return float(value) if type(value) is int and abs(value) <= 2**53 else value


def _changed(frame: DataFrame, changes: Mapping[Expr, Callable[[Attribute], Column]]) -> DataFrame:
    return frame.select(
        [
            changes[each](each).alias(each.name) if each in changes else Column(each)
            for each in frame._plan.output
        ]
    )


def dropna(
    self: DataFrame, how: str = "any", thresh: int | None = None, subset: Subset = None
) -> DataFrame:
    """Without the rows that lack `any` or `all` values, or that have fewer than `thresh`."""
    if how not in ("any", "all", None):
        raise value_error("VALUE_NOT_ALLOWED", f"`how` must be 'any' or 'all', not {how!r}.")
    present = [_without_nan(column).isNotNull() for column in _resolved(self, subset)]
    needed = thresh if thresh is not None else len(present) if how == "any" else 1
    if not present:
        return self.filter(F.lit(needed <= 0))
    if needed in (1, len(present)):
        return self.filter(_combined(operator.or_ if needed == 1 else operator.and_, present))
    return self.filter(_combined(operator.add, [each.cast("int") for each in present]) >= needed)


def _combined(combine: Callable[[Column, Column], Column], columns: list[Column]) -> Column:
    """A balanced tree, since a wide table would make a chain too deep."""
    half = len(columns) // 2
    if not half:
        return columns[0]
    return combine(_combined(combine, columns[:half]), _combined(combine, columns[half:]))


def _filled(value: Plain, column: Attribute) -> Column:
    return F.coalesce(_without_nan(column), F.lit(value).cast(column.type))


def fillna(self: DataFrame, value: Plain | dict[str, Plain], subset: Subset = None) -> DataFrame:
    """With a value where one is missing: in the columns of its kind, or as a dict says by name."""
    if not isinstance(value, dict):
        kind = _kind_of(value, "value")
        fill = functools.partial(_filled, _as_spark_takes(value))
        return _changed(
            self, {c: fill for c in _resolved(self, subset) if isinstance(c.type, kind)}
        )
    for filler in value.values():
        _kind_of(filler, "value")
    pairs = zip(_resolved(self, list(value)), value.values(), strict=True)
    changes = {column: functools.partial(_filled, filler) for column, filler in pairs}
    if not all(isinstance(column, Attribute) for column in changes):
        raise unsupported("filling a field of a struct: use `withField`")
    return _changed(self, changes)


def _replacements(to_replace: Any, value: Any) -> dict[Any, Any]:
    if isinstance(to_replace, dict):
        return to_replace
    if value is NO_VALUE:
        raise type_error("ARGUMENT_REQUIRED", "`value` is needed unless `to_replace` is a dict.")
    old = to_replace if isinstance(to_replace, list | tuple) else [to_replace]
    new = value if isinstance(value, list | tuple) else [value] * len(old)
    if len(old) != len(new):
        message = f"There are {len(old)} values to replace, and {len(new)} to put in their place."
        raise value_error("LENGTH_SHOULD_BE_THE_SAME", message)
    return dict(zip(old, new, strict=True))


def replace(
    self: DataFrame, to_replace: Any, value: Any = NO_VALUE, subset: Subset = None
) -> DataFrame:
    """With some values in place of others, in the columns of their kind."""
    pairs, columns = _replacements(to_replace, value), _resolved(self, subset)
    kinds = {_kind_of(old, "to_replace") for old in pairs}
    kinds |= {_kind_of(new, "value") for new in pairs.values() if new is not None}
    if len(kinds) > 1:
        message = "The values must all be numbers, all be strings or all be bools."
        raise value_error("MIXED_TYPE_REPLACEMENT", message)
    if not all(isinstance(column, Attribute) for column in columns):
        raise unsupported("replacing in a field of a struct: use `withField`")

    def replaced(column: Attribute) -> Column:
        parts = []
        for old, new in pairs.items():
            parts += [Column(column) == _as_spark_takes(old)]
            parts += [F.lit(_as_spark_takes(new)).cast(column.type)]
        return F.call_function("case", *parts, Column(column))

    return _changed(self, {c: replaced for c in columns if isinstance(c.type, tuple(kinds))})


class DataFrameNaFunctions:
    """`df.na`: `drop`, `fill` and `replace` are `dropna`, `fillna` and `replace`."""

    def __init__(self, df: DataFrame) -> None:
        self.df = df
        self.drop = df.dropna
        self.fill = df.fillna
        self.replace = df.replace
