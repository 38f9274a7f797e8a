"""A SELECT block with its ORDER BY.

Every clause is first resolved to expressions over the source, with aliases spelled out. The
operators are then stacked in SQL's order: filter, aggregate, HAVING, generators, windows,
QUALIFY, projection, DISTINCT, sort.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from .. import plans, syntax
from ..errors import analysis_error
from ..expressions import Expr, Has, Literal, Named, SortKey, alias
from ..plans import Plan
from ..types import INT
from .grouping import Grouper, distinct, misplaced_grouping
from .reach import exposing_hidden
from .select_list import SelectList
from .terms import Resolver
from .windows import extract_windows

if TYPE_CHECKING:
    from .analyzer import Analyzer


def check_row_condition(condition: Expr, clause: str) -> Expr:
    """Refuse what a condition on single rows cannot have."""
    if condition.has(Has.WINDOW):
        message = (
            f"{clause} cannot have a window function. Compute it in a subquery, or use QUALIFY."
        )
        raise analysis_error("WINDOW_FUNCTION_NOT_ALLOWED_IN_CLAUSE", message)
    if condition.has(Has.AGGREGATE):
        name = "INVALID_WHERE_CONDITION" if clause == "WHERE" else "UNSUPPORTED_EXPR_FOR_OPERATOR"
        raise analysis_error(
            name, f"{clause} cannot have an aggregate: `{condition.text}`. Use HAVING."
        )
    if condition.has(Has.GENERATOR):
        raise analysis_error(
            "UNSUPPORTED_GENERATOR.OUTSIDE_SELECT", f"{clause} cannot have a generator."
        )
    if condition.has(Has.GROUPING):
        raise misplaced_grouping()
    return condition


class SelectBlock:
    """With `positional`, a number in GROUP BY or ORDER BY is a place in the select list."""

    def __init__(
        self, analyzer: "Analyzer", select: syntax.Select, source: Plan, *, positional: bool
    ) -> None:
        self._analyzer = analyzer
        self._select = select
        self._source = source
        self._positional = positional
        self._list = SelectList(analyzer, source)

    def build(self, arranged: syntax.Arranged | None = None) -> Plan:
        """The plan, with the order and the distribution that `arranged` asks for."""
        analyzer, select, source, listed = self._analyzer, self._select, self._source, self._list
        plan = exposing_hidden(source)
        if select.where is not None:
            where = Resolver(analyzer, source).condition(select.where)
            plan = plans.Filter(check_row_condition(where, "WHERE"), plan)
        for term in select.items:
            listed.add(term)
        keys = self._group_keys(select.grouping) if select.grouping else []
        having = self._having(keys)
        qualify = (
            []
            if select.qualify is None
            else [Resolver(analyzer, source, last=listed.find_output).condition(select.qualify)]
        )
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
            having, exprs, arrays = (
                [grouper.over_groups(expr) for expr in group] for group in (having, exprs, arrays)
            )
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
                message = (
                    f"With DISTINCT, ORDER BY can only use the select list, and `{expr.text}` is "
                    "not in it."
                )
                raise analysis_error("UNRESOLVED_COLUMN.WITH_SUGGESTION", message)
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

    def _by_output(self) -> Resolver:
        return Resolver(self._analyzer, self._source, first=self._list.find_output)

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
            return [
                item.value
                for item in self._list.items
                if not item.value.has(Has.AGGREGATE | Has.WINDOW) and item.value.references
            ]
        resolver = Resolver(self._analyzer, self._source, last=self._list.find_alias)
        keys = []
        for term in grouping.keys:
            if isinstance(term, syntax.Star):
                keys += resolver.scope.expand(term)
                continue
            placed = self._item_at(term, "GROUP_BY_POS_OUT_OF_RANGE")
            keys.append(placed or resolver.resolve(term))
            if keys[-1].has(Has.AGGREGATE):
                condition = "GROUP_BY_POS_AGGREGATE" if placed else "GROUP_BY_AGGREGATE"
                raise analysis_error(
                    condition, f"GROUP BY cannot have an aggregate: `{keys[-1].text}`."
                )
            check_row_condition(keys[-1], "GROUP BY")
        return keys

    def _having(self, keys: Sequence[Expr]) -> list[Expr]:
        if self._select.having is None:
            return []

        def alias_unless_key(name: syntax.Name) -> Expr | None:
            item = self._list.find_output(name)
            return None if item is None or resolver.scope.find(name) in keys else item

        resolver = Resolver(self._analyzer, self._source, first=alias_unless_key)
        return [resolver.condition(self._select.having)]

    def _sort_keys(self, orderings: Sequence[syntax.Ordering]) -> list[SortKey]:
        resolver = self._by_output()
        name = orderings[0].child if len(orderings) == 1 else None
        is_all = isinstance(name, syntax.Name) and [part.upper() for part in name.parts] == ["ALL"]
        if is_all and self._list.find_output(syntax.Name(("ALL",))) is None:
            return [resolver.sort_key(orderings[0], item.value) for item in self._list.items]
        keys = [
            resolver.sort_key(each, self._item_at(each.child, "ORDER_BY_POS_OUT_OF_RANGE"))
            for each in orderings
        ]
        if any(key.has(Has.GENERATOR) for key in keys):
            raise analysis_error(
                "UNSUPPORTED_GENERATOR.OUTSIDE_SELECT", "ORDER BY cannot have a generator."
            )
        return keys
