"""Functions of groups of rows. Most leave out NULLs."""

import os
from collections.abc import Sequence

from ..column import Column, ColumnOrName
from .arguments import (
    call,
    fractions,
    optional,
)
from .basics import lit


def any_value(col: ColumnOrName, ignoreNulls: bool | Column | None = None) -> Column:
    """One of the values."""
    return call("any_value", col, optional(ignoreNulls))


def approx_count_distinct(col: ColumnOrName, rsd: float | None = None) -> Column:
    """About how many different values there are."""
    return call("approx_count_distinct", col, optional(rsd))


def approx_percentile(
    col: ColumnOrName, percentage: Column | float | Sequence[float], accuracy: Column | int = 10000
) -> Column:
    """The value at about some fraction of the way up, or at each of several."""
    return call("approx_percentile", col, fractions(percentage), lit(accuracy))


def percentile_approx(
    col: ColumnOrName, percentage: Column | float | Sequence[float], accuracy: Column | int = 10000
) -> Column:
    """The value at about some fraction of the way up, or at each of several."""
    return call("percentile_approx", col, fractions(percentage), lit(accuracy))


def percentile(
    col: ColumnOrName, percentage: Column | float | Sequence[float], frequency: Column | int = 1
) -> Column:
    """The exact percentile, interpolated, or each of several."""
    return call("percentile", col, fractions(percentage), lit(frequency))


def array_agg(col: ColumnOrName) -> Column:
    """The values as an array."""
    return call("array_agg", col)


def avg(col: ColumnOrName) -> Column:
    """The average."""
    return call("avg", col)


def mean(col: ColumnOrName) -> Column:
    """The average."""
    return call("avg", col)


def bit_and(col: ColumnOrName) -> Column:
    """The bits that all values have."""
    return call("bit_and", col)


def bit_or(col: ColumnOrName) -> Column:
    """The bits that any value has."""
    return call("bit_or", col)


def bit_xor(col: ColumnOrName) -> Column:
    """The bits that an odd number of values have."""
    return call("bit_xor", col)


def bool_and(col: ColumnOrName) -> Column:
    """Whether all values are true."""
    return call("bool_and", col)


def every(col: ColumnOrName) -> Column:
    """Whether all values are true."""
    return call("every", col)


def bool_or(col: ColumnOrName) -> Column:
    """Whether any value is true."""
    return call("bool_or", col)


def some(col: ColumnOrName) -> Column:
    """Whether any value is true."""
    return call("some", col)


def collect_list(col: ColumnOrName) -> Column:
    """The values as an array."""
    return call("collect_list", col)


def collect_set(col: ColumnOrName) -> Column:
    """The different values as an array."""
    return call("collect_set", col)


def corr(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """Pearson's correlation."""
    return call("corr", col1, col2)


def count(col: ColumnOrName) -> Column:
    """The number of values, or with `*`, of rows."""
    return call("count", col)


def count_distinct(col: ColumnOrName, *cols: ColumnOrName) -> Column:
    """The number of different values, or of combinations of them."""
    return call("count", col, *cols, distinct=True)


def count_if(col: ColumnOrName) -> Column:
    """The number of true values."""
    return call("count_if", col)


def covar_pop(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """The population covariance."""
    return call("covar_pop", col1, col2)


def covar_samp(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """The sample covariance."""
    return call("covar_samp", col1, col2)


def first(col: ColumnOrName, ignorenulls: bool = False) -> Column:
    """The first value."""
    return call("first", col, lit(ignorenulls))


def first_value(col: ColumnOrName, ignoreNulls: bool | Column | None = None) -> Column:
    """The first value."""
    return call("first_value", col, optional(ignoreNulls))


def last(col: ColumnOrName, ignorenulls: bool = False) -> Column:
    """The last value."""
    return call("last", col, lit(ignorenulls))


def last_value(col: ColumnOrName, ignoreNulls: bool | Column | None = None) -> Column:
    """The last value."""
    return call("last_value", col, optional(ignoreNulls))


def grouping(col: ColumnOrName) -> Column:
    """1 in the rows of a rollup or a cube that are not grouped by a column, and else 0."""
    return call("grouping", col)


def grouping_id(*cols: ColumnOrName) -> Column:
    """The `grouping` of each column, as the bits of one number."""
    return call("grouping_id", *cols)


def kurtosis(col: ColumnOrName) -> Column:
    """The excess kurtosis."""
    return call("kurtosis", col)


def listagg(col: ColumnOrName, delimiter: Column | str | bytes | None = None) -> Column:
    """The values as one text."""
    return call("listagg", col, optional(delimiter))


def listagg_distinct(col: ColumnOrName, delimiter: Column | str | bytes | None = None) -> Column:
    """The different values as one text."""
    return call("listagg", col, optional(delimiter), distinct=True)


def string_agg(col: ColumnOrName, delimiter: Column | str | bytes | None = None) -> Column:
    """The values as one text."""
    return call("string_agg", col, optional(delimiter))


def string_agg_distinct(col: ColumnOrName, delimiter: Column | str | bytes | None = None) -> Column:
    """The different values as one text."""
    return call("string_agg", col, optional(delimiter), distinct=True)


def max(col: ColumnOrName) -> Column:
    """The largest value."""
    return call("max", col)


def max_by(col: ColumnOrName, ord: ColumnOrName, k: int | None = None) -> Column:
    """The value of the row with the largest `ord`, or those of the `k` largest."""
    return call("max_by", col, ord, optional(k))


def median(col: ColumnOrName) -> Column:
    """The middle value, interpolated."""
    return call("median", col)


def min(col: ColumnOrName) -> Column:
    """The smallest value."""
    return call("min", col)


def min_by(col: ColumnOrName, ord: ColumnOrName, k: int | None = None) -> Column:
    """The value of the row with the smallest `ord`, or those of the `k` smallest."""
    return call("min_by", col, ord, optional(k))


def mode(col: ColumnOrName, deterministic: bool = False) -> Column:
    """The commonest value. With `deterministic`, the smallest of them."""
    return call("mode", col, optional(deterministic or None))


def product(col: ColumnOrName) -> Column:
    """The product, as a double."""
    return call("product", col)


def regr_avgx(y: ColumnOrName, x: ColumnOrName) -> Column:
    """The average of `x` where both have a value."""
    return call("regr_avgx", y, x)


def regr_avgy(y: ColumnOrName, x: ColumnOrName) -> Column:
    """The average of `y` where both have a value."""
    return call("regr_avgy", y, x)


def regr_count(y: ColumnOrName, x: ColumnOrName) -> Column:
    """The number of rows where both have a value."""
    return call("regr_count", y, x)


def regr_intercept(y: ColumnOrName, x: ColumnOrName) -> Column:
    """Where the least-squares line crosses x = 0."""
    return call("regr_intercept", y, x)


def regr_r2(y: ColumnOrName, x: ColumnOrName) -> Column:
    """The share of the variance that the least-squares line explains."""
    return call("regr_r2", y, x)


def regr_slope(y: ColumnOrName, x: ColumnOrName) -> Column:
    """The slope of the least-squares line."""
    return call("regr_slope", y, x)


def regr_sxx(y: ColumnOrName, x: ColumnOrName) -> Column:
    """The sum of the squared deviations of `x`."""
    return call("regr_sxx", y, x)


def regr_sxy(y: ColumnOrName, x: ColumnOrName) -> Column:
    """The sum of the products of the deviations."""
    return call("regr_sxy", y, x)


def regr_syy(y: ColumnOrName, x: ColumnOrName) -> Column:
    """The sum of the squared deviations of `y`."""
    return call("regr_syy", y, x)


def skewness(col: ColumnOrName) -> Column:
    """The skewness."""
    return call("skewness", col)


def std(col: ColumnOrName) -> Column:
    """The sample standard deviation."""
    return call("std", col)


def stddev(col: ColumnOrName) -> Column:
    """The sample standard deviation."""
    return call("stddev", col)


def stddev_pop(col: ColumnOrName) -> Column:
    """The population standard deviation."""
    return call("stddev_pop", col)


def stddev_samp(col: ColumnOrName) -> Column:
    """The sample standard deviation."""
    return call("stddev_samp", col)


def sum(col: ColumnOrName) -> Column:
    """The sum."""
    return call("sum", col)


def sum_distinct(col: ColumnOrName) -> Column:
    """The sum of the different values."""
    return call("sum", col, distinct=True)


def try_avg(col: ColumnOrName) -> Column:
    """The average, or NULL if it overflows."""
    return call("try_avg", col)


def try_sum(col: ColumnOrName) -> Column:
    """The sum, or NULL if it overflows."""
    return call("try_sum", col)


def var_pop(col: ColumnOrName) -> Column:
    """The population variance."""
    return call("var_pop", col)


def var_samp(col: ColumnOrName) -> Column:
    """The sample variance."""
    return call("var_samp", col)


def variance(col: ColumnOrName) -> Column:
    """The sample variance."""
    return call("variance", col)


countDistinct = count_distinct


sumDistinct = sum_distinct


approxCountDistinct = approx_count_distinct


def bitmap_construct_agg(col: ColumnOrName) -> Column:
    """A bitmap with the bits at some positions set."""
    return call("bitmap_construct_agg", col)


def bitmap_or_agg(col: ColumnOrName) -> Column:
    """The bits that any bitmap has."""
    return call("bitmap_or_agg", col)


def histogram_numeric(col: ColumnOrName, nBins: Column) -> Column:
    """The centers and the heights of the bins of an approximate histogram."""
    return call("histogram_numeric", col, lit(nBins))


def bitmap_and_agg(col: ColumnOrName) -> Column:
    """The bits that all bitmaps have."""
    return call("bitmap_and_agg", col)


def collect_union(col: ColumnOrName) -> Column:
    """The different elements of a group's arrays."""
    return call("collect_union", col)


def count_min_sketch(
    col: ColumnOrName,
    eps: Column | float,
    confidence: Column | float,
    seed: Column | int | None = None,
) -> Column:
    """The bytes of a sketch of how often each value occurs."""
    return call(
        "count_min_sketch",
        col,
        lit(eps),
        lit(confidence),
        lit(int.from_bytes(os.urandom(7)) if seed is None else seed),
    )
