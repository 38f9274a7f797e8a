"""WITH. A common table is put in place of each use; equal exchanges are still computed once."""

from typing import TYPE_CHECKING

from ...configs.sql_table import RECURSION_LIMIT
from .. import plans, syntax
from ..errors import analysis_error
from ..expressions import Attribute, alias, new_column
from ..functions.coercion import coerce, common_type
from ..plans import Plan
from ..syntax import JoinKind
from ..types import as_nullable
from .relations import named
from .subqueries import subqueries_in

if TYPE_CHECKING:
    from .analyzer import Analyzer

# What the name of a recursive table means in the parts of it that cannot use it.
BEING_DEFINED = plans.Values((), ())


def with_tables(analyzer: "Analyzer", clause: syntax.With) -> "Analyzer":
    """An analyzer that knows the tables of a WITH. Each sees those before it."""
    seen = set()
    for table in clause.tables:
        key = analyzer.context.key(table.name)
        if key in seen:
            raise analysis_error(
                "DUPLICATED_CTE_NAMES", f"WITH defines `{table.name}` twice.", table.origin
            )
        seen.add(key)
    for table in clause.tables:
        inner = analyzer.knowing(table.name, BEING_DEFINED) if clause.recursive else analyzer
        plan = _recursive(inner, table) if clause.recursive else None
        plan = plan or named(inner.query(table.query), table.name, table.columns, table.origin)
        analyzer = analyzer.knowing(table.name, plan)
    return analyzer


def _recursive(analyzer: "Analyzer", table: syntax.CommonTable) -> Plan | None:
    """The plan of `anchor UNION ALL step`, or None if the table does not use itself."""
    query = table.query
    while isinstance(query, syntax.With):
        analyzer, query = with_tables(analyzer, query), query.query
    if not isinstance(query, syntax.SetOperation) or query.operator is not syntax.SetOperator.UNION:
        return None
    anchor = named(analyzer.query(query.left), table.name, table.columns, table.origin)

    def columns() -> tuple[Attribute, ...]:
        return tuple(
            [new_column(column.name, as_nullable(column.type)) for column in anchor.output]
        )

    token = object()
    previous = plans.PreviousLevel(columns(), token)
    step = analyzer.knowing(table.name, previous).query(query.right)
    if not _uses(step, previous):
        return None
    if not query.keep_duplicates:
        raise analysis_error(
            "UNION_NOT_SUPPORTED_IN_RECURSIVE_CTE",
            "A recursive table needs UNION ALL.",
            table.origin,
        )
    if any(_uses(part, previous) for plan in step.walk() for part in _needed_whole(plan)):
        message = f"`{table.name}` cannot aggregate itself, or be the optional side of a join."
        raise analysis_error("INVALID_RECURSIVE_REFERENCE.PLACE", message, table.origin)
    if len(step.output) != len(anchor.output):
        raise analysis_error(
            "NUM_COLUMNS_MISMATCH",
            f"The two parts of `{table.name}` have different numbers of columns.",
            table.origin,
        )
    items = []
    for ours, theirs in zip(previous.output, step.output, strict=True):
        common = common_type(analyzer.context, [ours.type, theirs.type])
        if common is None or common.simpleString() != ours.type.simpleString():
            message = (
                f"`{ours.name}` starts as {ours.type.simpleString()} and goes on as "
                f"{theirs.type.simpleString()}. Cast the first."
            )
            raise analysis_error("CANNOT_MERGE_INCOMPATIBLE_DATA_TYPE", message, table.origin)
        items.append(alias(coerce(analyzer.context, theirs, ours.type)))
    limit = table.max_recursion or analyzer.context.settings[RECURSION_LIMIT]
    return plans.Recursion(
        columns(), anchor, plans.Project(tuple(items), step), token, None if limit < 0 else limit
    )


def _uses(plan: Plan, previous: Plan) -> bool:
    inner = [node.plan for expr in plan.expressions for node in subqueries_in(expr)]
    return plan is previous or any(_uses(child, previous) for child in (*plan.children, *inner))


def _needed_whole(plan: Plan) -> tuple[Plan, ...]:
    """The inputs that an operator cannot take one level at a time."""
    if isinstance(plan, plans.Join) and plan.kind is not JoinKind.INNER:
        if plan.kind is JoinKind.FULL:
            return plan.children
        return (plan.left if plan.kind is JoinKind.RIGHT else plan.right,)
    aggregates = isinstance(plan, plans.Aggregate) and plan.aggregates
    return plan.children if aggregates or isinstance(plan, plans.Window) else ()


def stopping_after(plan: Plan, rows: int) -> Plan:
    """The plan under a limit, which ends a recursion that may have no end of its own."""
    if isinstance(plan, plans.Recursion):
        return plan.changed(enough_rows=rows)
    if isinstance(plan, plans.Project):
        return plan.with_children([stopping_after(plan.child, rows)])
    return plan
