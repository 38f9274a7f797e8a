"""A semi-join is a filter, so it goes below the inner joins that are above its table."""

from .. import plans
from ..expressions import Attribute
from ..plans import Plan
from ..syntax import JoinKind
from .estimates import estimate
from .rules import Direction, rule


@rule(Direction.TOP_DOWN)
def push_semi_joins(plan: Plan) -> Plan:
    """Only where it has no more rows to look at there."""
    if not (isinstance(plan, plans.Join) and plan.kind is JoinKind.SEMI and plan.condition):
        return plan
    below = plan.left
    while isinstance(below, plans.Project) and all(
        isinstance(item, Attribute) for item in below.items
    ):
        below = below.child
    if not (isinstance(below, plans.Join) and below.kind is JoinKind.INNER):
        return plan
    needed = plan.condition.references - plan.right.ids
    for side in ("left", "right"):
        table: Plan = getattr(below, side)
        if needed <= table.ids and estimate(table).rows <= estimate(below).rows:
            return plans.Project(plan.output, below.changed(**{side: plan.changed(left=table)}))
    return plan
