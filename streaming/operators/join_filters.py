"""Conditions around a join of two streams go where Spark's optimizer puts them.

The place shows in the output: a condition in the join can bound the state, and a row that is
dropped before the join moves no watermark.
"""

from collections.abc import Sequence
from typing import TypeGuard

from ...catalyst import plans
from ...catalyst.expressions import Alias, Expr
from ...catalyst.optimizer.push_filters import split_conditions
from ...catalyst.plans import Plan
from ...catalyst.predicates import all_of, conjuncts, is_not_null, rejects_nulls
from ...catalyst.syntax import JoinKind
from ..protocols import is_streaming

# For each side, the kinds that give its rows even if they have no match.
PRESERVING = ((JoinKind.LEFT, JoinKind.FULL), (JoinKind.RIGHT, JoinKind.FULL))


def joins_streams(plan: Plan) -> TypeGuard[plans.Join]:
    """Whether a node is a join of two streams."""
    return isinstance(plan, plans.Join) and all(map(is_streaming, plan.children))


def with_filters_at_joins(plan: Plan, conditions: Sequence[Expr] = ()) -> Plan:
    """The rows of a plan that meet some conditions."""
    if not any(map(joins_streams, plan.walk())):
        return _filtered(plan, conditions)
    if isinstance(plan, plans.Filter):
        return with_filters_at_joins(plan.child, [*conjuncts(plan.condition), *conditions])
    if joins_streams(plan):
        return _into_join(plan, conditions)
    if type(plan) is not plans.Project:
        return _filtered(plan.map_children(with_filters_at_joins), conditions)
    values = {item.attribute.id: item.child for item in plan.items if isinstance(item, Alias)}
    passing, staying = split_conditions(conditions, lambda each: not each.substitute(values).flags)
    child = with_filters_at_joins(plan.child, [each.substitute(values) for each in passing])
    return _filtered(plan.with_children([child]), staying)


def _filtered(plan: Plan, conditions: Sequence[Expr]) -> Plan:
    return plans.Filter(all_of(conditions), plan) if conditions else plan


def _into_join(join: plans.Join, above: Sequence[Expr]) -> Plan:
    own = conjuncts(join.condition)
    if join.kind is JoinKind.INNER:
        own, above = split_conditions([*own, *above], lambda each: not each.flags)
    sides = []
    for number, side in enumerate(join.children):

        def is_own(condition: Expr, side: Plan = side) -> bool:
            return condition.references <= side.ids and not condition.flags

        below: list[Expr] = []
        if join.kind not in PRESERVING[1 - number]:  # It is never padded with nulls.
            below, above = split_conditions(above, is_own)
        if join.kind not in PRESERVING[number]:
            passing, own = split_conditions(own, is_own)
            needed = [c for c in side.output if rejects_nulls(all_of(own), c.references)]
            below += [*passing, *map(is_not_null, needed)]
        sides.append(with_filters_at_joins(side, below))
    return _filtered(join.changed(left=sides[0], right=sides[1], condition=all_of(own)), above)
