"""How many rows a plan gives, and how many bytes, from the statistics of its sources."""

import datetime
import math
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from .. import plans
from ..expressions import Alias, Attribute, Call, Expr, Literal
from ..plans import ColumnFacts, Plan
from ..predicates import MIRRORED, conjuncts, join_keys
from ..syntax import JoinKind
from ..types import (
    ArrayType,
    BinaryType,
    DataType,
    DecimalType,
    IntegralType,
    MapType,
    StringType,
    StructType,
    UserDefinedType,
    inner_types,
)

_UNKNOWN = ColumnFacts()
# The share of rows that pass a condition about which nothing is known.
_DEFAULT_SHARE = 0.3
_EQUALITY_SHARE = 0.05
# A vector of a few dozen numbers.
_USER_TYPE_BYTES = 256
_ELEMENTS = 4


class Estimate(NamedTuple):
    rows: float
    columns: Mapping[int, ColumnFacts]

    def facts(self, expr: Expr) -> ColumnFacts:
        """What is known of an expression's values."""
        while isinstance(expr, Alias) or (
            isinstance(expr, Call) and expr.operator in ("cast", "normalize")
        ):
            expr = expr.children[0]
        return self.columns.get(expr.id, _UNKNOWN) if isinstance(expr, Attribute) else _UNKNOWN

    def distinct(self, expr: Expr) -> float:
        """The number of its different values."""
        return (
            1
            if expr.is_constant
            else max(min(self.facts(expr).distinct or self.rows, self.rows), 1)
        )


def estimate(plan: Plan) -> Estimate:
    """Computed once for each plan."""
    return plan.memo("estimate", lambda: _estimate(plan))


def estimated_bytes(plan: Plan) -> float:
    """The size of a plan's rows as Arrow data."""
    known = estimate(plan)
    return known.rows * max(sum(known.facts(c).width or width_of(c.type) for c in plan.output), 1)


def width_of(data_type: DataType) -> float:
    """The usual bytes of a value."""
    if isinstance(data_type, UserDefinedType):
        return _USER_TYPE_BYTES
    if isinstance(data_type, ArrayType | MapType | StructType):
        inside = sum(map(width_of, inner_types(data_type)))
        return inside if isinstance(data_type, StructType) else 4 + _ELEMENTS * inside
    if isinstance(data_type, IntegralType):
        return data_type.bits // 8
    return (
        20
        if isinstance(data_type, StringType | BinaryType)
        else 16
        if isinstance(data_type, DecimalType)
        else 8
    )


def _estimate(plan: Plan) -> Estimate:
    inputs = [estimate(child) for child in plan.children]
    match plan:
        case plans.Scan(columns, source, positions, filters):
            facts = {
                column.id: source.facts(position)
                for column, position in zip(columns, positions, strict=True)
            }
            return _after(Estimate(source.row_count(plan), facts), filters)
        case plans.Values(_, rows):
            return Estimate(len(rows), {})
        case plans.Range((column,), numbers):
            count = max(-(-(numbers.stop - numbers.start) // numbers.step), 0)
            low, high = sorted((numbers.start, numbers.stop))
            return Estimate(count, {column.id: ColumnFacts(low, high, count)})
        case plans.Leaf():
            return Estimate(1000, {})
        case plans.Filter(condition):
            return _after(inputs[0], conjuncts(condition))
        case plans.Project(items):
            return Estimate(
                inputs[0].rows, {item.attribute.id: inputs[0].facts(item) for item in items}
            )
        case plans.Join():
            return Estimate(
                join_rows(
                    plan.kind,
                    inputs[0],
                    inputs[1],
                    plan.left.ids,
                    plan.right.ids,
                    conjuncts(plan.condition),
                ),
                {**inputs[0].columns, **inputs[1].columns},
            )
        case plans.Aggregate(keys):
            groups = (
                min(
                    math.prod(min(inputs[0].distinct(key), 1e15) for key in keys[:16]),
                    inputs[0].rows,
                )
                if keys
                else 1
            )
            return Estimate(groups, {key.attribute.id: inputs[0].facts(key) for key in keys})
        case plans.Limit(count) if count is not None:
            return inputs[0]._replace(rows=min(count, inputs[0].rows))
        case plans.Generate():
            return inputs[0]._replace(rows=inputs[0].rows * _ELEMENTS)
        case plans.Union() | plans.Recursion():
            first = zip(plan.output, plan.children[0].output, strict=True)
            return Estimate(
                sum(each.rows for each in inputs),
                {own.id: inputs[0].facts(theirs) for own, theirs in first},
            )
    return inputs[0]


def join_rows(
    kind: JoinKind,
    left: Estimate,
    right: Estimate,
    left_ids: frozenset[int],
    right_ids: frozenset[int],
    conditions: Iterable[Expr],
) -> float:
    """The rows of a join, taking the values of the side that has fewer to be among the other's."""
    keys, others = join_keys(conditions, left_ids, right_ids)
    ours, theirs = (
        [left.distinct(key.left) for key in keys],
        [right.distinct(key.right) for key in keys],
    )
    # Several keys are seldom independent: together they are usually the key of one side.
    combinations = max(
        [
            *ours,
            *theirs,
            min(math.prod(ours[:16]), left.rows, math.prod(theirs[:16]), right.rows),
            1,
        ]
    )
    matches = left.rows * right.rows / combinations * _DEFAULT_SHARE ** min(len(others), 2)
    matched = (
        left.rows
        * min([1, *[b / a for a, b in zip(ours, theirs, strict=True)]])
        * (0.5 if others else 1)
    )
    rows = {
        JoinKind.INNER: matches,
        JoinKind.LEFT: max(matches, left.rows),
        JoinKind.RIGHT: max(matches, right.rows),
        JoinKind.FULL: max(matches, left.rows, right.rows),
        JoinKind.SEMI: matched,
        JoinKind.ANTI: max(left.rows - matched, left.rows * _DEFAULT_SHARE),
    }.get(kind, left.rows)
    return min(max(rows, 1), 1e30)


def _after(before: Estimate, conditions: Sequence[Expr]) -> Estimate:
    return Estimate(
        max(before.rows * _share_of_all(before, conditions), min(before.rows, 1)), before.columns
    )


def _share_of_all(known: Estimate, conditions: Sequence[Expr]) -> float:
    share = 1.0
    # Two bounds on one column cut one range; they are not independent.
    ranges: dict[Expr, list[float]] = {}
    for condition in conditions:
        if bound := _bound(known, condition):
            column, from_below, place = bound
            span = ranges.setdefault(column, [0, 1])
            span[not from_below] = (max if from_below else min)(span[not from_below], place)
        else:
            share *= _share(known, condition)
    return share * math.prod(
        max(high - low, 0) + 1 / max(known.distinct(column), 20)
        for column, (low, high) in ranges.items()
    )


def _bound(known: Estimate, condition: Expr) -> tuple[Expr, bool, float] | None:
    """The column, whether it is bounded from below, and where in its range."""
    if not isinstance(condition, Call) or condition.operator not in ("<", "<=", ">", ">="):
        return None
    (column, constant), operator = condition.args, condition.operator
    if isinstance(column, Literal):
        column, constant, operator = constant, column, MIRRORED[operator]
    facts = known.facts(column)
    low, high, value = map(
        _as_number,
        (facts.low, facts.high, constant.value if isinstance(constant, Literal) else None),
    )
    if low is None or high is None or value is None or not low < high:
        return None
    return column, operator[0] == ">", min(max((value - low) / (high - low), 0), 1)


def _as_number(value: Any) -> float | None:
    if isinstance(value, datetime.date):
        return value.toordinal()
    return (
        float(value) if isinstance(value, int | float | Decimal) and math.isfinite(value) else None
    )


def _share(known: Estimate, condition: Expr) -> float:
    if not isinstance(condition, Call):
        return _DEFAULT_SHARE
    match condition.operator:
        case "and":
            return min(_share_of_all(known, condition.args), 1)
        case "or":
            return 1 - math.prod(
                1 - min(_share_of_all(known, conjuncts(arg)), 1) for arg in condition.args
            )
        case "not":
            return max(1 - _share(known, condition.args[0]), _EQUALITY_SHARE)
        case "=" | "<=>" | "in":
            distinct = max(known.facts(arg).distinct or 0 for arg in condition.args[:2])
            return min(
                (len(condition.args) - 1) * (1 / distinct if distinct else _EQUALITY_SHARE), 1
            )
        case "isnull":
            return _EQUALITY_SHARE
        case "isnotnull":
            return 1 - _EQUALITY_SHARE
    return _DEFAULT_SHARE
