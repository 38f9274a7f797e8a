"""The simple things in FROM: aliases, VALUES, table functions, and hints on them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from .. import plans, syntax
from ..errors import Origin, analysis_error
from ..expressions import Alias, Has, Named, new_column, new_id
from ..functions.coercion import coerce, common_type_without_strings
from ..functions.constants import constant_value, folded
from ..functions.registry import entries
from ..plans import Plan
from ..types import LONG, IntegerType
from .python import routine_of
from .python_tables import table_call
from .reshaping import generated
from .subqueries import misplaced
from .terms import Resolver

if TYPE_CHECKING:
    from .analyzer import Analyzer

ONE_ROW = plans.Values((), ((),))
_WRONG_NUMBER_OF_NAMES: dict[type | None, str] = {
    syntax.Rows: "INVALID_INLINE_TABLE.NUM_COLUMNS_MISMATCH",
    syntax.TableFunction: "NUM_TABLE_VALUE_ALIASES_MISMATCH",
}


def named(
    plan: Plan,
    name: str,
    columns: Sequence[str] = (),
    origin: Origin | None = None,
    written_as: type | None = None,
    namespace: tuple[str, ...] = (),
) -> Plan:
    """A plan under a table's name, and perhaps with new names for its columns."""
    qualifier = (*namespace, name) if name else ()
    items: list[Named] = [column.changed(qualifier=qualifier) for column in plan.output]
    if columns and len(columns) != len(items):
        message = f"There are {len(items)} columns, but {len(columns)} names for them."
        condition = _WRONG_NUMBER_OF_NAMES.get(written_as, "ASSIGNMENT_ARITY_MISMATCH")
        raise analysis_error(condition, message, origin)
    if columns:
        items = [
            Alias(column, column.changed(id=new_id(), name=new, text=new, qualifier=qualifier))
            for column, new in zip(plan.output, columns, strict=True)
        ]
    return plans.Project(tuple(items), plan, sealed=True)


def inline_table(analyzer: "Analyzer", table: syntax.Rows) -> Plan:
    """VALUES, with each column of the type that fits all its rows."""
    context, resolver = analyzer.context, Resolver(analyzer, ONE_ROW)
    rows = [[resolver.resolve(term) for term in row] for row in table.rows]
    if len(set(map(len, rows))) > 1:
        raise analysis_error(
            "INVALID_INLINE_TABLE.NUM_COLUMNS_MISMATCH",
            "The rows have different lengths.",
            table.origin,
        )
    columns, cells = [], []
    for number, values in enumerate(zip(*rows, strict=True), 1):
        for value in values:
            if value.has(Has.SUBQUERY):
                raise misplaced("SCALAR_SUBQUERY_IN_VALUES", "VALUES cannot have a subquery.")
            if value.flags & ~Has.VARIABLE:
                message = f"VALUES can only have constants, and `{value.text}` is not one."
                raise analysis_error(
                    "INVALID_INLINE_TABLE.CANNOT_EVALUATE_EXPRESSION_IN_INLINE_TABLE",
                    message,
                    table.origin,
                )
        kinds = list(dict.fromkeys(value.type for value in values))
        kind = common_type_without_strings(context, kinds)
        if kind is None:
            message = (
                f"Column {number} has the types "
                f"{' and '.join(each.simpleString() for each in kinds)}."
            )
            raise analysis_error(
                "INVALID_INLINE_TABLE.INCOMPATIBLE_TYPES_IN_INLINE_TABLE", message, table.origin
            )
        first = table.rows[0][number - 1]
        name = first.names[0] if isinstance(first, syntax.Aliased) else f"col{number}"
        columns.append(new_column(name, kind, any(value.nullable for value in values)))
        cells.append([folded(coerce(context, value, kind)) for value in values])
    return plans.Values(tuple(columns), tuple(zip(*cells, strict=True)))


def table_function(analyzer: "Analyzer", call: syntax.Function) -> Plan:
    """`range`, or a Python function or a generator over one row."""
    if routine := routine_of(analyzer.context, call):
        return table_call(analyzer, routine, call, ONE_ROW)
    if call.name != "range":
        if call.name not in entries():
            message = f"minispark has no table function `{call.name}`."
            raise analysis_error("UNRESOLVABLE_TABLE_VALUED_FUNCTION", message, call.origin)
        view = syntax.LateralView(syntax.Analyzed(ONE_ROW), call)
        return generated(analyzer, view, ONE_ROW, "NOT_A_TABLE_FUNCTION")
    if not 1 <= len(call.args) <= 4:
        raise analysis_error(
            "WRONG_NUM_ARGS.WITHOUT_SUGGESTION", "`range` takes 1 to 4 arguments.", call.origin
        )
    resolver = Resolver(analyzer, ONE_ROW)
    args = [
        constant_value(
            coerce(analyzer.context, resolver.resolve(arg), LONG), "An argument of range"
        )
        for arg in call.args
    ]
    if None in args or args[2:3] == [0] or any(count < 1 for count in args[3:]):
        raise analysis_error(
            "FAILED_FUNCTION_CALL",
            "`range` cannot have a null, a step of 0 or no partitions.",
            call.origin,
        )
    return plans.Range(
        (new_column("id", LONG, False),), range(*args[:3]), args[3] if args[3:] else None
    )


def row_count(
    analyzer: "Analyzer", plan: Plan, term: syntax.Term | None, clause: str
) -> int | None:
    """The number in a LIMIT or an OFFSET."""
    if term is None:
        return None
    expr = Resolver(analyzer, plan).resolve(term)
    problem = None
    if not expr.is_constant:
        problem = "IS_UNFOLDABLE"
    elif not isinstance(expr.type, IntegerType):
        problem = "DATA_TYPE"
    elif (count := constant_value(expr, clause)) is None or count < 0:
        problem = "IS_NULL" if count is None else "IS_NEGATIVE"
    if problem:
        message = f"{clause} must be a constant int that is not negative, and is `{expr.text}`."
        raise analysis_error(f"INVALID_LIMIT_LIKE_EXPRESSION.{problem}", message)
    return int(count)
