"""A scan's filters in the simple form that a database or a user's source can be given."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from .. import types as t
from ..expressions import Attribute, Call, Expr, Literal
from ..plans import Scan
from ..predicates import MIRRORED, conjuncts

_AFFIXES = {("", "%"): "startswith", ("%", ""): "endswith", ("%", "%"): "contains"}
_AFFIX_PATTERN = re.compile(r"(%?)([^%_\\]+)(%?)")


class Test(NamedTuple):
    """A column of the source against constants, none of which is null.

    The operator is a comparison, `in`, `isnull`, `isnotnull`, `startswith`, `endswith` or
    `contains`. The constants can be of a wider type than the column, of the same family.
    """

    operator: str
    position: int
    values: tuple[Literal, ...] = ()


class Connective(NamedTuple):
    """`and`, `or` or `not`."""

    operator: str
    operands: tuple["Condition", ...]


Condition = Test | Connective


def simple_conditions(scan: Scan) -> list[Condition]:
    """Conditions that every row of the scan meets. Each means exactly what its filter does."""
    positions = {
        column.id: position for column, position in zip(scan.columns, scan.positions, strict=True)
    }
    found = (_condition(each, positions) for whole in scan.filters for each in conjuncts(whole))
    return [condition for condition in found if condition]


def _condition(expr: Expr, positions: Mapping[int, int]) -> Condition | None:
    if isinstance(expr, Attribute):
        return Test("=", positions[expr.id], (Literal(True, t.BOOLEAN),))
    if not isinstance(expr, Call) or not expr.args:
        return None
    if expr.operator in ("and", "or", "not"):
        operands = [found for arg in expr.args if (found := _condition(arg, positions))]
        whole = len(operands) == len(expr.args)
        return Connective(expr.operator, tuple(operands)) if whole else None
    operator, (tested, *others) = expr.operator, expr.args
    if operator in MIRRORED and isinstance(tested, Literal):
        operator, tested, others = MIRRORED[operator], others[0], [tested]
    column = _column(tested)
    values = [each for each in others if isinstance(each, Literal) and each.value is not None]
    if column is None or len(values) < len(others):
        return None
    if operator == "like":
        parts = _AFFIX_PATTERN.fullmatch(values[0].value)
        if not parts or values[-1].value != "\\":
            return None
        operator = _AFFIXES.get((parts[1], parts[3]), "=")
        values = [Literal(parts[2], t.STRING)]
    if operator not in (*MIRRORED, *_AFFIXES.values(), "in", "isnull", "isnotnull"):
        return None
    return Test(operator, positions[column.id], tuple(values))


def _column(expr: Expr) -> Attribute | None:
    if isinstance(expr, Call) and expr.operator in ("cast", "convert"):
        return _column(expr.args[0]) if _keeps_values(expr.args[0].type, expr.type) else None
    return expr if isinstance(expr, Attribute) else None


def _keeps_values(source: t.DataType, target: t.DataType) -> bool:
    if isinstance(source, t.IntegralType) and isinstance(target, t.IntegralType):
        return source.bits <= target.bits
    if isinstance(source, t.DecimalType) and isinstance(target, t.DecimalType):
        return 0 <= target.scale - source.scale <= target.precision - source.precision
    return (source, target) == (t.FLOAT, t.DOUBLE)
