"""Summaries of a DataFrame's columns."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...catalyst.errors import IllegalArgumentException
from ...catalyst.expressions import Attribute
from ...catalyst.types import (
    DOUBLE,
    STRING,
    DecimalType,
    NumericType,
    StringType,
    StructField,
    StructType,
)
from .. import functions as F
from ..column import Column, flattened
from ..refusals import value_error, wrong_type

if TYPE_CHECKING:
    from ..dataframe import DataFrame

_OF_VALUES = ("count", "count_distinct", "approx_count_distinct", "min", "max")
_FINEST_ACCURACY = 2**31 - 1


def describe(self: DataFrame, *cols: str | list[str]) -> DataFrame:
    """The count, mean, standard deviation, minimum and maximum of numeric and text columns."""
    chosen = self.select(names) if (names := flattened(cols)) else self
    return chosen.summary("count", "mean", "stddev", "min", "max")


def summary(self: DataFrame, *statistics: str) -> DataFrame:
    """Statistics of numeric and text columns: those of `describe` and percentiles such as `25%`."""
    names = flattened(statistics) or ("count", "mean", "stddev", "min", "25%", "50%", "75%", "max")
    columns = [c for c in self._plan.output if isinstance(c.type, NumericType | StringType)]
    cells = [_statistic(name, column).cast(STRING) for name in names for column in columns]
    values = iter(self.agg(*cells).collect()[0] if cells else ())
    rows = [(name, *[next(values) for _ in columns]) for name in names]
    labels = ["summary", *[column.name for column in columns]]
    schema = StructType([StructField(label, STRING) for label in labels])
    return self.sparkSession.createDataFrame(rows, schema)


def _statistic(name: str, column: Attribute) -> Column:
    value, name = Column(column), name.lower()
    number = value.try_cast(DOUBLE) if isinstance(column.type, StringType) else value
    if name in _OF_VALUES or name in ("mean", "stddev"):
        return getattr(F, name)(value if name in _OF_VALUES else number)  # type: ignore[no-any-return]
    if name.endswith("%") and name[:-1].replace(".", "", 1).isdecimal() and float(name[:-1]) <= 100:
        found = F.percentile_approx(number, float(name[:-1]) / 100)
        return _as_through_double(found) if isinstance(column.type, DecimalType) else found
    message = f"{name!r} is not mean, stddev, {', '.join(_OF_VALUES)} or a percentile such as 25%."
    raise IllegalArgumentException("UNRECOGNIZED_STATISTIC", message)


def _as_through_double(decimal: Column) -> Column:
    """Spark shows a decimal's percentile with only the digits that a double would print."""
    digits = F.regexp_replace(decimal.cast(STRING), r"\.0*$|(\.\d*[1-9])0+$", "$1")
    is_short_and_whole = (decimal == F.floor(decimal)) & (F.abs(decimal) < 10**7)
    return F.when(is_short_and_whole, F.concat(digits, F.lit(".0"))).otherwise(digits)


def _as_doubles(frame: DataFrame, name: str) -> Column:
    if not isinstance(name, str):
        raise wrong_type("col", "a column's name", name)
    kind = frame.select(name).schema[0].dataType
    if not isinstance(kind, NumericType):
        message = f"`{name}` is a {kind.simpleString()}, and this needs a number."
        raise IllegalArgumentException("UNSUPPORTED_DATATYPE", message)
    return F.col(name).cast(DOUBLE)


def approxQuantile(
    self: DataFrame,
    col: str | Sequence[str],
    probabilities: Sequence[float],
    relativeError: float,
) -> list[float] | list[list[float]]:
    """Quantiles of a column, or of each of several, without NULL and NaN. Error 0 is exact."""
    if not isinstance(probabilities, list | tuple):
        raise wrong_type("probabilities", "a list or a tuple", probabilities)
    if relativeError < 0:
        raise value_error("NEGATIVE_VALUE", "`relativeError` cannot be negative.")
    if not all(0 <= probability <= 1 for probability in probabilities):
        raise wrong_type("probabilities", "numbers from 0 to 1", probabilities)
    accuracy = min(math.ceil(1 / (relativeError or 1e-10)), _FINEST_ACCURACY)
    numbers = [_as_doubles(self, name) for name in ([col] if isinstance(col, str) else col)]
    wanted = list(map(float, probabilities))
    found = self.agg(
        *[F.percentile_approx(F.nanvl(each, F.lit(None)), wanted, accuracy) for each in numbers]
    )
    quantiles = [each or [] for each in found.collect()[0]]
    return quantiles[0] if isinstance(col, str) else quantiles


def _of_pairs(frame: DataFrame, function: str, *names: str) -> float | None:
    numbers = [F.coalesce(_as_doubles(frame, name), F.lit(0.0)) for name in names]
    return frame.agg(F.call_function(function, *numbers)).collect()[0][0]  # type: ignore[no-any-return]


def corr(self: DataFrame, col1: str, col2: str, method: str | None = None) -> float:
    """Pearson's correlation of two columns. As in Spark, NULL counts as 0."""
    if method not in (None, "pearson"):
        raise value_error("VALUE_NOT_PEARSON", f"The only method is 'pearson', not {method!r}.")
    result = _of_pairs(self, "corr", col1, col2)
    return math.nan if result is None else result


def cov(self: DataFrame, col1: str, col2: str) -> float:
    """The sample covariance of two columns. As in Spark, NULL counts as 0."""
    return _of_pairs(self, "covar_samp", col1, col2) or 0.0


def crosstab(self: DataFrame, col1: str, col2: str) -> DataFrame:
    """How often each pair of values occurs: `col1` goes down, and `col2` across."""
    down, across = (
        F.when(F.isnull(name), "null").otherwise(F.col(name).cast(STRING)) for name in (col1, col2)
    )
    rows = self.groupBy(down.alias(f"{col1}_{col2}"))
    counts = rows.pivot(F.replace(across, F.lit("`"))).count()
    label, *others = counts._plan.output
    zeroed = [F.coalesce(Column(each), F.lit(0)).alias(each.name) for each in others]
    return counts.select(Column(label), *zeroed)


def freqItems(self: DataFrame, cols: Sequence[str], support: float | None = None) -> DataFrame:
    """For each column, an array with every value in over `support` of the rows, and maybe more."""
    if not isinstance(cols, list | tuple):
        raise wrong_type("cols", "a list or a tuple", cols)
    if not 1e-4 <= (support := support or 0.01) <= 1:
        message = f"The support must be from 0.0001 to 1, and {support} is not."
        raise IllegalArgumentException("INVALID_FRACTION_VALUE", message)

    def commonest(name: str) -> DataFrame:
        counts = self.groupBy(F.col(name).alias("item")).count()
        top = counts.sort(F.desc("count"), "item").limit(int(1 / support))
        # Inside a struct, a NULL is collected too.
        items = F.sort_array(F.collect_list(F.struct("item")))["item"]
        return top.agg(items.alias(f"{name}_freqItems"))

    return functools.reduce(type(self).crossJoin, map(commonest, cols))


class DataFrameStatFunctions:
    """`df.stat`. Each method is the DataFrame's own."""

    def __init__(self, df: DataFrame) -> None:
        self.df = df
        self.approxQuantile = df.approxQuantile
        self.corr = df.corr
        self.cov = df.cov
        self.crosstab = df.crosstab
        self.freqItems = df.freqItems
        self.sampleBy = df.sampleBy
