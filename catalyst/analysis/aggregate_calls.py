"""The aggregates inside what one function's builder has returned."""

from collections.abc import Collection, Sequence

from ..expressions import AggregateCall, Expr, Has
from ..predicates import all_of


def aggregates_in(expr: Expr) -> list[AggregateCall]:
    """The topmost aggregates of an expression. The function of a window is not one."""
    if isinstance(expr, AggregateCall):
        return [expr]
    if not expr.has(Has.AGGREGATE):
        return []
    return [call for child in expr.children for call in aggregates_in(child)]


def own_aggregates(result: Expr, args: Sequence[Expr]) -> list[AggregateCall]:
    """Those that the function itself has made, and not its arguments."""
    if not result.has(Has.AGGREGATE):
        return []
    given = {call for arg in args for call in aggregates_in(arg)}
    return [call for call in aggregates_in(result) if call not in given]


def filtered(expr: Expr, condition: Expr, calls: Collection[AggregateCall]) -> Expr:
    """An expression in which some aggregates see only the rows that meet a condition."""

    def restrict(node: Expr) -> Expr | None:
        if isinstance(node, AggregateCall) and node in calls:
            return node.changed(
                filter=all_of([condition, node.filter] if node.filter else [condition])
            )
        return None

    return expr.rewrite(restrict)
