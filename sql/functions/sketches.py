"""Sketches: small summaries of many values, which can be stored and merged."""

from ..column import Column, ColumnOrName
from .arguments import call, optional


def hll_sketch_agg(col: ColumnOrName, lgConfigK: Column | int | None = None) -> Column:
    """A HyperLogLog sketch of the different values."""
    return call("hll_sketch_agg", col, optional(lgConfigK))


def hll_sketch_estimate(col: ColumnOrName) -> Column:
    """About how many different values a sketch has seen."""
    return call("hll_sketch_estimate", col)


def hll_union(
    col1: ColumnOrName, col2: ColumnOrName, allowDifferentLgConfigK: Column | bool | None = None
) -> Column:
    """The union of two sketches."""
    return call("hll_union", col1, col2, optional(allowDifferentLgConfigK))


def hll_union_agg(
    col: ColumnOrName, allowDifferentLgConfigK: Column | bool | None = None
) -> Column:
    """The union of a group's sketches."""
    return call("hll_union_agg", col, optional(allowDifferentLgConfigK))


def kll_merge_agg_bigint(col: ColumnOrName, k: Column | int | None = None) -> Column:
    """A group's KLL sketches as one."""
    return call("kll_merge_agg_bigint", col, optional(k))


def kll_merge_agg_double(col: ColumnOrName, k: Column | int | None = None) -> Column:
    """A group's KLL sketches as one."""
    return call("kll_merge_agg_double", col, optional(k))


def kll_merge_agg_float(col: ColumnOrName, k: Column | int | None = None) -> Column:
    """A group's KLL sketches as one."""
    return call("kll_merge_agg_float", col, optional(k))


def kll_sketch_agg_bigint(col: ColumnOrName, k: Column | int | None = None) -> Column:
    """A KLL sketch of how the values are distributed."""
    return call("kll_sketch_agg_bigint", col, optional(k))


def kll_sketch_agg_double(col: ColumnOrName, k: Column | int | None = None) -> Column:
    """A KLL sketch of how the values are distributed."""
    return call("kll_sketch_agg_double", col, optional(k))


def kll_sketch_agg_float(col: ColumnOrName, k: Column | int | None = None) -> Column:
    """A KLL sketch of how the values are distributed."""
    return call("kll_sketch_agg_float", col, optional(k))


def kll_sketch_get_n_bigint(col: ColumnOrName) -> Column:
    """How many values a sketch has seen."""
    return call("kll_sketch_get_n_bigint", col)


def kll_sketch_get_n_double(col: ColumnOrName) -> Column:
    """How many values a sketch has seen."""
    return call("kll_sketch_get_n_double", col)


def kll_sketch_get_n_float(col: ColumnOrName) -> Column:
    """How many values a sketch has seen."""
    return call("kll_sketch_get_n_float", col)


def kll_sketch_get_quantile_bigint(sketch: ColumnOrName, rank: ColumnOrName) -> Column:
    """The value at a rank from 0 to 1, or at each of several."""
    return call("kll_sketch_get_quantile_bigint", sketch, rank)


def kll_sketch_get_quantile_double(sketch: ColumnOrName, rank: ColumnOrName) -> Column:
    """The value at a rank from 0 to 1, or at each of several."""
    return call("kll_sketch_get_quantile_double", sketch, rank)


def kll_sketch_get_quantile_float(sketch: ColumnOrName, rank: ColumnOrName) -> Column:
    """The value at a rank from 0 to 1, or at each of several."""
    return call("kll_sketch_get_quantile_float", sketch, rank)


def kll_sketch_get_rank_bigint(sketch: ColumnOrName, quantile: ColumnOrName) -> Column:
    """The share of the values that are at most a value, or each of several."""
    return call("kll_sketch_get_rank_bigint", sketch, quantile)


def kll_sketch_get_rank_double(sketch: ColumnOrName, quantile: ColumnOrName) -> Column:
    """The share of the values that are at most a value, or each of several."""
    return call("kll_sketch_get_rank_double", sketch, quantile)


def kll_sketch_get_rank_float(sketch: ColumnOrName, quantile: ColumnOrName) -> Column:
    """The share of the values that are at most a value, or each of several."""
    return call("kll_sketch_get_rank_float", sketch, quantile)


def kll_sketch_merge_bigint(left: ColumnOrName, right: ColumnOrName) -> Column:
    """Two KLL sketches as one."""
    return call("kll_sketch_merge_bigint", left, right)


def kll_sketch_merge_double(left: ColumnOrName, right: ColumnOrName) -> Column:
    """Two KLL sketches as one."""
    return call("kll_sketch_merge_double", left, right)


def kll_sketch_merge_float(left: ColumnOrName, right: ColumnOrName) -> Column:
    """Two KLL sketches as one."""
    return call("kll_sketch_merge_float", left, right)


def theta_difference(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """What the first sketch has and the second lacks."""
    return call("theta_difference", col1, col2)


def theta_intersection(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """The intersection of two sketches."""
    return call("theta_intersection", col1, col2)


def theta_intersection_agg(col: ColumnOrName) -> Column:
    """The intersection of a group's sketches."""
    return call("theta_intersection_agg", col)


def theta_sketch_agg(col: ColumnOrName, lgNomEntries: Column | int | None = None) -> Column:
    """A Theta sketch of the different values."""
    return call("theta_sketch_agg", col, optional(lgNomEntries))


def theta_sketch_estimate(col: ColumnOrName) -> Column:
    """About how many different values a sketch has seen."""
    return call("theta_sketch_estimate", col)


def theta_union(
    col1: ColumnOrName, col2: ColumnOrName, lgNomEntries: Column | int | None = None
) -> Column:
    """The union of two sketches."""
    return call("theta_union", col1, col2, optional(lgNomEntries))


def theta_union_agg(col: ColumnOrName, lgNomEntries: Column | int | None = None) -> Column:
    """The union of a group's sketches."""
    return call("theta_union_agg", col, optional(lgNomEntries))
