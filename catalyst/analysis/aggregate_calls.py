"""The aggregates inside what one function's builder has returned."""

from collections.abc import Collection, Sequence

from ..errors import analysis_error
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


def check_aggregates(result: Expr, own: Sequence[AggregateCall], args: Sequence[Expr]) -> None:
    """Refuse what an aggregate that has no OVER cannot be, or hold."""
    if any(call.needs_window for call in own):
        message = f"`{result.text}` needs an OVER clause."
        raise analysis_error("WINDOW_FUNCTION_WITHOUT_OVER_CLAUSE", message)
    inside = [child for call in own for child in call.children]
    for exprs, flag, condition, what in (
        (inside, Has.WINDOW, "_LEGACY_ERROR_TEMP_1031", "a window function"),
        (inside, Has.AGGREGATE, "NESTED_AGGREGATE_FUNCTION", "an aggregate"),
        (inside, Has.GROUPING, "UNSUPPORTED_FEATURE", "grouping()"),
        (
            args,
            Has.ORDINAL,
            "AGGREGATE_FUNCTION_WITH_NONDETERMINISTIC_EXPRESSION",
            "a random value",
        ),
    ):
        if any(expr.has(flag) for expr in exprs):
            raise analysis_error(
                condition, f"`{result.text}` has {what} inside it. Use a subquery."
            )


def check_filter(condition: Expr) -> None:
    """Refuse what the FILTER of an aggregate cannot hold."""
    for flag, problem, what in (
        (Has.ORDINAL, "NON_DETERMINISTIC", "a random value"),
        (Has.WINDOW, "CONTAINS_WINDOW_FUNCTION", "a window function"),
        (Has.AGGREGATE, "CONTAINS_AGGREGATE", "an aggregate"),
    ):
        if condition.has(flag):
            raise analysis_error(
                f"INVALID_AGGREGATE_FILTER.{problem}", f"FILTER cannot have {what}."
            )


def filtered(expr: Expr, condition: Expr, calls: Collection[AggregateCall]) -> Expr:
    """An expression in which some aggregates see only the rows that meet a condition."""

    def restrict(node: Expr) -> Expr | None:
        if isinstance(node, AggregateCall) and node in calls:
            return node.changed(
                filter=all_of([condition, node.filter] if node.filter else [condition])
            )
        return None

    return expr.rewrite(restrict)
