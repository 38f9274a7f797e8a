"""Queries inside expressions, and the columns that they take from the query around them."""

from typing import TYPE_CHECKING

from .. import plans, syntax
from ..errors import analysis_error
from ..expressions import Attribute, Expr, Has, Outer, Subquery, SubqueryKind, alias, new_column
from ..functions.coercion import coerce, common_type
from ..plans import Plan

if TYPE_CHECKING:
    from .terms import Resolver


class Correlation:
    """What one subquery takes from the query around it, which `resolver` stands for."""

    def __init__(self, resolver: "Resolver", *, lateral: bool) -> None:
        self.resolver = resolver
        self._find = resolver.find if lateral else resolver.find_for_subquery
        self.captured: dict[Expr, Attribute] = {}

    def find(self, name: syntax.Name) -> Expr | None:
        """What a name means out there."""
        value = self._find(name)
        return None if value is None else self.capture(value, name.parts[-1])

    def capture(self, value: Expr, name: str) -> Expr:
        """A value of the outer query, as the subquery sees it."""
        column = self.captured.setdefault(value, new_column(name, value.type, value.nullable))
        return Outer(column, text=f"outer({value.text})")

    def aggregate(self, call: syntax.Function, captured_before: int) -> Expr:
        """An aggregate that the outer query computes, in place of the columns inside it."""
        while len(self.captured) > captured_before:
            self.captured.popitem()
        value = self.resolver.resolve(call)
        return self.capture(value, value.text)


def correlated(
    resolver: "Resolver", query: syntax.Query, *, lateral: bool = False
) -> tuple[Plan, tuple[Attribute, ...], tuple[Expr, ...]]:
    """The plan of a subquery, its outer columns, and what each of them stands for."""
    correlation = Correlation(resolver, lateral=lateral)
    plan = resolver.analyzer.inside(correlation).query(query)
    return plan, tuple(correlation.captured.values()), tuple(correlation.captured)


def subqueries_in(expr: Expr) -> list[Subquery]:
    """The subqueries of an expression."""
    nodes = expr.walk() if expr.has(Has.SUBQUERY) else ()
    return [node for node in nodes if isinstance(node, Subquery)]


def is_correlated_scalar(expr: Expr) -> bool:
    """Whether an expression is a scalar subquery that reads the query around it."""
    return isinstance(expr, Subquery) and expr.kind is SubqueryKind.SCALAR and bool(expr.bindings)


def misplaced(category: str, message: str) -> Exception:
    """The error for a subquery, or an outer column, in a place where Spark allows none."""
    return analysis_error(f"UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.{category}", message)


def resolve_subquery(resolver: "Resolver", term: syntax.SubqueryTerm) -> Expr:
    """A scalar, EXISTS or IN subquery."""
    plan, outer, bindings = correlated(resolver, term.query)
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
