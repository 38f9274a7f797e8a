"""Moves each condition down to where it first can be tested: into a join, or into a scan."""

from collections.abc import Callable, Sequence

from .. import plans
from ..expressions import Alias, Attribute, Call, Expr, Literal, WindowCall
from ..plans import Plan
from ..predicates import (
    all_of,
    any_of,
    cannot_raise,
    conjuncts,
    disjuncts,
    join_keys,
    rejects_nulls,
)
from ..syntax import JoinKind
from ..types import DoubleType, FloatType, contains

# A condition that would grow beyond this stays above the projection that defines its columns.
_MAX_SIZE = 500


def push_filters(plan: Plan) -> Plan:
    """One pass, from the top."""
    return _pushed(plan, [])


def _filtered(plan: Plan, conditions: Sequence[Expr]) -> Plan:
    return plans.Filter(all_of(dict.fromkeys(conditions)), plan) if conditions else plan


def split_conditions(
    conditions: Sequence[Expr], can_pass: Callable[[Expr], bool]
) -> tuple[list[Expr], list[Expr]]:
    """Those that pass and those that stay. One that can raise never overtakes its guard."""
    passing: list[Expr] = []
    staying: list[Expr] = []
    for condition in conditions:
        guarded = any(
            condition.references & earlier.references for earlier in staying
        ) and not cannot_raise(condition)
        (passing if can_pass(condition) and not guarded else staying).append(condition)
    return passing, staying


def _pushed(plan: Plan, conditions: list[Expr]) -> Plan:
    definitions: dict[int, Expr] = {}
    match plan:
        case plans.Filter(condition, child):
            return _pushed(child, [*conjuncts(condition), *conditions])
        case plans.Join():
            return _into_join(plan, conditions)
        case plans.Scan() if conditions:
            return plan.changed(filters=tuple(dict.fromkeys([*plan.filters, *conditions])))
        case plans.Union(columns, inputs):
            renames = [
                dict(zip([c.id for c in columns], each.output, strict=True)) for each in inputs
            ]
            return plan.with_children(
                [
                    _pushed(each, [c.substitute(own) for c in conditions])
                    for each, own in zip(inputs, renames, strict=True)
                ]
            )
        case plans.Project(items) if conditions:
            definitions = {
                item.attribute.id: item.child for item in items if isinstance(item, Alias)
            }
            passing, staying = split_conditions(
                conditions,
                lambda each: each.substitute(definitions).size <= max(_MAX_SIZE, each.size),
            )
        case plans.Aggregate(keys) if keys:
            definitions = {key.attribute.id: key.child for key in keys if isinstance(key, Alias)}
            ids = {key.attribute.id for key in keys}
            passing, staying = split_conditions(conditions, lambda each: each.references <= ids)
        case plans.Window(calls):
            window = calls[0].child
            assert isinstance(window, WindowCall)
            ids = {
                key.id for key in window.partition if isinstance(key, Attribute) and _is_exact(key)
            }
            passing, staying = split_conditions(conditions, lambda each: each.references <= ids)
        case plans.Generate() | plans.Sort() | plans.Repartition():
            passing, staying = split_conditions(
                conditions, lambda each: each.references <= plan.children[0].ids
            )
        case plans.Python() if plan.is_row_wise:
            passing, staying = _below_python(plan, conditions)
        case _:
            return _filtered(plan.map_children(push_filters), conditions)
    below = [part for each in passing for part in conjuncts(each.substitute(definitions))]
    return _filtered(plan.with_children([_pushed(plan.children[0], below)]), staying)


def _below_python(plan: plans.Python, conditions: list[Expr]) -> tuple[list[Expr], list[Expr]]:
    """A test of the function's result may be the guard of any later condition."""
    passing: list[Expr] = []
    staying: list[Expr] = []
    for each in conditions:
        passes = each.references <= plan.child.ids and (not staying or cannot_raise(each))
        (passing if passes else staying).append(each)
    return passing, staying


def _is_exact(key: Expr) -> bool:
    """Equal floats can still be told apart, by the sign of zero."""
    return not contains(key.type, (FloatType, DoubleType))


def _narrower_kind(join: plans.Join, conditions: Sequence[Expr]) -> JoinKind:
    """An outer join whose padded rows would be filtered out need not make them."""
    if join.kind not in (JoinKind.LEFT, JoinKind.RIGHT, JoinKind.FULL):
        return join.kind
    keeps_left = join.kind is not JoinKind.RIGHT and not any(
        rejects_nulls(each, join.right.ids) for each in conditions
    )
    keeps_right = join.kind is not JoinKind.LEFT and not any(
        rejects_nulls(each, join.left.ids) for each in conditions
    )
    if keeps_left:
        return JoinKind.FULL if keeps_right else JoinKind.LEFT
    return JoinKind.RIGHT if keeps_right else JoinKind.INNER


def _into_join(join: plans.Join, above: list[Expr]) -> Plan:
    kind, own = _narrower_kind(join, above), conjuncts(join.condition)
    if kind is JoinKind.INNER:
        own, above = [*own, *above], []
    left_ids, right_ids = join.left.ids, join.right.ids
    to_left: list[Expr] = []
    to_right: list[Expr] = []
    # A condition above may go to a side that is never padded with nulls.
    if kind is JoinKind.RIGHT:
        to_right, above = split_conditions(above, lambda each: each.references <= right_ids)
    elif kind is not JoinKind.FULL:
        to_left, above = split_conditions(above, lambda each: each.references <= left_ids)
    # The join's own may go to a side whose unmatched rows are dropped.
    drops_left = kind in (JoinKind.INNER, JoinKind.RIGHT, JoinKind.SEMI)
    drops_right = kind not in (JoinKind.RIGHT, JoinKind.FULL, JoinKind.IN_MARK)
    if drops_left:
        passing, own = split_conditions(own, lambda each: each.references <= left_ids)
        to_left += [*passing, *_implied(own, left_ids)]
    if drops_right:
        passing, own = split_conditions(own, lambda each: each.references <= right_ids)
        to_right += [*passing, *_implied(own, right_ids)]
    keys = [key for key in join_keys(own, left_ids, right_ids)[0] if _is_exact(key.left)]
    from_left = _carried(to_left, [(key.left, key.right) for key in keys]) if drops_right else []
    from_right = _carried(to_right, [(key.right, key.left) for key in keys]) if drops_left else []
    left, right = (
        _pushed(join.left, [*to_left, *from_right]),
        _pushed(join.right, [*to_right, *from_left]),
    )
    condition = all_of(dict.fromkeys(own)) if own else None
    return _filtered(join.changed(left=left, right=right, kind=kind, condition=condition), above)


def _implied(conditions: Sequence[Expr], ids: frozenset[int]) -> list[Expr]:
    """What disjunctions say about one side: `(a AND x) OR (b AND y)` implies `a OR b`."""
    implied = []
    for condition in conditions:
        if len(branches := disjuncts(condition)) > 1:
            parts = [
                [
                    each
                    for each in conjuncts(branch)
                    if each.references <= ids and cannot_raise(each)
                ]
                for branch in branches
            ]
            if all(parts):
                implied.append(any_of([all_of(part) for part in parts]))
    return implied


def _carried(conditions: Sequence[Expr], equal: Sequence[tuple[Expr, Expr]]) -> list[Expr]:
    """Comparisons of a key with constants hold for the other side's key too."""
    others = {
        ours.id: theirs
        for ours, theirs in equal
        if isinstance(ours, Attribute) and isinstance(theirs, Attribute)
    }
    return [
        each.substitute(others)
        for each in conditions
        if isinstance(each, Call)
        and each.operator in ("=", "<", "<=", ">", ">=", "in")
        and len(each.references) == 1
        and each.references <= others.keys()
        and all(isinstance(arg, Attribute | Literal) for arg in each.args)
    ]
