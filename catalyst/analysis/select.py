"""A SELECT block with its ORDER BY.

Every clause is first resolved to expressions over the source, with aliases spelled out. The
operators are then stacked in SQL's order: filter, aggregate, HAVING, generators, windows,
QUALIFY, projection, DISTINCT, sort.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from .. import plans, syntax
from ..errors import Origin, analysis_error, unsupported
from ..expressions import (
    TRUE,
    Expr,
    Has,
    Literal,
    Named,
    SortKey,
    SubqueryKind,
    alias,
    references_of,
)
from ..functions.casts import cast
from ..plans import Plan
from ..types import BOOLEAN, INT
from .grouping import Grouper, distinct, misplaced_grouping
from .reach import exposing_hidden
from .select_list import SelectList
from .sessions import in_sessions
from .subqueries import is_correlated_scalar, misplaced, subqueries_in
from .terms import Lookup, Resolver
from .time_windows import with_time_window
from .windows import extract_windows

if TYPE_CHECKING:
    from .analyzer import Analyzer

_UNRESOLVED = "UNRESOLVED_COLUMN.WITH_SUGGESTION"
_NOT_HERE = "UNSUPPORTED_EXPR_FOR_OPERATOR"


def check_row_condition(condition: Expr, clause: str, term: syntax.Term | None = None) -> Expr:
    """Refuse what a condition on single rows cannot have."""
    origin = getattr(term, "origin", None)
    if condition.has(Has.WINDOW):
        name = (
            _NOT_HERE if clause in ("JOIN", "GROUP BY") else "WINDOW_FUNCTION_NOT_ALLOWED_IN_CLAUSE"
        )
        message = (
            f"{clause} cannot have a window function. Compute it in a subquery, or use QUALIFY."
        )
        raise analysis_error(name, message, origin)
    if condition.has(Has.AGGREGATE):
        name = "INVALID_WHERE_CONDITION" if clause == "WHERE" else _NOT_HERE
        message = f"{clause} cannot have an aggregate: `{condition.text}`. Use HAVING."
        raise analysis_error(name, message, origin)
    if condition.has(Has.GENERATOR):
        name = _NOT_HERE if clause == "GROUP BY" else "UNSUPPORTED_GENERATOR.OUTSIDE_SELECT"
        raise analysis_error(name, f"{clause} cannot have a generator.", origin)
    if condition.has(Has.GROUPING):
        raise misplaced_grouping()
    return condition


class SelectBlock:
    """With `positional`, a number in GROUP BY or ORDER BY is a place in the select list."""

    def __init__(
        self, analyzer: "Analyzer", select: syntax.Select, source: Plan, *, positional: bool
    ) -> None:
        select, source, self._spans = with_time_window(analyzer, select, source)
        self._analyzer = analyzer
        self._select = select
        self._source = source
        self._positional = positional
        self._list = SelectList(analyzer, source)
        # Where the clauses after the select list name each column of the source.
        self._places: dict[int, Origin | None] = {}

    def build(self, arranged: syntax.Arranged | None = None) -> Plan:
        """The plan, with the order and the distribution that `arranged` asks for."""
        analyzer, select, source, listed = self._analyzer, self._select, self._source, self._list
        plan = exposing_hidden(source)
        if select.where is not None:
            where = Resolver(analyzer, source).condition(select.where)
            plan = plans.Filter(check_row_condition(where, "WHERE", select.where), plan)
        for term in select.items:
            listed.add(term)
        keys = self._group_keys(select.grouping) if select.grouping else []
        having = self._having(keys)
        qualify = self._qualify()
        order = self._sort_keys(arranged.order or arranged.sort) if arranged else []
        distribute = (
            [self._by_output().resolve(term) for term in arranged.distribute] if arranged else []
        )
        ending: list[Expr] = [*(key.child for key in order), *distribute]
        values = [item.value for item in listed.items]
        exprs = [*values, *qualify, *ending]
        generators = listed.generators
        arrays = [generator.array for generator in generators]
        if (
            select.grouping
            or having
            or any(expr.has(Has.AGGREGATE) for expr in (*values, *qualify, *arrays))
        ):
            generated = {
                column.id for each in generators for column in (each.position, each.element)
            }
            grouper = Grouper(keys, select.grouping.sets if select.grouping else None, generated)
            if any(expr.has(Has.OUTER) for expr in (*keys, *values) if not expr.has(Has.WINDOW)):
                message = "A subquery that aggregates cannot select or group by an outer column."
                raise misplaced("CORRELATED_REFERENCE", message)
            error = (
                "UNRESOLVED_ALL_IN_GROUP_BY"
                if select.grouping and select.grouping.everything and not keys
                else None
            )
            exprs = [grouper.over_groups(expr, listed.places, error) for expr in values]
            arrays = [grouper.over_groups(expr, listed.places) for expr in arrays]
            having, later = (
                [grouper.over_groups(expr, self._places, _UNRESOLVED) for expr in group]
                for group in (having, (*qualify, *ending))
            )
            exprs += later
            if self._spans and select.grouping:
                if select.grouping.sets or self._spans not in keys:
                    raise unsupported("`session_window` that is not a key of a plain GROUP BY")
                plan = in_sessions(plan, self._spans, keys)
            plan = grouper.build(plan)
        if any(expr.has(Has.GROUPING) for expr in exprs):
            raise misplaced_grouping()
        if any(expr.has(Has.AGGREGATE) for expr in exprs):
            raise analysis_error(
                "UNSUPPORTED_EXPR_FOR_OPERATOR",
                "ORDER BY has an aggregate, but the query does not aggregate.",
            )
        for condition in having:
            plan = plans.Filter(check_row_condition(condition, "HAVING"), plan)
        plan, arrays = extract_windows(plan, arrays)
        for generator, array in zip(generators, arrays, strict=True):
            plan = generator._replace(array=array).over(plan)
        plan, exprs = extract_windows(plan, exprs)
        values, rest = exprs[: len(values)], exprs[len(values) :]
        for condition in rest[: len(qualify)]:
            plan = plans.Filter(condition, plan)
        return self._finish(
            plan, values, rest[len(qualify) :], order, total=bool(arranged and arranged.order)
        )

    def _finish(
        self,
        plan: Plan,
        values: list[Expr],
        ending: list[Expr],
        order: list[SortKey],
        *,
        total: bool,
    ) -> Plan:
        """Project, and then sort by expressions that may need more than the projection gives."""
        items = [
            item.defined_as(value) for item, value in zip(self._list.items, values, strict=True)
        ]
        output = tuple([item.attribute for item in items])
        columns = dict(zip(values, output, strict=True))
        extra: list[Named] = []
        for position, expr in enumerate(ending):
            over_output = expr.rewrite(columns.get)
            if over_output.references <= {column.id for column in output} and not over_output.has(
                Has.ORDINAL
            ):
                ending[position] = over_output
            elif self._select.distinct:
                raise _not_selected(expr.text, None)
            else:
                extra.append(alias(expr))
                ending[position] = extra[-1].attribute
        plan = plans.Project((*items, *extra), plan)
        if self._select.distinct:
            plan = distinct(plan)
        if len(ending) > len(order):
            plan = plans.Repartition(None, tuple(ending[len(order) :]), plan)
        if order:
            plan = plans.Sort(
                tuple(
                    [key.changed(child=value) for key, value in zip(order, ending, strict=False)]
                ),
                plan,
                total,
            )
        return plans.Project(output, plan) if extra else plan

    def _resolver(self, first: Lookup | None = None, last: Lookup | None = None) -> Resolver:
        resolver = Resolver(self._analyzer, self._source, first, last)
        resolver.aliases = [item.name for item in self._list.items]
        resolver.places = self._places
        return resolver

    def _by_output(self) -> Resolver:
        resolver = self._resolver(first=self._list.find_output)
        resolver.aliases_shadow_in_aggregates = True
        return resolver

    def _beyond_list(self, expr: Expr) -> Expr:
        """What is left of an expression without the parts that the select list computes."""
        if not expr.flags:
            return expr
        values = {item.value for item in self._list.items}
        return expr.rewrite(lambda node: TRUE if node in values else None)

    def _qualify(self) -> list[Expr]:
        if self._select.qualify is None:
            return []
        condition = self._resolver(last=self._list.find_output).condition(self._select.qualify)
        if not any(e.has(Has.WINDOW) for e in (condition, *(i.value for i in self._list.items))):
            message = "QUALIFY needs a window function, in itself or in the select list."
            raise analysis_error("QUALIFY_REQUIRES_WINDOW_FUNCTION", message)
        return [condition]

    def _item_at(self, term: syntax.Term, condition: str) -> Expr | None:
        if not (
            self._positional
            and isinstance(term, Literal)
            and term.type == INT
            and term.value is not None
        ):
            return None
        items = self._list.items
        if not 1 <= term.value <= len(items):
            raise analysis_error(
                condition,
                f"The select list has {len(items)} items, so there is no item {term.value}.",
            )
        return items[int(term.value) - 1].value

    def _group_keys(self, grouping: syntax.Grouping) -> list[Expr]:
        if grouping.everything:
            values = [item.value for item in self._list.items]
            return [self._as_key(value, None) for value in values if not value.has(Has.AGGREGATE)]
        resolver = Resolver(self._analyzer, self._source, last=self._list.find_alias)
        resolver.aliases = [item.name for item in self._list.items]
        keys = []
        for term in grouping.keys:
            if isinstance(term, syntax.Star):
                keys += resolver.scope.expand(term)
                continue
            placed = self._item_at(term, "GROUP_BY_POS_OUT_OF_RANGE")
            if placed and any(isinstance(item, syntax.Star) for item in self._select.items):
                message = "GROUP BY cannot use positions when the select list has `*`."
                raise analysis_error("STAR_GROUP_BY_POS", message)
            borrowed, origin = resolver.borrowed, getattr(term, "origin", None)
            keys.append(placed or resolver.resolve(term))
            if is_correlated_scalar(keys[-1]) and self._beyond_list(keys[-1]) is keys[-1]:
                message = "A correlated scalar subquery in GROUP BY must be selected too."
                raise misplaced("MUST_AGGREGATE_CORRELATED_SCALAR_SUBQUERY", message)
            if keys[-1].has(Has.AGGREGATE):
                condition = "GROUP_BY_POS_AGGREGATE" if placed else "GROUP_BY_AGGREGATE"
                raise analysis_error(
                    condition, f"GROUP BY cannot have an aggregate: `{keys[-1].text}`.", origin
                )
            if placed and placed.has(Has.WINDOW):
                message = f"GROUP BY cannot have a window function: `{placed.text}`."
                raise analysis_error("MISSING_AGGREGATION", message)
            self._as_key(keys[-1], term, is_item=bool(placed) or resolver.borrowed > borrowed)
        return keys

    def _as_key(self, value: Expr, term: syntax.Term | None, *, is_item: bool = True) -> Expr:
        if is_item and value in self._list.lateral:
            message = "GROUP BY cannot use an item that is made from the alias of another."
            raise analysis_error("UNSUPPORTED_FEATURE.LATERAL_COLUMN_ALIAS_IN_GROUP_BY", message)
        return check_row_condition(value, "GROUP BY", term)

    def _having(self, keys: Sequence[Expr]) -> list[Expr]:
        if self._select.having is None:
            return []

        def alias_unless_key(name: syntax.Name) -> Expr | None:
            item = self._list.find_output(name)
            if item is None or item.has(Has.WINDOW):
                return None
            return None if resolver.scope.find(name) in keys else item

        resolver = self._resolver(first=alias_unless_key)
        condition = resolver.resolve(self._select.having)
        return [
            condition if condition.type == BOOLEAN else cast(resolver.context, condition, BOOLEAN)
        ]

    def _sort_keys(self, orderings: Sequence[syntax.Ordering]) -> list[SortKey]:
        resolver = self._by_output()
        resolver.places = {}
        name = orderings[0].child if len(orderings) == 1 else None
        is_all = isinstance(name, syntax.Name) and [part.upper() for part in name.parts] == ["ALL"]
        if is_all and self._list.find_output(syntax.Name(("ALL",))) is None:
            return [resolver.sort_key(orderings[0], item.value) for item in self._list.items]
        keys = [
            resolver.sort_key(each, self._item_at(each.child, "ORDER_BY_POS_OUT_OF_RANGE"))
            for each in orderings
        ]
        self._places |= resolver.places
        selected = {item.plain.id for item in self._list.items if item.plain}
        for key in keys:
            _check_sort_key(self._beyond_list(key.child), selected)
        if resolver.written & Has.WINDOW:
            raise analysis_error(_NOT_HERE, "To order by a window function, use its alias.")
        if self._select.distinct and resolver.written & Has.AGGREGATE:
            raise analysis_error(_NOT_HERE, "With DISTINCT, order by the alias of an aggregate.")
        if self._select.distinct and not any(key.has(Has.AGGREGATE) for key in keys):
            for column in self._source.output:
                if column.id in resolver.places and column.id not in selected:
                    raise _not_selected(column.name, resolver.places[column.id])
        return keys


def _not_selected(text: str, origin: Origin | None) -> Exception:
    message = f"With DISTINCT, ORDER BY sees only the selected names, and `{text}` is not one."
    return analysis_error(_UNRESOLVED, message, origin)


def _check_sort_key(key: Expr, selected: set[int]) -> None:
    if key.has(Has.GENERATOR):
        raise analysis_error(
            "UNSUPPORTED_GENERATOR.OUTSIDE_SELECT", "ORDER BY cannot have a generator."
        )
    if key.has(Has.OUTER):
        raise misplaced("CORRELATED_REFERENCE", "A subquery cannot order by an outer column.")
    for subquery in subqueries_in(key):
        message = "To order by this subquery, select it first."
        if not references_of(subquery.bindings) <= selected:
            raise analysis_error(_UNRESOLVED, message, subquery.origin)
        if subquery.kind is not SubqueryKind.SCALAR:
            raise misplaced("UNSUPPORTED_IN_EXISTS_SUBQUERY", message)
        if subquery.bindings:
            raise misplaced("UNSUPPORTED_CORRELATED_SCALAR_SUBQUERY", message)
