"""Orders a run of inner joins greedily: next, the two connected parts with the smallest result."""

import itertools

from .. import plans
from ..expressions import Attribute, Expr
from ..plans import Plan
from ..predicates import all_of, conjuncts
from ..syntax import JoinKind
from .estimates import estimate, estimated_bytes, join_rows
from .prune_columns import exactly

# Beyond this many tables, the order stays as it was written.
_MAX_TABLES = 40


def reorder_joins(plan: Plan) -> Plan:
    """The smaller side of each join goes on the right, where the hash table is built."""
    tables: list[Plan] = []
    conditions: list[Expr] = []
    _collect(plan, tables, conditions)
    if not 1 < len(tables) <= _MAX_TABLES:
        return plan.map_children(reorder_joins)
    parts = [reorder_joins(table) for table in tables]
    sizes: dict[tuple[Plan, Plan], tuple[bool, float]] = {}

    def applicable(left: Plan, right: Plan) -> list[Expr]:
        ids = left.ids | right.ids
        return [each for each in conditions if each.references <= ids]

    def cost(pair: tuple[Plan, Plan]) -> tuple[bool, float]:
        if pair not in sizes:
            left, right = pair
            own = applicable(left, right)
            sizes[pair] = (
                not own,
                join_rows(
                    JoinKind.INNER, estimate(left), estimate(right), left.ids, right.ids, own
                ),
            )
        return sizes[pair]

    while len(parts) > 1:
        pair = min(itertools.combinations(parts, 2), key=cost)
        own = applicable(*pair)
        conditions = [each for each in conditions if each not in own]
        left, right = sorted(pair, key=lambda part: -estimated_bytes(part))
        parts = [
            *[part for part in parts if part not in pair],
            plans.Join(left, right, JoinKind.INNER, all_of(own) if own else None),
        ]
    return exactly(parts[0], plan.output)


def _collect(plan: Plan, tables: list[Plan], conditions: list[Expr]) -> None:
    inner = plan
    while isinstance(inner, plans.Project) and all(
        isinstance(item, Attribute) for item in inner.items
    ):
        inner = inner.child
    if isinstance(inner, plans.Join) and inner.kind is JoinKind.INNER and not any(inner.hints):
        _collect(inner.left, tables, conditions)
        _collect(inner.right, tables, conditions)
        conditions += conjuncts(inner.condition)
    else:
        tables.append(plan)
