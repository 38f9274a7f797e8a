"""Percentiles. The approximate ones are exact too, as Spark's are on small data."""

import bisect
import itertools
import math
from collections.abc import Sequence
from typing import Any

from ..errors import IllegalArgumentException, unsupported
from ..expressions import AggregateCall, Call, Expr, Literal, SortKey
from ..types import (
    DOUBLE,
    INT,
    LONG,
    AnsiIntervalType,
    ArrayType,
    DataType,
    DatetimeType,
    IntegralType,
    NumericType,
    TimeType,
)
from .aggregates import DISTINCT, count_of, gathered, ordered_value
from .arrays import make_array
from .building import call
from .coercion import coerce, expect
from .constants import constant_value
from .nested import mismatch
from .python_values import python_call
from .registry import Invocation, Namer, apply, function

_ONE = Literal(1, INT, text="1")
_DEFAULT_ACCURACY = Literal(10_000, INT, text="10000")
_NUDGE = 1e-13
Fractions = float | tuple[float, ...]


def _fractions(at: Invocation, expr: Expr) -> Fractions:
    many = isinstance(expr.type, ArrayType)
    if isinstance(expr, Call) and expr.operator == "array":
        values = [constant_value(expect(at, each, DOUBLE), "A percentage") for each in expr.args]
    else:
        value = constant_value(
            expect(at, expr, ArrayType(DOUBLE) if many else DOUBLE), "A percentage"
        )
        values = value if isinstance(value, list) else [value]
    if not values:
        raise unsupported(f"`{at.name}` with no percentages", at.origin)
    if None in values:
        raise mismatch(at, "UNEXPECTED_NULL", "needs a percentage, not NULL")
    if not all(0 <= each <= 1 for each in values):
        raise mismatch(at, "VALUE_OUT_OF_RANGE", f"needs percentages from 0 to 1, not {expr.text}")
    return tuple(values) if many else float(values[0])


def _shaped(fractions: Fractions, kind: DataType) -> DataType:
    return ArrayType(kind, False) if isinstance(fractions, tuple) else kind


def _quantile(at: Invocation, name: str, value: Expr, fractions: Fractions) -> Expr:
    if isinstance(fractions, tuple):
        wanted: Expr = make_array(at, [Literal(each, DOUBLE) for each in fractions])
    else:
        wanted = Literal(fractions, DOUBLE)
    kind = _shaped(fractions, value.type)
    return AggregateCall(name, (value, wanted), kind, distinct=at.distinct)


def _interpolated(at: Invocation, value: Expr, fractions: Fractions) -> Expr:
    return _quantile(at, "quantile_cont", value, fractions)


def _ranked(at: Invocation, value: Expr, fractions: Fractions) -> Expr:
    """The value at the rank `ceil(fraction * count)`.

    In floating point 0.07 * 100 is just above 7, so Spark takes the eighth value. DuckDB rounds
    differently, so it is asked for the values on both sides of the fraction.
    """
    wanted = fractions if isinstance(fractions, tuple) else (fractions,)
    asked = tuple(min(max(each + by, 0.0), 1.0) for each in wanted for by in (-_NUDGE, _NUDGE))
    picks = []
    for position, fraction in enumerate(wanted):
        lower = asked[2 * position]
        is_next = f"ceil('{fraction}'::DOUBLE * {{1}}) > ceil('{lower}'::DOUBLE * {{1}})"
        picks.append(f"list_extract({{0}}, {2 * position + 1} + CAST({is_next} AS INTEGER))")
    args = [_quantile(at, "quantile_disc", value, asked), count_of(value, distinct=at.distinct)]
    many = f"CASE WHEN {{1}} > 0 THEN [{', '.join(picks)}] END"
    sql = many if isinstance(fractions, tuple) else picks[0]
    return call(at, sql, args, _shaped(fractions, value.type))


def _as_double(at: Invocation, value: Expr) -> tuple[Expr, DataType]:
    """The values to interpolate between, and the type of a result."""
    value = expect(at, value, NumericType, AnsiIntervalType)
    if isinstance(value.type, AnsiIntervalType):
        return call(at, "{0}", [value], DOUBLE), type(value.type)()
    return coerce(at.context, value, DOUBLE), DOUBLE


def _from_double(at: Invocation, result: Expr, kind: DataType) -> Expr:
    if kind == DOUBLE:
        return result
    if isinstance(result.type, ArrayType):
        sql = "list_transform({0}, lambda v_: trunc(v_))"
        return call(at, sql, [result], ArrayType(kind, False))
    return call(at, "trunc({0})", [result], kind)


def _weighted(fractions: Fractions, rows: list[dict[str, Any]] | None) -> Any:
    pairs: list[tuple[float, int]] = [
        (row["f0"], row["f1"]) for row in rows or () if row["f0"] is not None and row["f1"]
    ]
    if any(count < 0 for _, count in pairs):
        message = "The frequencies of `percentile` cannot be negative."
        raise IllegalArgumentException("NEGATIVE_VALUES_IN_FREQUENCY_EXPRESSION", message)
    if not pairs:
        return None
    pairs.sort(key=lambda pair: (math.isnan(pair[0]), pair[0]))
    ends = list(itertools.accumulate(count for _, count in pairs))

    def at_fraction(fraction: float) -> float:
        position: float = (ends[-1] - 1) * fraction
        below, above = math.floor(position), math.ceil(position)
        low, high = (float(pairs[bisect.bisect(ends, rank)][0]) for rank in (below, above))
        if below == above or low == high:
            return low
        return (above - position) * low + (position - below) * high

    if isinstance(fractions, tuple):
        return list(map(at_fraction, fractions))
    return at_fraction(fractions)


def _text_with(default: Expr) -> Namer:
    def text(at: Invocation, args: Sequence[Expr]) -> str:
        listed = ", ".join(arg.text for arg in [*args, default][:3])
        return f"{at.name}({'DISTINCT ' if at.distinct else ''}{listed})"

    return text


@function("percentile", text=_text_with(_ONE), options=DISTINCT)
def _percentile(at: Invocation, value: Expr, percentage: Expr, frequency: Expr = _ONE) -> Expr:
    value, kind = _as_double(at, value)
    fractions = _fractions(at, percentage)
    if frequency == _ONE:
        return _from_double(at, _interpolated(at, value, fractions), kind)
    weight = coerce(at.context, expect(at, frequency, IntegralType), LONG)
    rows = gathered(apply(at.context, "struct", value, weight), distinct=at.distinct)
    result = python_call(at, _weighted, [rows], _shaped(fractions, DOUBLE), fractions)
    return _from_double(at, result, kind)


@function("median", options=DISTINCT)
def _median(at: Invocation, value: Expr) -> Expr:
    return _percentile(at, value, Literal(0.5, DOUBLE))


def _within_group_text(at: Invocation, args: Sequence[Expr]) -> str:
    key: SortKey = at.within_group[0]
    order = f"{key.child.text}{'' if key.ascending else ' DESC'}"
    return f"{at.name}({args[0].text}) WITHIN GROUP (ORDER BY {order})"


@function("percentile_cont", "percentile_disc", text=_within_group_text, options=["within_group"])
def _percentile_within_group(at: Invocation, percentage: Expr) -> Expr:
    key = ordered_value(at)
    value, kind = _as_double(at, key.child)
    find = _ranked if at.name == "percentile_disc" else _interpolated
    fractions = _fractions(at, percentage)
    if key.ascending:
        return _from_double(at, find(at, value, fractions), kind)
    mirrored = find(at, call(at, "-{0}", [value], DOUBLE), fractions)
    sql = "list_transform({0}, lambda v_: 0 - v_)" if isinstance(fractions, tuple) else "0 - {0}"
    return _from_double(at, call(at, sql, [mirrored], mirrored.type), kind)


@function(
    "percentile_approx", "approx_percentile", text=_text_with(_DEFAULT_ACCURACY), options=DISTINCT
)
def _percentile_approx(
    at: Invocation, value: Expr, percentage: Expr, accuracy: Expr = _DEFAULT_ACCURACY
) -> Expr:
    value = expect(at, value, NumericType, DatetimeType, TimeType, AnsiIntervalType)
    steps = constant_value(expect(at, accuracy, IntegralType), f"The accuracy of `{at.name}`")
    if steps is None:
        raise mismatch(at, "UNEXPECTED_NULL", "needs an accuracy, not NULL")
    if not 0 < steps < 2**31:
        raise mismatch(
            at, "VALUE_OUT_OF_RANGE", f"needs a positive INT as its accuracy, not {steps}"
        )
    return _ranked(at, value, _fractions(at, percentage))
