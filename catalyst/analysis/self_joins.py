"""`df.column`, where a join may have given that DataFrame's columns new ids."""

from collections import deque
from collections.abc import Mapping

from .. import plans, syntax
from ..errors import analysis_error
from ..expressions import Attribute
from ..plans import Plan
from .reach import hidden_columns, index_of


def has_renames(plan: Plan) -> bool:
    """Whether there is a self-join anywhere in a plan."""
    own = isinstance(plan, plans.Project) and bool(plan.renamed)
    return plan.memo(
        "renames", lambda: own or True in [has_renames(child) for child in plan.children]
    )


def candidates(plan: Plan, column: syntax.BoundColumn) -> list[Attribute]:
    """What a bound column is in a plan: one for each nearest place of its DataFrame."""
    ids = _nearest_ids(plan, column) if has_renames(plan) else []
    visible = (*index_of(plan).get(column.attribute.name.lower(), ()), *hidden_columns(plan))
    for wanted in (ids, [column.attribute.id]):
        if found := list({c.id: c for c in visible if c.id in wanted}.values()):
            return [
                each.changed(name=column.attribute.name, text=column.attribute.name)
                for each in found
            ]
    return []


def the_one(plan: Plan, column: syntax.BoundColumn) -> Attribute:
    """The only candidate."""
    found = candidates(plan, column)
    if len(found) != 1:
        raise ambiguous(column) if found else missing(plan, column)
    return found[0]


def missing(plan: Plan, column: syntax.BoundColumn) -> Exception:
    """The error for a column of some other DataFrame."""
    names = ", ".join(f"`{each.name}`" for each in plan.output[:30])
    return analysis_error(
        "MISSING_ATTRIBUTES.RESOLVED_ATTRIBUTE_MISSING_FROM_INPUT",
        f"`{column.attribute.name}` is a column of another DataFrame. This one has {names}.",
        column.origin,
    )


def ambiguous(column: syntax.BoundColumn) -> Exception:
    """The error for a column that both sides of a self-join have."""
    name = column.attribute.name
    return analysis_error(
        "AMBIGUOUS_COLUMN_REFERENCE",
        f"`{name}` is on both sides of a self-join. Name the sides, as in df.alias('a'), and use "
        f"col('a.{name}').",
        column.origin,
    )


def _nearest_ids(root: Plan, column: syntax.BoundColumn) -> list[int]:
    queue: deque[tuple[Plan, int, tuple[Mapping[int, Attribute], ...]]] = deque([(root, 0, ())])
    found: dict[int, int] = {}
    seen = set()
    while queue:
        plan, depth, renames = queue.popleft()
        if (plan, len(renames)) in seen:
            continue
        seen.add((plan, len(renames)))
        if plan is column.plan:
            current = column.attribute
            for renamed in reversed(renames):
                current = renamed.get(current.id, current)
            found.setdefault(current.id, depth)
        elif isinstance(plan, plans.Project) and plan.renamed:
            queue.appendleft((plan.child, depth, (*renames, plan.renamed)))
        else:
            queue += [(child, depth + 1, renames) for child in plan.children]
    reachable = {c.id for c in (*root.output, *hidden_columns(root))}
    depths = {each: depth for each, depth in found.items() if each in reachable}
    return [each for each, depth in depths.items() if depth == min(depths.values())]
