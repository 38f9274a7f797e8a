"""UNION, INTERSECT and EXCEPT, as unions, aggregates and joins."""

from collections.abc import Sequence

from .. import plans
from ..context import Context
from ..errors import Origin, analysis_error
from ..expressions import AggregateCall, Attribute, Named, WindowCall, alias
from ..functions.coercion import coerce, common_type
from ..plans import Plan
from ..predicates import all_of, compare
from ..syntax import JoinKind, SetOperator
from ..types import LONG
from .grouping import distinct
from .joins import apart_from


def aligned(
    context: Context, inputs: Sequence[Plan], what: str, origin: Origin | None
) -> list[Plan]:
    """The inputs, with the same type in each position."""
    width = len(inputs[0].output)
    for plan in inputs:
        if len(plan.output) != width:
            message = f"The inputs of {what} have {width} and {len(plan.output)} columns."
            raise analysis_error("NUM_COLUMNS_MISMATCH", message, origin)
    types = []
    for number, columns in enumerate(zip(*[plan.output for plan in inputs], strict=True), 1):
        kinds = list(dict.fromkeys(column.type for column in columns))
        common = kinds[0] if len(kinds) == 1 else common_type(context, kinds)
        if common is None:
            message = (
                f"Column {number} of {what} has the types "
                f"{' and '.join(kind.simpleString() for kind in kinds)}."
            )
            raise analysis_error("INCOMPATIBLE_COLUMN_TYPE", message, origin)
        types.append(common)
    result = []
    for plan in inputs:
        items: list[Named] = [
            column if column.type == kind else alias(coerce(context, column, kind), column.name)
            for column, kind in zip(plan.output, types, strict=True)
        ]
        result.append(
            plan if tuple(items) == plan.output else plans.Project(tuple(items), plan, sealed=True)
        )
    return result


def union(context: Context, inputs: Sequence[Plan], origin: Origin | None) -> Plan:
    """All the rows. The columns are those of the first input, which `df.column` still finds."""
    inputs = aligned(context, inputs, "UNION", origin)
    columns: list[Attribute] = []
    for same in zip(*[plan.output for plan in inputs], strict=True):
        first = same[0] if same[0] not in columns else alias(same[0]).attribute
        columns.append(first.changed(nullable=any(column.nullable for column in same)))
    return plans.Union(tuple(columns), tuple(inputs))


def compared(
    context: Context,
    operator: SetOperator,
    left: Plan,
    right: Plan,
    keep_duplicates: bool,
    origin: Origin | None,
) -> Plan:
    """INTERSECT or EXCEPT. With duplicates, the n-th copy of a row matches only the n-th copy."""
    left, right = aligned(context, [left, right], operator.name, origin)
    output = left.output
    unique = distinct(left)
    left, right = (
        (_with_copy_number(left), _with_copy_number(right)) if keep_duplicates else (unique, right)
    )
    right = apart_from(right, left)
    condition = all_of(
        [compare("<=>", *pair) for pair in zip(left.output, right.output, strict=True)]
    )
    kind = JoinKind.SEMI if operator is SetOperator.INTERSECT else JoinKind.ANTI
    return plans.Project(output, plans.Join(left, right, kind, condition), sealed=True)


def _with_copy_number(plan: Plan) -> Plan:
    number = AggregateCall(
        "row_number", (), LONG, nullable=False, needs_window=True, text="row_number()"
    )
    return plans.Window((alias(WindowCall(number, plan.output, (), None), "copy"),), plan)
