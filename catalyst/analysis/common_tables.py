"""WITH. A common table is put in place of each use; equal exchanges are still computed once."""

from typing import TYPE_CHECKING

from .. import plans, syntax
from ..errors import analysis_error
from ..expressions import Attribute, Subquery, alias, new_column
from ..functions.coercion import coerce, common_type
from ..plans import Plan
from ..settings import RECURSION_LIMIT
from ..types import as_nullable
from .relations import named

if TYPE_CHECKING:
    from .analyzer import Analyzer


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
        plan = _recursive(analyzer, table) if clause.recursive else None
        plan = plan or named(analyzer.query(table.query), table.name, table.columns, table.origin)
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
    uses = _uses(step, previous)
    if not uses:
        return None
    if not query.keep_duplicates:
        raise analysis_error(
            "UNION_NOT_SUPPORTED_IN_RECURSIVE_CTE",
            "A recursive table needs UNION ALL.",
            table.origin,
        )
    if uses > 1:
        raise analysis_error(
            "INVALID_RECURSIVE_REFERENCE.NUMBER",
            f"`{table.name}` can use itself only once.",
            table.origin,
        )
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


def _uses(plan: Plan, previous: Plan) -> int:
    inner = [
        node.plan for expr in plan.expressions for node in expr.walk() if isinstance(node, Subquery)
    ]
    return (plan is previous) + sum([_uses(child, previous) for child in (*plan.children, *inner)])
