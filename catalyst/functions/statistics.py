"""Aggregates of spread, shape and correlation."""

from ..expressions import AggregateCall, Expr
from ..predicates import is_not_null
from ..types import DOUBLE, NumericType
from .aggregates import DISTINCT, count_of, gathered, only_if, refuse_distinct
from .building import call
from .coercion import expect
from .registry import Invocation, function
from .sums import average

_SPREADS = {
    "std": "stddev_samp",
    "stddev": "stddev_samp",
    "stddev_samp": "stddev_samp",
    "stddev_pop": "stddev_pop",
    "variance": "var_samp",
    "var_samp": "var_samp",
    "var_pop": "var_pop",
}
# In terms of the count and the sums of the powers of the distances from the mean.
_SHAPES = {
    "skewness": (3, "sqrt(len(d_)) * high_ / sqrt(square_ * square_ * square_)"),
    "kurtosis": (4, "len(d_) * high_ / (square_ * square_) - 3"),
}


def _statistic(at: Invocation, name: str, *values: Expr) -> AggregateCall:
    args = tuple(expect(at, value, DOUBLE) for value in values)
    return AggregateCall(name, args, DOUBLE, distinct=at.distinct)


@function(*_SPREADS, options=DISTINCT)
def _spread(at: Invocation, value: Expr) -> Expr:
    return _statistic(at, _SPREADS[at.name], value)


@function(*_SHAPES, options=DISTINCT)
def _shape(at: Invocation, value: Expr) -> Expr:
    # DuckDB's own add up raw powers, which loses every digit when the mean is far from zero.
    power, formula = _SHAPES[at.name]
    sums = [
        f"list_sum(list_transform(d_, lambda v_: {' * '.join(['v_'] * n)}))" for n in (2, power)
    ]
    sql = f"CASE WHEN square_ <> 0 THEN {formula} END"
    sql = f"invoke(lambda square_, high_: {sql}, {', '.join(sums)})"
    # Measured from the first value, equal values have a mean of exactly zero.
    distances = _minus("list_avg", _minus("list_first", "{0}"))
    values = gathered(expect(at, value, DOUBLE), distinct=at.distinct)
    return call(at, f"invoke(lambda d_: {sql}, {distances})", [values], DOUBLE)


def _minus(center: str, values: str) -> str:
    moved = "list_transform(all_, lambda v_: v_ - center_)"
    return f"invoke(lambda all_: invoke(lambda center_: {moved}, {center}(all_)), {values})"


@function("covar_pop", "covar_samp", "regr_sxx", "regr_syy", "regr_sxy", options=DISTINCT)
def _covariance(at: Invocation, y: Expr, x: Expr) -> Expr:
    return _statistic(at, at.name, y, x)


@function("corr", "regr_slope", "regr_intercept", "regr_r2", options=DISTINCT)
def _fit(at: Invocation, y: Expr, x: Expr) -> Expr:
    """Null where a value that does not vary would be divided by."""
    divisors = ("regr_sxx", "regr_syy") if at.name == "corr" else ("regr_sxx",)
    args = [_statistic(at, name, y, x) for name in (at.name, *divisors)]
    varies = " AND ".join(f"{{{n}}} <> 0" for n in range(1, len(args)))
    return call(at, f"CASE WHEN {varies} THEN coalesce({{0}}, 'nan'::DOUBLE) END", args, DOUBLE)


@function("regr_count", "regr_avgx", "regr_avgy", options=DISTINCT)
def _of_pairs(at: Invocation, y: Expr, x: Expr) -> Expr:
    refuse_distinct(at)
    y, x = expect(at, y, NumericType), expect(at, x, NumericType)
    value, other = (y, x) if at.name == "regr_avgy" else (x, y)
    paired = only_if(at, is_not_null(other), value)
    return count_of(paired) if at.name == "regr_count" else average(at, paired)
