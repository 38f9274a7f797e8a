"""Moves limits down, so that less is computed and so that a sort below one becomes a top-k."""

from .. import plans
from ..plans import Plan
from .rules import Direction, rule


@rule(Direction.TOP_DOWN)
def push_limits(plan: Plan) -> Plan:
    """Below projections and Python's scalar functions, and into the inputs of a union."""
    match plan:
        case plans.Limit(0):
            return plans.Values(plan.output, ())
        case plans.Limit(_, plans.Project() as project):
            return project.with_children([plan.with_children([project.child])])
        case plans.Limit(_, plans.Python(is_row_wise=True) as python):
            return python.with_children([plan.with_children([python.child])])
        case plans.Limit(int(count), plans.Limit(int(inner), child, 0), 0):
            return push_limits(plans.Limit(min(count, inner), child))
        case plans.Limit(int(count), plans.Union() as union, offset):
            return plan.with_children(
                [union.map_children(lambda each: plans.Limit(count + offset, each))]
            )
    return plan
