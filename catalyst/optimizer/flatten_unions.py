"""A union of unions is one union."""

from .. import plans
from ..plans import Plan
from .rules import Direction, rule


@rule(Direction.TOP_DOWN)
def flatten_unions(plan: Plan) -> Plan:
    """From the top, so that a long chain is copied once."""
    if not isinstance(plan, plans.Union):
        return plan
    inputs, stack = [], list(plan.inputs)[::-1]
    while stack:
        each = stack.pop()
        if isinstance(each, plans.Union):
            stack += reversed(each.inputs)
        else:
            inputs.append(each)
    return plan if len(inputs) == len(plan.inputs) else plan.changed(inputs=tuple(inputs))
