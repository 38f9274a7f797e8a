"""The boolean operators that the optimizer takes apart and puts together.

Their operands have the right types already. A `Call` has one of these operators only if it means
just that: `and`, `or`, `not`, `isnull`, `isnotnull`, `in`, and the comparisons.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .expressions import FALSE, TRUE, Attribute, Call, Expr
from .types import BOOLEAN, DoubleType, IntegralType, LongType

_COMPARISONS = {"=": "=", "<=>": "IS NOT DISTINCT FROM", "<": "<", "<=": "<=", ">": ">", ">=": ">="}
# The operator that says the same with the operands exchanged.
MIRRORED = {"=": "=", "<=>": "<=>", "<": ">", "<=": ">=", ">": "<", ">=": "<="}


def compare(operator: str, left: Expr, right: Expr) -> Call:
    """A comparison of two values of one type."""
    nullable = operator != "<=>" and (left.nullable or right.nullable)
    sql = f"{{0}} {_COMPARISONS[operator]} {{1}}"
    return Call(
        operator,
        (left, right),
        BOOLEAN,
        nullable,
        sql,
        text=f"({left.text} {operator} {right.text})",
    )


def negate(operand: Expr) -> Call:
    """NOT."""
    return Call(
        "not", (operand,), BOOLEAN, operand.nullable, "NOT {0}", text=f"(NOT {operand.text})"
    )


def is_null(operand: Expr) -> Call:
    """IS NULL."""
    return Call(
        "isnull", (operand,), BOOLEAN, False, "{0} IS NULL", text=f"({operand.text} IS NULL)"
    )


def is_not_null(operand: Expr) -> Call:
    """IS NOT NULL."""
    return Call(
        "isnotnull",
        (operand,),
        BOOLEAN,
        False,
        "{0} IS NOT NULL",
        text=f"({operand.text} IS NOT NULL)",
    )


def _connect(operator: str, operands: Sequence[Expr], neutral: Expr) -> Expr:
    if len(operands) < 2:
        return operands[0] if operands else neutral
    word = f" {operator.upper()} "
    sql = word.join(f"{{{position}}}" for position in range(len(operands)))
    text = f"({word.join(operand.text for operand in operands)})"
    return Call(
        operator, tuple(operands), BOOLEAN, any(o.nullable for o in operands), sql, text=text
    )


def _operands(operator: str, exprs: Iterable[Expr]) -> list[Expr]:
    found, stack = [], list(exprs)[::-1]
    while stack:
        expr = stack.pop()
        if isinstance(expr, Call) and expr.operator == operator:
            stack += reversed(expr.args)
        else:
            found.append(expr)
    return found


def conjuncts(expr: Expr | None) -> list[Expr]:
    """The conditions that must all hold."""
    return [] if expr is None else [each for each in _operands("and", [expr]) if each != TRUE]


def disjuncts(expr: Expr) -> list[Expr]:
    """The conditions of which one must hold."""
    return _operands("or", [expr])


def all_of(conditions: Iterable[Expr]) -> Expr:
    """AND, of any number of operands."""
    return _connect("and", _operands("and", conditions), TRUE)


def any_of(conditions: Iterable[Expr]) -> Expr:
    """OR, of any number of operands."""
    return _connect("or", _operands("or", conditions), FALSE)


def choose(condition: Expr, then: Expr, otherwise: Expr | None = None) -> Call:
    """One of two values of the same type; without a second, null."""
    if otherwise is None:
        return Call(
            "when", (condition, then), then.type, True, "CASE WHEN {0} THEN {1} END", text=then.text
        )
    nullable = then.nullable or otherwise.nullable
    sql = "CASE WHEN {0} THEN {1} ELSE {2} END"
    return Call("when", (condition, then, otherwise), then.type, nullable, sql, text=then.text)


_HARMLESS = {"and", "or", "not", "isnull", "isnotnull", "in", "like", *_COMPARISONS}
_NULL_FROM_NULL = {"=", "<", "<=", ">", ">=", "not", "+", "-", "*", "/", "cast", "like"}


def cannot_raise(expr: Expr) -> bool:
    """Whether it is safe to evaluate an expression for rows that it was not meant for."""
    return all(
        not isinstance(node, Call) or node.operator in _HARMLESS or _is_plain_cast(node)
        for node in expr.walk()
    )


def _is_plain_cast(call: Call) -> bool:
    widens = (
        isinstance(call.type, DoubleType | LongType) and isinstance(call.args[0].type, IntegralType)
        if call.args
        else False
    )
    return call.operator == "cast" and widens


def is_null_with(expr: Expr, ids: frozenset[int]) -> bool:
    """Whether an expression is sure to be null when all of some columns are."""
    if isinstance(expr, Attribute):
        return expr.id in ids
    if not isinstance(expr, Call):
        return False
    operands = (
        expr.args
        if expr.operator in _NULL_FROM_NULL
        else expr.args[:1]
        if expr.operator == "in"
        else ()
    )
    return any(is_null_with(operand, ids) for operand in operands)


def rejects_nulls(condition: Expr, ids: frozenset[int]) -> bool:
    """Whether a condition is sure not to be true when all of some columns are null."""
    if isinstance(condition, Call) and condition.operator in ("and", "or"):
        return (any if condition.operator == "and" else all)(
            rejects_nulls(arg, ids) for arg in condition.args
        )
    if isinstance(condition, Call) and condition.operator == "isnotnull":
        return is_null_with(condition.args[0], ids)
    return is_null_with(condition, ids)


class JoinKey(NamedTuple):
    """An equality between the two sides of a join."""

    left: Expr
    right: Expr
    operator: str


def join_keys(
    conditions: Iterable[Expr], left: frozenset[int], right: frozenset[int]
) -> tuple[list[JoinKey], list[Expr]]:
    """The equalities among some conditions, and the other conditions."""
    keys, others = [], []
    for condition in conditions:
        if isinstance(condition, Call) and condition.operator in ("=", "<=>"):
            ours, theirs = condition.args
            if ours.references <= right:
                ours, theirs = theirs, ours
            if (
                ours.references
                and theirs.references
                and ours.references <= left
                and theirs.references <= right
            ):
                keys.append(JoinKey(ours, theirs, condition.operator))
                continue
        others.append(condition)
    return keys, others
