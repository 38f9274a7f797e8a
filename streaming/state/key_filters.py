"""A condition on the keys of an aggregation is tested before it, as in Spark.

The groups that it drops then take no state, and their rows move no watermark.
"""

from collections.abc import Sequence

from ...catalyst import plans
from ...catalyst.expressions import Alias, Expr, references_of
from ...catalyst.optimizer.push_filters import split_conditions
from ...catalyst.plans import Plan
from ...catalyst.predicates import all_of, conjuncts
from ..protocols import is_streaming


def with_key_filters(plan: Plan, known: Sequence[Expr] = ()) -> Plan:
    """A plan that may lack the rows which do not meet some conditions."""
    if not is_streaming(plan):
        return plan
    if isinstance(plan, plans.Filter):
        known = [*conjuncts(plan.condition), *known]
        return plan.with_children([with_key_filters(plan.child, known)])
    if type(plan) is plans.Project:
        return plan.with_children([with_key_filters(plan.child, _below(plan.items, known))])
    plan = plan.map_children(with_key_filters)
    is_plain = type(plan) is plans.Aggregate and not is_grouping_sets(plan)
    if is_plain and isinstance(plan, plans.Aggregate) and (below := _below(plan.keys, known)):
        return plan.with_children([plans.Filter(all_of(below), plan.child)])
    return plan


def _below(items: Sequence[Expr], conditions: Sequence[Expr]) -> list[Expr]:
    """The conditions that can be tested before some items are computed."""
    values = {item.attribute.id: item.child for item in items if isinstance(item, Alias)}
    ids = references_of(item.attribute if isinstance(item, Alias) else item for item in items)

    def passes(each: Expr) -> bool:
        return (
            bool(each.references) and each.references <= ids and not each.substitute(values).flags
        )

    return [each.substitute(values) for each in split_conditions(conditions, passes)[0]]


def is_grouping_sets(node: Plan) -> bool:
    """Whether a node aggregates a copy of each row for each grouping set."""
    return (
        isinstance(node, plans.Aggregate)
        and isinstance(node.child, plans.Join)
        and isinstance(node.child.right, plans.Values)
        and [column.name for column in node.child.right.output] == ["grouping_set"]
    )
