"""Functions that exist only over a window. The analyzer gives them their frames."""

from collections.abc import Sequence

from ..expressions import AggregateCall, Expr, Literal
from ..predicates import is_not_null
from ..types import DOUBLE, INT, NULL, IntegerType, NumericType
from .aggregates import only_if
from .building import call, fail, null_of
from .clocks import any_timestamp
from .coercion import expect
from .constants import constant_value
from .nested import mismatch, wrong_type
from .registry import Invocation, function

_ONE = Literal(1, INT, text="1")
_NULL = null_of(NULL)


def _ranking_text(at: Invocation, args: Sequence[Expr]) -> str:
    return f"{at.name.upper() if at.name.endswith('rank') else at.name}()"


@function("row_number", "rank", "dense_rank", "percent_rank", "cume_dist", text=_ranking_text)
def _ranking(at: Invocation) -> Expr:
    kind = DOUBLE if at.name in ("percent_rank", "cume_dist") else INT
    return AggregateCall(at.name, (), kind, nullable=False, needs_window=True)


def _positive(at: Invocation, number: Expr) -> Literal:
    value = constant_value(number, f"The number given to `{at.name}`")
    if value is None or value < 1:
        raise mismatch(at, "VALUE_OUT_OF_RANGE", f"needs a positive number, not {number.text}")
    return Literal(value, INT)


@function("ntile")
def _ntile(at: Invocation, buckets: Expr = _ONE) -> Expr:
    if not isinstance(buckets.type, IntegerType):
        raise wrong_type(at, buckets, "an INT")
    return AggregateCall("ntile", (_positive(at, buckets),), INT, nullable=False, needs_window=True)


def _offset_text(at: Invocation, args: Sequence[Expr]) -> str:
    given = [*args, *(_ONE, _NULL)[len(args) - 1 :]]
    return f"{at.name}({', '.join(arg.text for arg in given)})"


@function("lag", "lead", text=_offset_text, options=["ignore_nulls"])
def _offset(at: Invocation, value: Expr, offset: Expr = _ONE, default: Expr = _NULL) -> Expr:
    distance = constant_value(expect(at, offset, INT), f"The offset of `{at.name}`")
    if distance is None:
        raise mismatch(at, "UNEXPECTED_NULL", "needs a number as its offset")
    default = expect(at, default, value.type)
    return AggregateCall(
        at.name,
        (value, Literal(distance, INT), default),
        value.type,
        nullable=value.nullable or default.nullable,
        needs_window=True,
        ignore_nulls=bool(at.ignore_nulls and distance),
    )


@function("counter_diff")
def _counter_diff(at: Invocation, value: Expr, start: Expr | None = None) -> Expr:
    """Null in the first row, and where the counter has fallen or has started again."""
    if not isinstance(value.type, NumericType):
        raise wrong_type(at, value, "a number")
    lag = Invocation("lag", at.context, at.origin, ignore_nulls=True)
    args = [value, _offset(lag, value)]
    negative = fail("COUNTER_DIFF_NEGATIVE_COUNTER_VALUE", "A counter cannot be %s.", "{0}")
    guards = f"WHEN {{0}} IS NULL THEN NULL WHEN {{0}} < 0 THEN {negative}"
    if start is not None:
        counted = only_if(at, is_not_null(value), any_timestamp(at, start))
        args += [counted, _offset(lag, counted)]
        earlier = fail("COUNTER_DIFF_START_TIME_DECREASED", "The start time fell to %s.", "{2}")
        guards += f" WHEN {{2}} < {{3}} THEN {earlier} WHEN {{2}} > {{3}} THEN NULL"
    sql = f"CASE {guards} WHEN {{0}} >= {{1}} THEN {{0}} - {{1}} END"
    return call(at, sql, args, value.type, nullable=True)


def _nth_value_text(at: Invocation, args: Sequence[Expr]) -> str:
    return f"nth_value({args[0].text}, {args[1].text}){' ignore nulls' if at.ignore_nulls else ''}"


@function("nth_value", text=_nth_value_text, options=["ignore_nulls"])
def _nth_value(at: Invocation, value: Expr, position: Expr) -> Expr:
    args = (value, _positive(at, expect(at, position, INT)))
    return AggregateCall(
        "nth_value", args, value.type, needs_window=True, ignore_nulls=bool(at.ignore_nulls)
    )
