"""Columns, constants, branches and sort orders."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...catalyst.parser.statements import parse_expression
from ..column import Column, ColumnOrName, apply, column_term, required_column, value_term
from ..refusals import wrong_type
from ..terms import name_term
from .arguments import call, name_or_value

if TYPE_CHECKING:
    from ..dataframe import DataFrame


def col(col: str) -> Column:
    """The column of a name. Dots lead from a table to a column, and on to its fields."""
    if not isinstance(col, str):
        raise wrong_type("col", "a string", col)
    return Column(name_term(col))


column = col


def lit(col: Any) -> Column:
    """A constant. A list is an array."""
    return Column(value_term(col))


def expr(str: str) -> Column:
    """An expression written in SQL."""
    return Column(parse_expression(str))


def call_function(funcName: str, *cols: ColumnOrName) -> Column:
    """A call of any SQL function."""
    return call(funcName.lower(), *cols)


def call_udf(udfName: str, *cols: ColumnOrName) -> Column:
    """A call of a function that was registered under a name."""
    return call_function(udfName, *cols)


def when(condition: Column, value: Any) -> Column:
    """A value where a condition is true. Go on with `when` and `otherwise`, or the rest is NULL."""
    required_column("condition", condition)
    return apply("case", condition, value)


def broadcast(df: DataFrame) -> DataFrame:
    """The DataFrame, marked to be sent whole to every task of a join."""
    return df.hint("broadcast")


def log(arg1: ColumnOrName | float, arg2: ColumnOrName | None = None) -> Column:
    """The natural logarithm of one argument, or with two, that of the second to the first."""
    if arg2 is None:
        return call("ln", name_or_value(arg1))
    return call("log", name_or_value(float(arg1) if isinstance(arg1, int) else arg1), arg2)


def asc(col: ColumnOrName) -> Column:
    """`Column.asc` of a column or a name."""
    return Column(column_term(col)).asc()


def asc_nulls_first(col: ColumnOrName) -> Column:
    """`Column.asc_nulls_first` of a column or a name."""
    return Column(column_term(col)).asc_nulls_first()


def asc_nulls_last(col: ColumnOrName) -> Column:
    """`Column.asc_nulls_last` of a column or a name."""
    return Column(column_term(col)).asc_nulls_last()


def desc(col: ColumnOrName) -> Column:
    """`Column.desc` of a column or a name."""
    return Column(column_term(col)).desc()


def desc_nulls_first(col: ColumnOrName) -> Column:
    """`Column.desc_nulls_first` of a column or a name."""
    return Column(column_term(col)).desc_nulls_first()


def desc_nulls_last(col: ColumnOrName) -> Column:
    """`Column.desc_nulls_last` of a column or a name."""
    return Column(column_term(col)).desc_nulls_last()
