"""A sort whose order the operator above it cannot keep, or does not look at, goes."""

from .. import plans
from ..plans import Plan
from .rules import rule


@rule()
def drop_sorts(plan: Plan) -> Plan:
    """Aggregates that need an order have been given an ordinal by now, which keeps their sort."""
    if isinstance(plan, plans.Join | plans.Aggregate) or (
        isinstance(plan, plans.Sort) and plan.total
    ):
        return plan.map_children(_unsorted)
    return plan


def _unsorted(plan: Plan) -> Plan:
    if isinstance(plan, plans.Sort):
        return _unsorted(plan.child)
    return plan.map_children(_unsorted) if isinstance(plan, plans.Project | plans.Filter) else plan
