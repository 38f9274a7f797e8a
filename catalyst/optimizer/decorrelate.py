"""Subqueries and lateral joins become joins."""

from .. import plans
from ..errors import unsupported
from ..expressions import (
    FALSE,
    TRUE,
    AggregateCall,
    Alias,
    Attribute,
    Call,
    Expr,
    Has,
    Subquery,
    SubqueryKind,
    alias,
    new_column,
)
from ..functions.building import fail
from ..phases import ROW_COUNT
from ..plans import Plan
from ..predicates import all_of, any_of, choose, compare, conjuncts, is_null, negate
from ..routines import PythonAggregate
from ..syntax import JoinKind
from ..types import BOOLEAN
from .correlation import bound, is_correlated, joinable, or_no_rows
from .push_filters import split_conditions
from .renumbering import renumbered
from .row_order import is_sorted, number_rows, with_position
from .rules import rule

_ONE_ROW_GUARD = "CASE WHEN {1} > 1 THEN %s ELSE {0} END" % fail(  # noqa: UP031
    "SCALAR_SUBQUERY_TOO_MANY_ROWS", "A subquery that is used as a value has more than one row."
)


@rule()
def decorrelate(plan: Plan) -> Plan:
    """Afterwards no expression has a subquery, and no join is lateral."""
    if isinstance(plan, plans.Join) and plan.outer:
        if call := _table_function_for_each_row(plan):
            return call
        plan = _plain_join(plan)
        return plan.with_children([_without_subqueries(plan.children[0])])
    return _without_subqueries(plan)


def _without_subqueries(plan: Plan) -> Plan:
    if not any(expr.flags & Has.SUBQUERY for expr in plan.expressions):
        return plan
    if isinstance(plan, plans.Filter | plans.Project) and is_sorted(plan.child):
        result = _keeping_order(plan)
    elif isinstance(plan, plans.Filter):
        result = _filter(plan)
    elif isinstance(plan, plans.Join):
        result = _join_condition(plan)
    else:
        joins = _Joins(plan.children[0])
        result = plan.map_expressions(joins.replace).with_children([joins.plan])
    return result if result.output == plan.output else plans.Project(plan.output, result)


def _keeping_order(plan: plans.Filter | plans.Project) -> Plan:
    """A join mixes the rows, so they are sorted again after it."""
    numbered, order = with_position(plan.child)
    if isinstance(plan, plans.Filter):
        return plans.Sort(order, _filter(plans.Filter(plan.condition, numbered)))
    joins = _Joins(numbered)
    return plan.map_expressions(joins.replace).with_children([plans.Sort(order, joins.plan)])


def _table_function_for_each_row(join: plans.Join) -> Plan | None:
    """A lateral Python function is called for each left row, in order, and needs no join."""
    right, values = join.right, list[Expr](join.right.output)
    while isinstance(right, plans.Project):
        named = {item.attribute.id: item.children[0] for item in right.items if item.children}
        right, values = right.child, [value.substitute(named) for value in values]
    outer = join.kind is JoinKind.LEFT
    if not (
        isinstance(right, plans.Python)
        and right.yields is plans.Yields.SOME_FOR_EACH
        and isinstance(right.child, plans.Values)
        and not right.child.columns
        and all(isinstance(value, Attribute) for value in values)
        and not (outer and join.condition not in (None, TRUE))
    ):
        return None
    bindings = {column.id: value for column, value in zip(join.outer, join.bindings, strict=True)}
    call = right.map_expressions(lambda expr: bound(expr, bindings)).beside(join.left, outer=outer)
    columns = zip(values, join.output[len(join.left.output) :], strict=True)
    items = [column if value == column else Alias(value, column) for value, column in columns]
    rows = plans.Project((*join.left.output, *items), call)
    return _without_subqueries(plans.Filter(join.condition, rows)) if join.condition else rows


def _plain_join(join: plans.Join) -> Plan:
    bindings = {column.id: value for column, value in zip(join.outer, join.bindings, strict=True)}
    right, conditions = joinable(join.right, join.left, bindings)
    condition = all_of([*conditions, *conjuncts(join.condition)])
    return plans.Project(
        join.output, plans.Join(join.left, right, join.kind, condition, hints=join.hints)
    )


def _filter(plan: plans.Filter) -> Plan:
    conditions = conjuncts(plan.condition)
    # These come first: a domain is a copy of the input, which must not be a bare cross product.
    plain, later = split_conditions(conditions, lambda each: not each.has(Has.SUBQUERY))
    joins = _Joins(plans.Filter(all_of(plain), plan.child) if plain else plan.child)
    for condition in later:
        negated = isinstance(condition, Call) and condition.operator == "not"
        test = condition.children[0] if negated else condition
        if isinstance(test, Subquery) and test.kind is not SubqueryKind.SCALAR:
            joins.keep_rows(test, negated)
        else:
            replaced = joins.replace(condition)
            joins.plan = plans.Filter(replaced, joins.plan)
    return joins.plan


def _join_condition(join: plans.Join) -> Plan:
    assert join.condition is not None
    if join.kind is JoinKind.INNER:
        return _filter(plans.Filter(join.condition, join.changed(condition=None)))
    sides = [_Joins(join.left), _Joins(join.right)]

    def on_its_side(node: Expr) -> Expr | None:
        if not isinstance(node, Subquery):
            return None
        for side in sides:
            if node.references <= side.plan.ids:
                return side.replace(node)
        raise unsupported("a subquery that reads both sides of an outer join", node.origin)

    condition = join.condition.rewrite(on_its_side)
    return join.changed(left=sides[0].plan, right=sides[1].plan, condition=condition)


class _Joins:
    """A plan, to which the subqueries of the operator above it are joined one by one."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._outer_rows = plan

    def replace(self, expr: Expr) -> Expr:
        """The expression with a column, or an expression of columns, for each subquery."""
        if not expr.has(Has.SUBQUERY):
            return expr
        expr = expr.map_children(self.replace)
        if not isinstance(expr, Subquery):
            return expr
        if expr.kind is SubqueryKind.SCALAR:
            return self._scalar(expr)
        if expr.kind is SubqueryKind.EXISTS:
            return self._mark(*self._rows(expr)[:2])
        right, conditions, equalities = self._rows(expr)
        if not expr.nullable:
            return self._mark(right, [*conditions, *equalities])
        if not conditions and len(equalities) == 1:
            return self._mark(right, equalities, JoinKind.IN_MARK)
        surely = self._mark(right, [*conditions, *equalities])
        right, conditions, equalities = self._rows(expr.changed(plan=renumbered(expr.plan)))
        perhaps = self._mark(right, [*conditions, *map(_not_false, equalities)])
        return choose(surely, TRUE, choose(negate(perhaps), FALSE))

    def keep_rows(self, test: Subquery, negated: bool) -> None:
        """Keep the rows for which an EXISTS or an IN holds, or does not."""
        test = test.map_children(self.replace)  # type: ignore[assignment]
        right, conditions, equalities = self._rows(test)
        if negated and test.nullable and not conditions and len(equalities) == 1:
            mark = self._mark(right, equalities, JoinKind.IN_MARK)
            self.plan = plans.Filter(negate(mark), self.plan)
            return
        if negated and test.nullable:
            equalities = list(map(_not_false, equalities))
        kind = JoinKind.ANTI if negated else JoinKind.SEMI
        self.plan = plans.Join(self.plan, right, kind, all_of([*conditions, *equalities]))

    def _prepared(self, subquery: Subquery) -> tuple[Plan, dict[int, Expr]]:
        bindings = {
            column.id: value
            for column, value in zip(subquery.outer, subquery.bindings, strict=True)
        }
        if not subquery.references <= self._outer_rows.ids:
            self._outer_rows = self.plan
        return decorrelate(number_rows(subquery.plan)), bindings

    def _rows(self, subquery: Subquery) -> tuple[Plan, list[Expr], list[Expr]]:
        """The right side of a join, the conditions of the correlation, and those of an IN."""
        plan, bindings = self._prepared(subquery)
        columns = plan.output
        while subquery.kind is SubqueryKind.EXISTS and _keeps_existence(plan):
            plan = plan.children[0]
        if subquery.kind is SubqueryKind.EXISTS and not is_correlated(plan):
            plan = plans.Limit(1, plan)
        right, conditions = joinable(plan, self._outer_rows, bindings)
        return (
            right,
            conditions,
            [
                compare("=", value, column)
                for value, column in zip(subquery.values, columns, strict=False)
            ],
        )

    def _mark(
        self, right: Plan, conditions: list[Expr], kind: JoinKind = JoinKind.MARK
    ) -> Attribute:
        mark = new_column("exists", BOOLEAN, kind is JoinKind.IN_MARK)
        self.plan = plans.Join(self.plan, right, kind, all_of(conditions), mark)
        return mark

    def _scalar(self, subquery: Subquery) -> Expr:
        """Every scalar subquery is made an expression over one aggregate without keys."""
        whole, bindings = self._prepared(subquery)
        plan = whole
        value: Expr = plan.output[0]
        while isinstance(plan, plans.Project | plans.Filter | plans.Sort):
            if isinstance(plan, plans.Project):
                value = value.substitute(
                    {item.attribute.id: item.children[0] for item in plan.items if item.children}
                )
            elif isinstance(plan, plans.Filter):
                value = choose(plan.condition, value)
            plan = plan.child
        if not _has_one_row(plan):
            column = whole.output[0]
            one, count = (
                alias(AggregateCall("first", (column,), column.type, merge="any_value")),
                alias(ROW_COUNT),
            )
            plan = plans.Aggregate((), (one, count), whole)
            value = Call(
                "only_row",
                (one.attribute, count.attribute),
                column.type,
                True,
                _ONE_ROW_GUARD,
                origin=subquery.origin,
            )
        assert isinstance(plan, plans.Aggregate)
        value = bound(value, bindings)
        if not is_correlated(plan):
            self.plan = plans.Join(self.plan, plan, JoinKind.INNER)
            return value
        right, conditions = joinable(plan, self._outer_rows, bindings, grouped=True)
        self.plan = plans.Join(self.plan, right, JoinKind.LEFT, all_of(conditions))
        return value.substitute({each.attribute.id: or_no_rows(each) for each in plan.aggregates})


def _has_one_row(plan: Plan) -> bool:
    """As in Spark, a Python aggregate of no rows gives none."""
    if not isinstance(plan, plans.Aggregate) or plan.keys:
        return False
    return not any(isinstance(each.child, PythonAggregate) for each in plan.aggregates)


def _keeps_existence(plan: Plan) -> bool:
    if isinstance(plan, plans.Limit):
        return not plan.offset and plan.count != 0
    return isinstance(plan, plans.Project | plans.Sort)


def _not_false(equality: Expr) -> Expr:
    return any_of([equality, is_null(equality)])
