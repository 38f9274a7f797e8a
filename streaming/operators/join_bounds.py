"""How far behind the watermark a row of one stream can be and still match a row of another."""

import collections
from collections.abc import Collection, Sequence
from typing import NamedTuple

from ...catalyst.expressions import Attribute, Call, Expr
from ...catalyst.functions.constants import constant_value
from ...catalyst.predicates import MIRRORED
from ...catalyst.types import DayTimeIntervalType, NumericType, TimestampType


class _Sum(NamedTuple):
    """Some columns, each with its factor, and a constant."""

    factors: collections.Counter[int]
    micros: int = 0


def reach_ms(conditions: Sequence[Expr], time: Attribute, others: Collection[int]) -> int | None:
    """What to add to the watermark to get the last `time` that no row to come can match.

    `others` are the ids of the other side's event times. As in Spark, the weakest bound counts.
    """
    reaches = (_reach_ms(condition, time, others) for condition in conditions)
    return min((reach for reach in reaches if reach is not None), default=None)


def _reach_ms(condition: Expr, time: Attribute, others: Collection[int]) -> int | None:
    if not isinstance(condition, Call) or condition.operator not in ("<", "<=", ">", ">="):
        return None
    operator, (less, more) = condition.operator, condition.args
    if operator.startswith(">"):
        operator, less, more = MIRRORED[operator], more, less
    total = _combined(less, "-", more)
    if total is None or not any(total.factors == {time.id: -1, each: 1} for each in others):
        return None
    return total.micros // 1000 - (operator == "<=")


def _combined(left: Expr, symbol: str, right: Expr) -> _Sum | None:
    first, second = _as_sum(left), _as_sum(right)
    if first is None or second is None:
        return None
    sign = 1 if symbol == "+" else -1
    first.factors.update({column: sign * factor for column, factor in second.factors.items()})
    return _Sum(first.factors, first.micros + sign * second.micros)


def _as_sum(expr: Expr) -> _Sum | None:
    """A number is in seconds, as a timestamp is when it is cast to one."""
    if isinstance(expr, Attribute):
        return _Sum(collections.Counter([expr.id]))
    if expr.is_constant and isinstance(expr.type, DayTimeIntervalType | NumericType):
        value = constant_value(expr, "A bound of a join")
        unit = 1_000_000 if isinstance(expr.type, NumericType) else 1
        return None if value is None else _Sum(collections.Counter(), int(value * unit))
    if not isinstance(expr, Call):
        return None
    if expr.operator in ("+", "-") and len(expr.args) == 2:
        # A calendar interval is added as numbers of months, days and microseconds.
        if isinstance(expr.args[1].type, NumericType) and not isinstance(expr.type, NumericType):
            return None
        return _combined(expr.args[0], expr.operator, expr.args[1])
    is_cast = expr.operator in ("cast", "convert") and len(expr.args) == 1
    if is_cast and all(isinstance(e.type, NumericType | TimestampType) for e in (expr, *expr.args)):
        return _as_sum(expr.args[0])
    return None
