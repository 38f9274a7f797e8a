"""PIVOT, UNPIVOT and LATERAL VIEW."""

from typing import TYPE_CHECKING

from .. import plans, syntax
from ..errors import AnalysisException, analysis_error
from ..expressions import (
    AggregateCall,
    Alias,
    Attribute,
    Expr,
    Generator,
    Has,
    Literal,
    alias,
    references_of,
)
from ..functions.casts import cast
from ..functions.coercion import coerce, common_type
from ..functions.constants import constant_value, folded
from ..functions.registry import apply, entries
from ..phases import ROW_COUNT
from ..plans import Plan
from ..predicates import any_of, choose, compare, is_not_null
from ..types import LONG, STRING, BooleanType, MapType, NumericType, StringType, contains
from .aggregate_calls import aggregates_in, filtered
from .grouping import Grouper
from .naming import given_name
from .reach import exposing_hidden, hidden_columns
from .select_list import Item, SelectList, explode
from .terms import Resolver

if TYPE_CHECKING:
    from .analyzer import Analyzer


def _items(analyzer: "Analyzer", plan: Plan, terms: tuple[syntax.Term, ...]) -> list[Item]:
    listed = SelectList(analyzer, plan)
    for term in terms:
        listed.add(term)
    return listed.items


def _others(plan: Plan, used: list[Expr]) -> list[Item]:
    taken = references_of(used)
    return [Item(column.name, column, column) for column in plan.output if column.id not in taken]


def pivot(analyzer: "Analyzer", clause: syntax.Pivot, child: Plan) -> Plan:
    """One column for each value and aggregate, which sees only the rows with that value."""
    context, resolver = analyzer.context, Resolver(analyzer, child)
    parts = [resolver.resolve(term) for term in clause.columns]
    column = parts[0] if len(parts) == 1 else apply(context, "struct", *parts)
    aggregates = _items(analyzer, child, clause.aggregates)
    if contains(column.type, MapType):
        message = f"`{column.text}` has a map in it, so it cannot be pivoted."
        raise analysis_error("INCOMPARABLE_PIVOT_COLUMN", message)
    for item in aggregates:
        if item.value.rewrite(_without_aggregate).references:
            raise analysis_error(
                "_LEGACY_ERROR_TEMP_1006",
                f"In a pivot, `{item.value.text}` cannot read a column outside an aggregate.",
            )
    groups = (
        _others(child, [column, *(item.value for item in aggregates)])
        if clause.groups is None
        else _items(analyzer, child, clause.groups)
    )
    # With such types Spark pivots the groups that exist, so even a count of no rows is null.
    absent_is_null = all(
        isinstance(item.value.type, NumericType | BooleanType) for item in aggregates
    )
    items = list(groups)
    for term in clause.values:
        value = resolver.resolve(term.child if isinstance(term, syntax.Aliased) else term)
        if not value.is_constant:
            raise analysis_error(
                "NON_LITERAL_PIVOT_VALUES", f"The pivot value `{value.text}` is not a constant."
            )
        label = given_name(term) if isinstance(term, syntax.Aliased) else _label(analyzer, value)
        matches = compare("<=>", column, _as_value_of(analyzer, column, value))
        present = compare(">", ROW_COUNT.changed(filter=matches), Literal(0, LONG))
        for item in aggregates:
            result = filtered(item.value, matches, aggregates_in(item.value))
            name = f"{label}_{item.name}" if len(aggregates) > 1 else str(label)
            items.append(Item(name, choose(present, result) if absent_is_null else result))
    grouper = Grouper([item.value for item in groups], None)
    projected = tuple([item.defined_as(grouper.over_groups(item.value)) for item in items])
    return plans.Project(projected, grouper.build(exposing_hidden(child)), sealed=True)


def _without_aggregate(node: Expr) -> Expr | None:
    return Literal(None, node.type) if isinstance(node, AggregateCall) else None


def _as_value_of(analyzer: "Analyzer", column: Expr, value: Expr) -> Expr:
    try:
        converted = cast(analyzer.context, value, column.type)
    except AnalysisException:
        message = f"The pivot value `{value.text}` is no {column.type.simpleString()}."
        raise analysis_error("PIVOT_VALUE_DATA_TYPE_MISMATCH", message) from None
    return folded(converted)


def _label(analyzer: "Analyzer", value: Expr) -> str:
    if isinstance(value, Literal) and (value.value is None or isinstance(value.type, StringType)):
        return "null" if value.value is None else str(value.value)
    return str(constant_value(cast(analyzer.context, value, STRING), "A pivot value"))


def unpivot(analyzer: "Analyzer", clause: syntax.Unpivot, child: Plan) -> Plan:
    """One row for each choice of columns."""
    context = analyzer.context
    choices = [(_items(analyzer, child, terms), label) for terms, label in clause.choices]
    kept = None if clause.kept is None else _items(analyzer, child, clause.kept)
    if not choices and kept is not None:
        choices = [([item], None) for item in _others(child, [item.value for item in kept])]
    if not choices:
        raise analysis_error("UNPIVOT_REQUIRES_VALUE_COLUMNS", "There is no column to unpivot.")
    if kept is None:
        if not all(isinstance(item.value, Attribute) for items, _ in choices for item in items):
            raise analysis_error("UNPIVOT_REQUIRES_ATTRIBUTES", "UNPIVOT takes only whole columns.")
        kept = _others(child, [item.value for items, _ in choices for item in items])
    if any(len(items) != len(clause.value_names) for items, _ in choices):
        raise analysis_error(
            "UNPIVOT_VALUE_SIZE_MISMATCH",
            f"Each choice must have {len(clause.value_names)} columns.",
        )
    types = []
    for same in zip(*[items for items, _ in choices], strict=True):
        kinds = [item.value.type for item in same]
        # Unlike a union, an unpivot does not mix text with other types.
        mixed = (
            len({isinstance(kind, StringType) for kind in kinds if kind.typeName() != "void"}) > 1
        )
        if mixed or (common := common_type(context, kinds)) is None:
            listed = ", ".join(f"`{item.name}` {item.value.type.simpleString()}" for item in same)
            raise analysis_error(
                "UNPIVOT_VALUE_DATA_TYPE_MISMATCH", f"These have no common type: {listed}."
            )
        types.append(common)
    rows = []
    for items, label in choices:
        fields = [Literal(label or "_".join(item.name for item in items), STRING)]
        values = [
            *fields,
            *(coerce(context, item.value, kind) for item, kind in zip(items, types, strict=True)),
        ]
        rows.append(
            apply(
                context,
                "struct",
                *[value.changed(text=f"col{n}") for n, value in enumerate(values)],
            )
        )
    generator = apply(context, "inline", apply(context, "array", *rows))
    assert isinstance(generator, Generator)
    exploding, made = explode(generator, (clause.label_name, *clause.value_names))
    plan: Plan = plans.Project(
        tuple([item.defined_as(item.value) for item in (*kept, *made)]),
        exploding.over(exposing_hidden(child)),
        sealed=True,
    )
    if clause.include_nulls:
        return plan
    return plans.Filter(any_of(map(is_not_null, plan.output[len(kept) + 1 :])), plan)


def generated(
    analyzer: "Analyzer",
    view: syntax.LateralView,
    child: Plan,
    error: str = "UNSUPPORTED_GENERATOR.NOT_GENERATOR",
) -> Plan:
    """The child's columns, and then a generator's."""
    if view.generator.name not in entries():
        message = f"minispark has no generator `{view.generator.name}`."
        raise analysis_error("ROUTINE_NOT_FOUND", message, view.generator.origin)
    generator = Resolver(analyzer, child).resolve(view.generator)
    if not isinstance(generator, Generator):
        message = f"`{view.generator.name}` is not a generator such as explode()."
        raise analysis_error(error, message, view.generator.origin)
    if generator.has(Has.AGGREGATE | Has.WINDOW | Has.GROUPING):
        message = f"`{generator.text}` cannot have an aggregate or a window function here."
        raise analysis_error("UNSUPPORTED_EXPR_FOR_OPERATOR", message, view.generator.origin)
    exploding, items = explode(generator, view.columns, view.outer)
    made = [alias(item.value, item.name) for item in items]
    qualified = [
        Alias(each.child, each.attribute.changed(qualifier=(view.name,) if view.name else ()))
        for each in made
    ]
    return plans.Project(
        (*child.output, *qualified),
        exploding.over(exposing_hidden(child)),
        hidden=hidden_columns(child),
    )
