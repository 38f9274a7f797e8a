"""The columns of a table: finding and checking them, and fitting a query's to them."""

from collections.abc import Mapping, Sequence

from ...catalyst import plans, syntax
from ...catalyst import types as t
from ...catalyst.analysis.assignment import Assignment
from ...catalyst.analysis.relations import ONE_ROW
from ...catalyst.catalog.partitions import Values
from ...catalyst.catalog.records import Table
from ...catalyst.errors import AnalysisException, analysis_error, suggestion
from ...catalyst.expressions import Expr, Has, Literal, alias
from ...catalyst.functions.cast_steps import Mode
from ...catalyst.functions.casts import converted
from ...catalyst.functions.constants import constant_value
from ...catalyst.parser.statements import parse_expression
from ...catalyst.plans import Plan
from ...catalyst.statements import DEFAULT_KEY, PartitionSpec
from .lookup import Warehouse


def find_column(
    warehouse: Warehouse,
    fields: Sequence[t.StructField],
    name: str,
    condition: str = "UNRESOLVED_COLUMN.WITH_SUGGESTION",
) -> t.StructField:
    """The column of a name, which there must be."""
    for field in fields:
        if warehouse.context.key(field.name) == warehouse.context.key(name):
            return field
    near = suggestion(name, [field.name for field in fields])
    raise analysis_error(condition, f"`{name}` is not a column that can be named here.{near}")


def default_of(warehouse: Warehouse, field: t.StructField) -> Expr:
    """The value of a column for which none is given."""
    text, plain = field.metadata.get(DEFAULT_KEY), t.without_lengths(field.dataType)
    if text is None:
        return Literal(None, t.as_nullable(plain))

    def invalid(problem: str, why: str) -> AnalysisException:
        message = f"The DEFAULT of `{field.name}`, {text}, {why}."
        return analysis_error(f"INVALID_DEFAULT_VALUE.{problem}", message)

    try:
        value = warehouse.analyzer().resolve(ONE_ROW, parse_expression(text))
    except AnalysisException:
        raise invalid("NOT_CONSTANT", "is not a constant") from None
    if not value.is_constant:
        problem = "SUBQUERY_EXPRESSION" if value.has(Has.SUBQUERY) else "NOT_CONSTANT"
        raise invalid(problem, "is not a constant")
    try:
        if value.type == t.STRING and isinstance(plain, t.AtomicType) and plain != t.STRING:
            value = converted(warehouse.context, value, plain, Mode.TRY)
            if constant_value(value, "A default") is None:
                raise invalid("DATA_TYPE", "")
        return Assignment(warehouse.context, "").stored(value, field)
    except AnalysisException:
        raise invalid("DATA_TYPE", f"is not of the type {plain.simpleString()}") from None


def partition_values(warehouse: Warehouse, table: Table, spec: PartitionSpec) -> Values:
    """The values that a PARTITION clause gives, as the names of folders spell them."""
    context, values = warehouse.context, {}
    for name, term in spec:
        field = find_column(warehouse, table.partition_columns, name, "PARTITIONS_NOT_FOUND")
        if term is not None:
            value = warehouse.analyzer().resolve(ONE_ROW, term)
            # Through text, as in Spark, so that `year = '2024'` is a number.
            for kind in (t.STRING, t.without_lengths(field.dataType), t.STRING):
                value = value if value.type == kind else converted(context, value, kind, Mode.ANSI)
            if isinstance(field.dataType, t.SizedStringType):
                value = Assignment(context, repr(table)).stored(value, field)
            values[field.name] = constant_value(value, "A partition's value") or None
    return values


def with_defaults(
    warehouse: Warehouse, query: syntax.Query, fields: Sequence[t.StructField]
) -> syntax.Query:
    """A query with a value for each DEFAULT in its VALUES or its select list."""

    def filled(terms: Sequence[syntax.Term]) -> tuple[syntax.Term, ...]:
        return tuple(
            default_of(warehouse, fields[n]) if n < len(fields) and _is_default(term) else term
            for n, term in enumerate(terms)
        )

    match query:
        case syntax.Rows(rows):
            return query._replace(rows=tuple(map(filled, rows)))
        case syntax.Select(items):
            return query._replace(items=filled(items))
        case syntax.With() | syntax.TableAlias():
            return query._replace(query=with_defaults(warehouse, query.query, fields))
    return query


def _is_default(term: syntax.Term) -> bool:
    return isinstance(term, syntax.Name) and [part.upper() for part in term.parts] == ["DEFAULT"]


def by_position(table: Table, fields: Sequence[t.StructField], plan: Plan) -> dict[str, Expr]:
    """The value of each of some columns."""
    if len(plan.output) != len(fields):
        problem = "TOO_MANY" if len(plan.output) > len(fields) else "NOT_ENOUGH"
        names = ", ".join(f"`{field.name}`" for field in fields)
        message = f"Cannot write {len(plan.output)} columns to these of {table!r}: {names}."
        raise analysis_error(f"INSERT_COLUMN_ARITY_MISMATCH.{problem}_DATA_COLUMNS", message)
    return {field.name: column for field, column in zip(fields, plan.output, strict=True)}


def named(
    warehouse: Warehouse, fields: Sequence[t.StructField], names: Sequence[str], condition: str
) -> list[t.StructField]:
    """The columns of some names, which must all differ."""
    found = [find_column(warehouse, fields, name, condition) for name in names]
    if len({field.name for field in found}) < len(found):
        raise analysis_error("COLUMN_ALREADY_EXISTS", f"A column is twice in {', '.join(names)}.")
    return found


def fitted(
    warehouse: Warehouse,
    table: Table,
    plan: Plan,
    values: Mapping[str, Expr],
    static: Values | None = None,
    *,
    by_name: bool = False,
) -> Plan:
    """A plan with the table's columns: from `values`, `static` partition values, or defaults."""
    assignment, items = Assignment(warehouse.context, repr(table), by_name), []
    for field in table.columns:
        if static and field.name in static:
            text, kind = Literal(static[field.name], t.STRING), t.without_lengths(field.dataType)
            value: Expr = converted(warehouse.context, text, kind, Mode.ANSI)
        elif field.name in values:
            value = assignment.stored(values[field.name], field)
        else:
            value = default_of(warehouse, field)
        items.append(alias(value, field.name))
    return plans.Project(tuple(items), plan)
