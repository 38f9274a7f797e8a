"""Gives every column of a plan a new id, so that a table that is used twice shares none."""

from collections.abc import Callable

from .. import plans
from ..expressions import Alias, Attribute, Expr, Has, Named, Subquery, new_id
from ..plans import Plan

# The fields in which an operator defines columns without an expression.
_DEFINING_FIELDS = ("mark", "position", "element", "ordinal")


def renumbered(plan: Plan, replace: Callable[[Plan], Plan] = lambda plan: plan) -> Plan:
    """The plan with the same columns in the same order, all distinct.

    `replace` sees each part first.
    """
    plan = replace(plan)
    if isinstance(plan, plans.Hinted):
        return renumbered(plan.child, replace)
    children = [renumbered(child, replace) for child in plan.children]
    changes: dict[str, object] = {
        name: _fresh(column) for name in _DEFINING_FIELDS if (column := getattr(plan, name, None))
    }
    columns: dict[int, Expr] = {}
    if isinstance(plan, plans.Leaf | plans.Union | plans.Recursion):
        changes["columns"] = own = tuple([_fresh(column) for column in plan.columns])
        columns = {old.id: new for old, new in zip(plan.columns, own, strict=True)}
    else:
        for before, after in zip(plan.children, children, strict=True):
            columns.update(zip([column.id for column in before.output], after.output, strict=True))
    if isinstance(plan, plans.Python):
        changes["made"] = tuple(map(_fresh, plan.made))
    passed_on: set[int] = set()

    def inside(node: Expr) -> Expr | None:
        if isinstance(node, Subquery):
            return node.changed(plan=renumbered(node.plan, replace)).map_children(moved)
        return None if node.has(Has.SUBQUERY) else node.substitute(columns)

    def moved(expr: Expr) -> Expr:
        return expr.rewrite(inside)

    def item(named: Named) -> Named:
        if isinstance(named, Alias):
            return Alias(moved(named.child), _fresh(named.attribute))
        column = columns[named.id]
        assert isinstance(column, Attribute)
        if column.id in passed_on:
            return Alias(column, _fresh(named))
        passed_on.add(column.id)
        return column

    defines = isinstance(plan, plans.Project | plans.Aggregate | plans.Window)
    result = plan.with_children(children).map_expressions(item if defines else moved)  # type: ignore[arg-type]
    return result.changed(**changes) if changes else result


def _fresh(column: Attribute) -> Attribute:
    return Attribute(new_id(), column.name, column.type, column.nullable)
