"""Two projections in a row become one, unless that would compute something twice."""

from collections import Counter

from .. import plans
from ..expressions import Alias, Attribute, Named
from ..plans import Plan
from .rules import rule

# DuckDB plans deep expressions as slowly as it plans deep queries.
_MAX_SIZE = 200


@rule()
def merge_projections(plan: Plan) -> Plan:
    """A projection that changes nothing goes."""
    if not isinstance(plan, plans.Project):
        return plan
    child = plan.child
    if plan.items == child.output:
        return child
    if not isinstance(child, plans.Project):
        return plan
    definitions = {item.attribute.id: item.child for item in child.items if isinstance(item, Alias)}
    costly = {key for key, value in definitions.items() if value.size > 1 or value.flags}
    uses = Counter(
        node.id
        for item in plan.items
        if not costly.isdisjoint(item.references)
        for node in item.walk()
        if isinstance(node, Attribute)
    )
    if any(uses[key] > 1 for key in costly):
        return plan
    items: list[Named] = []
    for item in plan.items:
        if isinstance(item, Alias):
            merged = item.child.substitute(definitions)
            if merged.size > max(_MAX_SIZE, item.size):
                return plan
            items.append(item if merged is item.child else Alias(merged, item.attribute))
        else:
            items.append(Alias(definitions[item.id], item) if item.id in definitions else item)
    return plans.Project(tuple(items), child.child)
