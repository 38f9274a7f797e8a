"""Row order is a property of a plan, and DuckDB's threads keep it only where they are told to."""

from .. import plans
from ..errors import unsupported
from ..expressions import AggregateCall, Expr, Has, Ordinal, SortKey, WindowCall, new_column
from ..plans import Plan
from ..types import LONG, MapType, contains
from .rules import rule

_KEEPING_ORDER = (
    plans.Project,
    plans.Filter,
    plans.Generate,
    plans.Numbered,
    plans.Limit,
    plans.Union,
)


def in_order(plan: Plan) -> Plan | None:
    """The plan, with its rows in the order that Spark would give them. None if there is none."""
    if isinstance(plan, plans.Leaf | plans.Sort | plans.Python):
        return plan
    if isinstance(plan, plans.Window):
        window = plan.calls[-1].child
        assert isinstance(window, WindowCall)
        keys = (*[SortKey(key) for key in window.partition], *window.order)
        return plans.Sort(keys, plan, total=False) if keys else None
    if isinstance(plan, (*_KEEPING_ORDER, plans.Repartition)):
        children = [in_order(child) for child in plan.children]
        return (
            plan.with_children(
                [new or old for new, old in zip(children, plan.children, strict=True)]
            )
            if any(children)
            else None
        )
    return None


def is_sorted(plan: Plan) -> bool:
    """Whether the rows are in an order that the query has asked for."""
    while isinstance(plan, _KEEPING_ORDER) and not isinstance(plan, plans.Union):
        plan = plan.child
    return isinstance(plan, plans.Sort) and plan.total


def with_position(plan: Plan) -> tuple[Plan, tuple[SortKey, ...]]:
    """The plan with one more column, and the keys that bring its rows back into their order."""
    ordinal = new_column("ordinal", LONG, False)
    return plans.Numbered(ordinal, plan), (SortKey(ordinal),)


def _in_some_fixed_order(plan: Plan) -> Plan:
    """Ids and random numbers must fall to the same rows whenever the plan is run."""
    keys = tuple([SortKey(column) for column in plan.output if not contains(column.type, MapType)])
    return in_order(plan) or (plans.Sort(keys, plan, total=False) if keys else plan)


@rule()
def number_rows(plan: Plan) -> Plan:
    """Supply the ordinal to what reads it, and to aggregates such as `first` that need an order."""
    reads = any(expr.flags & Has.ORDINAL for expr in plan.expressions)
    follows = isinstance(plan, plans.Aggregate) and any(
        _follows_input(each.child) for each in plan.aggregates
    )
    if not (reads or follows):
        return plan
    if len(plan.children) != 1:
        raise unsupported("a random number or a row's id in a join condition")
    child = _in_some_fixed_order(plan.children[0]) if reads else in_order(plan.children[0])
    if child is None:
        return plan
    ordinal = new_column("ordinal", LONG, False)

    def supply(node: Expr) -> Expr | None:
        if isinstance(node, AggregateCall) and _follows_input(node):
            return node.changed(
                order=(*node.order, SortKey(ordinal)), follows_input=False
            ).map_children(supplied)
        return ordinal if isinstance(node, Ordinal) else None

    def supplied(expr: Expr) -> Expr:
        return expr.rewrite(supply)

    result = plan.with_children([plans.Numbered(ordinal, child)]).map_expressions(supplied)
    return plans.Project(plan.output, result) if ordinal.id in result.ids else result


def _follows_input(expr: Expr) -> bool:
    return isinstance(expr, AggregateCall) and expr.follows_input and not expr.distinct
