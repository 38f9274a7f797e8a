"""What has to be done to a whole plan before its operators are chosen one by one."""

from ...catalyst.plans import Plan
from .groups import check_aggregations_above
from .join_filters import with_filters_at_joins
from .sessions import with_session_aggregates


def prepared(plan: Plan, mode: str) -> Plan:
    """A plan with the same rows, in which each of these operators is one node."""
    check_aggregations_above(plan, mode)
    return with_filters_at_joins(with_session_aggregates(plan))
