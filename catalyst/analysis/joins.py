"""Joins: ON, USING, NATURAL and LATERAL."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from .. import plans, syntax
from ..errors import analysis_error, suggestion
from ..expressions import TRUE, Alias, Attribute, Expr, Has, Named, Outer, alias, new_id
from ..functions.registry import apply
from ..plans import Plan
from ..predicates import all_of
from ..syntax import JoinKind
from .reach import exposing_hidden, hidden_columns
from .select import check_row_condition
from .subqueries import correlated, is_correlated_scalar, misplaced, subqueries_in
from .terms import Resolver

if TYPE_CHECKING:
    from .analyzer import Analyzer


def apart_from(plan: Plan, other: Plan) -> Plan:
    """A plan whose columns have no id that those of another have."""
    taken = other.ids | {column.id for column in hidden_columns(other)}
    hidden = hidden_columns(plan)
    renamed = {c.id: c.changed(id=new_id()) for c in (*plan.output, *hidden) if c.id in taken}
    if not renamed:
        return plan

    def item(column: Attribute) -> Named:
        return (
            Alias(column, column.changed(id=renamed[column.id].id))
            if column.id in renamed
            else column
        )

    whole = plans.Project(
        tuple(map(item, (*plan.output, *hidden))),
        exposing_hidden(plan),
        renamed=renamed,
        sealed=True,
    )
    return _hiding(whole, len(plan.output))


def _hiding(plan: Plan, visible: int) -> Plan:
    output = plan.output
    return (
        plans.Project(output[:visible], plan, hidden=output[visible:])
        if visible < len(output)
        else plan
    )


def _hint_of(plan: Plan) -> str | None:
    while len(plan.children) == 1 and not isinstance(plan, plans.Hinted):
        plan = plan.children[0]
    return plan.strategy if isinstance(plan, plans.Hinted) else None


def resolve_join(
    analyzer: "Analyzer", clause: syntax.JoinClause, left: Plan, right: Plan | None
) -> Plan:
    """The join of two plans. A lateral right side is analyzed here, with the left one in view."""
    outer: tuple[Attribute, ...] = ()
    bindings: tuple[Expr, ...] = ()
    if right is None:
        if clause.kind not in (JoinKind.INNER, JoinKind.LEFT):
            raise analysis_error(
                "INVALID_LATERAL_JOIN_TYPE",
                "A lateral join must be inner, cross or left.",
                clause.origin,
            )
        right, outer, bindings = correlated(Resolver(analyzer, left), clause.right, lateral=True)
        if not outer and any(isinstance(each, plans.Python) for each in right.walk()):
            # A table function is called for each row, even if its arguments are constants.
            outer, bindings = (alias(TRUE).attribute,), (TRUE,)
    elif analyzer.outer and clause.kind is not JoinKind.INNER:
        _check_optional_sides(clause.kind, left, right)
    right = apart_from(right, left)
    whole_left, whole_right = exposing_hidden(left), exposing_hidden(right)
    join = plans.Join(
        whole_left,
        whole_right,
        clause.kind,
        hints=(_hint_of(left), _hint_of(right)),
        outer=outer,
        bindings=bindings,
    )
    pairs = _using_pairs(analyzer, clause, left, right)
    if clause.on is not None:
        both = _visible(plans.Join(whole_left, whole_right, JoinKind.INNER), left, right, [])
        on = Resolver(analyzer, both).condition(clause.on, "JOIN_CONDITION_IS_NOT_BOOLEAN_TYPE")
        join = join.changed(condition=_checked(on, clause))
    elif pairs:
        join = join.changed(
            condition=all_of(
                [apply(analyzer.context, "=", *pair, origin=clause.origin) for pair in pairs]
            )
        )
    current = {column.id: column for column in join.output}
    merged: list[Named] = []
    for ours, theirs in pairs:
        if clause.kind is JoinKind.FULL:
            merged.append(
                alias(
                    apply(analyzer.context, "coalesce", current[ours.id], current[theirs.id]),
                    ours.name,
                )
            )
        else:
            merged.append(current[(theirs if clause.kind is JoinKind.RIGHT else ours).id])
    return _visible(join, left, right, merged, [column.id for pair in pairs for column in pair])


def _checked(on: Expr, clause: syntax.JoinClause) -> Expr:
    if on.has(Has.ORDINAL):
        message = f"The join condition `{on.text}` must be deterministic."
        raise analysis_error("INVALID_NON_DETERMINISTIC_EXPRESSIONS", message, clause.origin)
    if any(map(is_correlated_scalar, subqueries_in(on))):
        message = "A join condition cannot have a correlated scalar subquery."
        raise misplaced("UNSUPPORTED_CORRELATED_SCALAR_SUBQUERY", message)
    return check_row_condition(on, "JOIN", clause.on)


def _check_optional_sides(kind: JoinKind, left: Plan, right: Plan) -> None:
    """In a subquery, only a side whose rows are all kept can read the outer query."""
    for side in {JoinKind.RIGHT: [left], JoinKind.FULL: [left, right]}.get(kind, [right]):
        own = {c for plan in side.walk() if isinstance(plan, plans.Join) for c in plan.outer}
        exprs = [e for plan in side.walk() for e in plan.expressions if e.has(Has.OUTER)]
        if any(isinstance(n, Outer) and n.column not in own for e in exprs for n in e.walk()):
            message = "The optional side of a join cannot read the columns of an outer query."
            raise misplaced("ACCESSING_OUTER_QUERY_COLUMN_IS_NOT_ALLOWED", message)


def _visible(
    join: plans.Join, left: Plan, right: Plan, merged: list[Named], used: Sequence[int] = ()
) -> Plan:
    """The join with its USING columns first and once. What `*` leaves out stays within reach."""
    shown = (left.ids | right.ids) - set(used)
    if not merged and join.ids <= shown:
        return join
    items = (*merged, *[column for column in join.output if column.id in shown])
    kept = {item.attribute.id for item in items}
    hidden = [column for column in join.output if column.id not in kept]
    hidden.sort(key=lambda column: used.index(column.id) if column.id in used else len(used))
    return plans.Project(items, join, hidden=tuple(hidden))


def _using_pairs(
    analyzer: "Analyzer", clause: syntax.JoinClause, left: Plan, right: Plan
) -> list[tuple[Attribute, Attribute]]:
    key, names = analyzer.context.key, clause.using
    if clause.natural:
        theirs = {key(column.name) for column in right.output}
        names = tuple(
            dict.fromkeys(column.name for column in left.output if key(column.name) in theirs)
        )

    def column_of(plan: Plan, name: str, side: str) -> Attribute:
        found = next((column for column in plan.output if key(column.name) == key(name)), None)
        if found is None:
            near = suggestion(name, [column.name for column in plan.output])
            message = f"The {side} side of the join has no column `{name}`.{near}"
            raise analysis_error("UNRESOLVED_USING_COLUMN_FOR_JOIN", message, clause.origin)
        return found

    return [(column_of(left, name, "left"), column_of(right, name, "right")) for name in names]
