"""Turns a plan that reads outer columns into one that can be joined with the outer rows.

Where the outer columns are only in filters, those become the join's condition. Otherwise the plan
is computed once for each distinct combination of outer values: Neumann and Kemper's domain join.
"""

from collections.abc import Mapping

from .. import plans
from ..errors import unsupported
from ..expressions import (
    AggregateCall,
    Alias,
    Attribute,
    Call,
    Expr,
    Has,
    Literal,
    Outer,
    SortKey,
    WindowCall,
    alias,
    references_of,
)
from ..phases import call_of
from ..plans import Plan
from ..predicates import all_of, choose, compare, conjuncts, is_not_null
from ..syntax import JoinKind
from ..types import LONG
from .renumbering import renumbered
from .row_order import is_sorted, with_position

# The value of each outer column, by its id.
Bindings = Mapping[int, Expr]

# The rows of each outer value keep their order among the others', which is all that `first` needs.
_LIFTABLE = (plans.Filter, plans.Project, plans.Aggregate, plans.Sort, plans.Numbered)
_ZERO_ON_NO_ROWS = {"count", "count_star", "count_if", "approx_count_distinct", "regr_count"}


def bound(expr: Expr, bindings: Bindings) -> Expr:
    """An expression with values in place of outer columns."""
    if isinstance(expr, Outer):
        return bindings.get(expr.column.id, expr)
    return expr.map_children(lambda child: bound(child, bindings)) if expr.has(Has.OUTER) else expr


def is_correlated(plan: Plan) -> bool:
    """Whether an outer column is read anywhere in a plan."""
    return plan.memo(
        "correlated",
        lambda: _reads_outer(plan) or True in [is_correlated(child) for child in plan.children],
    )


def _reads_outer(plan: Plan) -> bool:
    return any(expr.flags & Has.OUTER for expr in plan.expressions)


def or_no_rows(aggregate: Alias) -> Expr:
    """An aggregate's column after an outer join, where null means that it had no rows."""
    column = aggregate.attribute.changed(nullable=True)
    if call_of(aggregate).function not in _ZERO_ON_NO_ROWS:
        return column
    return choose(is_not_null(column), column, Literal(0, column.type))


def joinable(
    plan: Plan, outer_rows: Plan, bindings: Bindings, *, grouped: bool = False
) -> tuple[Plan, list[Expr]]:
    """A plan with at least the columns of `plan`, and the conditions on which outer rows match it.

    With `grouped`, the plan is an aggregate, and the caller deals with unmatched outer rows.
    """
    if lifted := _lift(plan, top=grouped):
        return lifted[0], [bound(condition, bindings) for condition in lifted[1]]
    result, columns = _Domain(outer_rows, bindings).push(plan, top=grouped)
    return result, [compare("<=>", value, columns[key]) for key, value in bindings.items()]


def _lift(plan: Plan, *, top: bool = False) -> tuple[Plan, list[Expr]] | None:
    """The plan without its correlated conditions, and those."""
    if not is_correlated(plan):
        return plan, []
    if isinstance(plan, plans.Join):
        return _lift_from_join(plan)
    if not isinstance(plan, _LIFTABLE):
        return None
    lifted = _lift(plan.child)
    if lifted is None or (_reads_outer(plan) and not isinstance(plan, plans.Filter)):
        return None
    child, conditions = lifted
    match plan:
        case plans.Filter(condition):
            own = [each for each in conjuncts(condition) if not each.has(Has.OUTER)]
            conditions = [
                *conditions,
                *[each for each in conjuncts(condition) if each.has(Has.OUTER)],
            ]
            return plans.Filter(all_of(own), child) if own else child, conditions
        case plans.Project(items):
            needed = references_of(conditions) - plan.ids
            return plans.Project(
                (*items, *[c for c in child.output if c.id in needed]), child
            ), conditions
        case plans.Aggregate():
            return _lift_from_aggregate(plan, child, conditions) if plan.keys or top else None
    return plan.with_children([child]), conditions


def _lift_from_join(join: plans.Join) -> tuple[Plan, list[Expr]] | None:
    inner = join.kind is JoinKind.INNER
    if join.kind in (JoinKind.RIGHT, JoinKind.FULL) or (
        not inner and (_reads_outer(join) or is_correlated(join.right))
    ):
        return None
    left, right = _lift(join.left), _lift(join.right)
    if left is None or right is None:
        return None
    own = [each for each in conjuncts(join.condition) if not each.has(Has.OUTER)]
    outer = [each for each in conjuncts(join.condition) if each.has(Has.OUTER)]
    return join.changed(left=left[0], right=right[0], condition=all_of(own) if own else None), [
        *left[1],
        *right[1],
        *outer,
    ]


def _lift_from_aggregate(
    plan: plans.Aggregate, child: Plan, conditions: list[Expr]
) -> tuple[Plan, list[Expr]] | None:
    """Only equalities pass an aggregate: their inner sides become keys."""
    keys = list(plan.keys)
    lifted: list[Expr] = []
    for condition in conditions:
        if not isinstance(condition, Call) or condition.operator not in ("=", "<=>"):
            return None
        inner, outer = sorted(condition.args, key=lambda side: side.has(Has.OUTER))
        if inner.has(Has.OUTER) or outer.references:
            return None
        keys.append(alias(inner))
        lifted.append(compare(condition.operator, outer, keys[-1].attribute))
    return plans.Aggregate(tuple(keys), plan.aggregates, child), lifted


class _Domain:
    """The distinct values of the outer columns, pushed down a plan to where they are read."""

    def __init__(self, outer_rows: Plan, bindings: Bindings) -> None:
        self._ids = list(bindings)
        self._values = plans.Aggregate(
            tuple([alias(value) for value in bindings.values()]), (), outer_rows
        )

    def _copy(self) -> tuple[Plan, dict[int, Attribute]]:
        values = renumbered(self._values)
        return values, dict(zip(self._ids, values.output, strict=True))

    def push(self, plan: Plan, *, top: bool = False) -> tuple[Plan, dict[int, Attribute]]:
        """The plan's rows for each value of the domain, and the columns that say for which."""
        if not is_correlated(plan):
            values, columns = self._copy()
            return plans.Join(plan, values, JoinKind.INNER), columns
        if isinstance(plan, plans.Join):
            return self._join(plan)
        if isinstance(plan, plans.Union):
            return self._union(plan)
        if isinstance(plan, plans.Limit):
            return self._limit(plan)
        if isinstance(plan, plans.Recursion):
            raise unsupported("a correlated subquery that is recursive")
        child, columns = self.push(plan.children[0])
        result = plan.with_children([child]).map_expressions(lambda expr: bound(expr, columns))
        own = tuple(columns.values())
        match result:
            case plans.Project(items):
                result = result.changed(items=(*items, *own))
            case plans.Aggregate(keys):
                result = result.changed(keys=(*keys, *own))
                if not keys and not top:
                    return self._with_empty_groups(result, columns)
            case plans.Window():
                result = result.map_expressions(
                    lambda call: call.map_children(lambda w: _within(w, own))
                )
            case plans.Python(passed=passed):
                if result.yields is not plans.Yields.SOME_FOR_EACH:
                    raise unsupported("a Python function of a table that reads an outer query")
                result = result.changed(passed=(*passed, *own))
            case plans.Repartition():
                result = child
        return result, columns

    def _with_empty_groups(
        self, grouped: plans.Aggregate, found: Mapping[int, Attribute]
    ) -> tuple[Plan, dict[int, Attribute]]:
        values, columns = self._copy()
        inner = [alias(each.child) for each in grouped.aggregates]
        join = plans.Join(
            values, grouped.changed(aggregates=tuple(inner)), JoinKind.LEFT, _same(columns, found)
        )
        items = [
            Alias(or_no_rows(new), old.attribute)
            for new, old in zip(inner, grouped.aggregates, strict=True)
        ]
        return plans.Project((*items, *columns.values()), join), columns

    def _join(self, join: plans.Join) -> tuple[Plan, dict[int, Attribute]]:
        if join.kind is JoinKind.IN_MARK and is_correlated(join.right):
            raise unsupported("this nesting of correlated IN subqueries")
        left, columns = self.push(join.left)
        right, conditions, theirs = (
            join.right,
            [bound(each, columns) for each in conjuncts(join.condition)],
            columns,
        )
        if is_correlated(right) or join.kind in (JoinKind.RIGHT, JoinKind.FULL):
            right, theirs = self.push(right)
            conditions.append(_same(columns, theirs))
        result = join.changed(
            left=left, right=right, condition=all_of(conditions) if conditions else None
        )
        if join.kind is not JoinKind.FULL:
            return result, theirs if join.kind is JoinKind.RIGHT else columns
        merged = {
            key: alias(choose(is_not_null(own), own, theirs[key])) for key, own in columns.items()
        }
        return plans.Project((*join.output, *merged.values()), result), {
            key: each.attribute for key, each in merged.items()
        }

    def _union(self, union: plans.Union) -> tuple[Plan, dict[int, Attribute]]:
        inputs = []
        for each in union.inputs:
            pushed, own = self.push(each)
            inputs.append(plans.Project((*each.output, *own.values()), pushed))
        columns = self._copy()[1]
        return plans.Union((*union.columns, *columns.values()), tuple(inputs)), columns

    def _limit(self, limit: plans.Limit) -> tuple[Plan, dict[int, Attribute]]:
        source = limit.child
        if isinstance(source, plans.Project):
            return self.push(source.with_children([limit.with_children([source.child])]))
        child, columns = self.push(source)
        order: tuple[SortKey, ...] = ()
        if isinstance(child, plans.Sort):
            order, child = child.keys, child.child
        elif is_sorted(child):
            child, order = with_position(child)
        call = AggregateCall(
            "row_number", (), LONG, nullable=False, needs_window=True, text="row_number()"
        )
        number = alias(WindowCall(call, tuple(columns.values()), order, None), "row")
        conditions = [compare(">", number.attribute, Literal(limit.offset, LONG))]
        if limit.count is not None:
            conditions.append(
                compare("<=", number.attribute, Literal(limit.offset + limit.count, LONG))
            )
        kept = plans.Filter(all_of(conditions), plans.Window((number,), child))
        return plans.Sort((SortKey(number.attribute),), kept) if order else kept, columns


def _within(window: Expr, columns: tuple[Attribute, ...]) -> Expr:
    assert isinstance(window, WindowCall)
    return window.changed(partition=(*columns, *window.partition))


def _same(ours: Mapping[int, Attribute], theirs: Mapping[int, Attribute]) -> Expr:
    return all_of([compare("<=>", ours[key], theirs[key]) for key in ours])
