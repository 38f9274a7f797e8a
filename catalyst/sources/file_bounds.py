"""The filters that compare a column with a constant, by which a reader can skip what it has."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from .. import types as t
from ..expressions import Attribute, Call, Expr, Literal
from ..predicates import MIRRORED


class Bound(NamedTuple):
    """With `=`, any of the values will do. They are as in a `Literal`."""

    name: str
    operator: str
    values: Sequence[Any]

    def excludes(self, low: Any, high: Any) -> bool:
        """Whether nothing from `low` to `high` can pass."""
        value = self.values[0]
        match self.operator:
            case "<" | "<=":
                return bool(low > value or (low == value and self.operator == "<"))
            case ">" | ">=":
                return bool(high < value or (high == value and self.operator == ">"))
        return not any(low <= each <= high for each in self.values)


def bounds_of(filters: Sequence[Expr]) -> list[Bound]:
    """The bounds among some filters. Floats have none, because of NaN."""
    bounds = []
    for each in filters:
        if not isinstance(each, Call) or each.operator not in ("in", "=", "<", "<=", ">", ">="):
            continue
        operator, (column, *others) = each.operator, each.args
        if isinstance(column, Literal) and operator != "in":
            operator, column, others = MIRRORED[operator], others[0], [column]
        values = [
            other.value
            for other in others
            if isinstance(other, Literal) and other.type == column.type and other.value is not None
        ]
        is_float = isinstance(column.type, t.FloatType | t.DoubleType)
        if isinstance(column, Attribute) and 0 < len(values) == len(others) and not is_float:
            bounds.append(Bound(column.name, "=" if operator == "in" else operator, values))
    return bounds
