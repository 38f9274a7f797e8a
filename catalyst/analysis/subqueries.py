"""Queries inside expressions, and the columns that they take from the query around them."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from .. import plans, syntax
from ..errors import analysis_error
from ..expressions import Attribute, Expr, Outer, Subquery, SubqueryKind, alias, new_column
from ..functions.coercion import coerce, common_type
from ..plans import Plan

if TYPE_CHECKING:
    from .analyzer import Analyzer
    from .terms import Resolver


def correlated(
    analyzer: "Analyzer", query: syntax.Query, find: Callable[[syntax.Name], Expr | None]
) -> tuple[Plan, tuple[Attribute, ...], tuple[Expr, ...]]:
    """The plan of a subquery, its outer columns, and what each of them stands for."""
    captured: dict[Expr, Attribute] = {}

    def capture(name: syntax.Name) -> Expr | None:
        value = find(name)
        if value is None:
            return None
        column = captured.setdefault(value, new_column(name.parts[-1], value.type, value.nullable))
        return Outer(column, text=f"outer({value.text})")

    plan = analyzer.inside(capture).query(query)
    return plan, tuple(captured.values()), tuple(captured)


def resolve_subquery(resolver: "Resolver", term: syntax.SubqueryTerm) -> Expr:
    """A scalar, EXISTS or IN subquery."""
    plan, outer, bindings = correlated(resolver.analyzer, term.query, resolver.find)
    listed = ", ".join(binding.text for binding in bindings)
    if term.kind is SubqueryKind.EXISTS:
        return Subquery(
            term.kind, plan, (), outer, bindings, text=f"exists({listed})", origin=term.origin
        )
    if term.kind is SubqueryKind.SCALAR:
        if len(plan.output) != 1:
            message = f"A scalar subquery must have one column, not {len(plan.output)}."
            raise analysis_error(
                "INVALID_SUBQUERY_EXPRESSION.SCALAR_SUBQUERY_RETURN_MORE_THAN_ONE_OUTPUT_COLUMN",
                message,
            )
        return Subquery(
            term.kind,
            plan,
            (),
            outer,
            bindings,
            text=f"scalarsubquery({listed})",
            origin=term.origin,
        )
    terms = term.values
    if (
        len(terms) == 1 < len(plan.output)
        and isinstance(terms[0], syntax.Function)
        and terms[0].name == "struct"
    ):
        terms = terms[0].args
    values = [resolver.resolve(each) for each in terms]
    if len(values) != len(plan.output):
        message = (
            f"IN has {len(values)} values on its left, and {len(plan.output)} columns in its "
            "subquery."
        )
        raise analysis_error("DATATYPE_MISMATCH.IN_SUBQUERY_LENGTH_MISMATCH", message)
    context, lefts, rights = resolver.context, [], []
    for value, column in zip(values, plan.output, strict=True):
        kind = common_type(context, [value.type, column.type])
        if kind is None:
            message = (
                f"IN cannot look for a {value.type.simpleString()} among "
                f"{column.type.simpleString()} values."
            )
            raise analysis_error("DATATYPE_MISMATCH.IN_SUBQUERY_DATA_TYPE_MISMATCH", message)
        lefts.append(coerce(context, value, kind))
        rights.append(alias(coerce(context, column, kind)))
    text = f"({', '.join(value.text for value in values)} IN (listquery({listed})))"
    return Subquery(
        term.kind,
        plans.Project(tuple(rights), plan),
        tuple(lefts),
        outer,
        bindings,
        text=text,
        origin=term.origin,
    )
