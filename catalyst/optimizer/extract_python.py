"""Gives each call of a Python function an operator of its own.

Later rules then see only its column, so they neither copy the call nor hand it to DuckDB.
"""

import functools
from collections.abc import Sequence

from .. import plans
from ..errors import analysis_error, unsupported
from ..execution import python
from ..expressions import (
    AggregateCall,
    Alias,
    Attribute,
    Call,
    Expr,
    Has,
    SortKey,
    WindowCall,
    alias,
)
from ..phases import call_of
from ..plans import Plan
from ..predicates import all_of, conjuncts
from ..routines import PythonAggregate, PythonCall
from ..syntax import JoinKind
from ..types import LONG
from .prune_columns import exactly
from .row_order import with_position
from .rules import rule


@rule()
def extract_python(plan: Plan) -> Plan:
    """Afterwards no expression calls Python."""
    if not any(expr.flags for expr in plan.expressions):
        return plan
    result = _join(plan) if isinstance(plan, plans.Join) else _scalars(plan)
    if isinstance(result, plans.Aggregate):
        result = _aggregate(result)
    elif isinstance(result, plans.Window):
        result = _window(result)
    return exactly(result, plan.output)


def _innermost(exprs: Sequence[Expr]) -> list[PythonCall]:
    """The calls that need the result of no other, each once."""
    nodes = [node for expr in exprs if expr.has(Has.PYTHON) for node in expr.walk()]
    calls = dict.fromkeys(node for node in nodes if isinstance(node, PythonCall))
    return [call for call in calls if not any(arg.has(Has.PYTHON) for arg in call.args)]


def _computed(plan: Plan, calls: Sequence[PythonCall]) -> tuple[Plan, dict[Expr, Expr]]:
    """The plan with a column for each call. One statement gives the arguments of them all."""
    args = {
        arg: alias(arg) for call in calls for arg in call.args if not isinstance(arg, Attribute)
    }
    if args:
        plan = plans.Project((*plan.output, *args.values()), plan)
    columns: dict[Expr, Expr] = {}
    for call in calls:
        columns[call] = column = alias(call).attribute
        plan = plans.Python(
            f"EvalPython {call.text}",
            functools.partial(python.for_each_row, call.callee.evaluate, len(call.args)),
            tuple([args[arg].attribute if arg in args else arg for arg in call.args]),
            (column,),
            plan,
            passed=plan.output,
            yields=plans.Yields.ONE_FOR_EACH,
            deterministic=call.callee.routine.deterministic,
        )
    return plan, columns


def _reading(plan: Plan, columns: dict[Expr, Expr]) -> Plan:
    return plan.map_expressions(lambda expr: expr.rewrite(columns.get))


def _scalars(plan: Plan) -> Plan:
    while calls := _innermost(plan.expressions):
        if isinstance(plan, plans.Filter):
            child, columns = _for_join_keys(plan)
            if columns:
                plan = _reading(plan.with_children([child]), columns)
                continue
        child, columns = _computed(plan.children[0], calls)
        plan = _reading(plan.with_children([child]), columns)
    return plan


def _for_join_keys(plan: plans.Filter) -> tuple[Plan, dict[Expr, Expr]]:
    """`FROM a, b WHERE f(a.x) = b.y` must not become a cross product."""
    keys = [
        side
        for each in conjuncts(plan.condition)
        if isinstance(each, Call) and each.operator in ("=", "<=>")
        if all(side.references for side in each.args)
        for side in each.args
    ]
    movable = [call for call in _innermost(keys) if call.callee.routine.deterministic]
    if not (isinstance(plan.child, plans.Join) and plan.child.kind is JoinKind.INNER):
        return plan.child, {}
    return _on_sides(plan.child, movable)


def _on_sides(join: plans.Join, calls: list[PythonCall]) -> tuple[Plan, dict[Expr, Expr]]:
    """A join whose sides compute those of some calls that read only one of them."""
    sides: list[Plan] = []
    columns: dict[Expr, Expr] = {}
    for side in join.children:
        own = [call for call in calls if call.references <= side.ids and call not in columns]
        # A join with a condition may be what keeps bad input from the function.
        if isinstance(side, plans.Join) and side.kind is JoinKind.INNER and not side.condition:
            side, deeper = _on_sides(side, own)
            columns |= deeper
        side, made = _computed(side, [call for call in own if call not in columns])
        sides.append(side)
        columns |= made
    return join.with_children(sides), columns


def _join(join: plans.Join) -> Plan:
    while calls := _innermost(join.expressions):
        if random := [call for call in calls if not call.callee.routine.deterministic]:
            message = f"A join condition must be deterministic, and `{random[0].text}` is not."
            raise analysis_error("INVALID_NON_DETERMINISTIC_EXPRESSIONS", message, random[0].origin)
        wider, columns = _on_sides(join, calls)
        if not columns:
            return _after_join(join, calls[0])
        join = _reading(wider, columns)  # type: ignore[assignment]
    return join


def _after_join(join: plans.Join, call: PythonCall) -> Plan:
    if join.kind is not JoinKind.INNER:
        message = f"`{call.text}` reads both sides, which Python can do only in an inner join."
        raise analysis_error("UNSUPPORTED_FEATURE.PYTHON_UDF_IN_ON_CLAUSE", message, call.origin)
    plain = [each for each in conjuncts(join.condition) if not each.has(Has.PYTHON)]
    later = [each for each in conjuncts(join.condition) if each.has(Has.PYTHON)]
    joined = join.changed(condition=all_of(plain) if plain else None)
    return _scalars(plans.Filter(all_of(later), joined))


def _callers(calls: Sequence[PythonAggregate], start: int) -> list[python.Caller]:
    callers = []
    for call in calls:
        if call.filter:
            raise unsupported(f"`{call.text}`, a Python aggregate, in a pivot")
        callers.append(python.Caller(call.callee.evaluate, range(start, start + len(call.args))))
        start += len(call.args)
    return callers


def _aggregate(plan: plans.Aggregate) -> Plan:
    calls = [call for call in map(call_of, plan.aggregates) if isinstance(call, PythonAggregate)]
    if not calls:
        return plan
    if len(calls) < len(plan.aggregates):
        message = f"`{calls[0].text}` is a Python aggregate, and cannot stand beside built-in ones."
        raise analysis_error("INVALID_PANDAS_UDF_PLACEMENT", message)
    keys = tuple([key.child if isinstance(key, Alias) else key for key in plan.keys])
    args = (*keys, *[arg for call in calls for arg in call.args])
    return plans.Python(
        f"AggregateInPython {', '.join(call.text for call in calls)}",
        functools.partial(python.for_each_group, _callers(calls, len(keys)), len(keys)),
        args,
        plan.output,
        plan.child,
        grouped=True,
        keys=keys,
    )


def _window(plan: plans.Window) -> Plan:
    ours = [
        each
        for each in plan.calls
        if isinstance(each.child, WindowCall) and isinstance(each.child.call, PythonAggregate)
    ]
    others = tuple([each for each in plan.calls if each not in ours])
    if not ours:
        return plan
    result = plan.changed(calls=others) if others else plan.child
    for each in ours:
        result = _over_frames(result, each)
    return result


def _over_frames(plan: Plan, column: Alias) -> Plan:
    """DuckDB finds the first and the last row of each frame, and Python is given those between."""
    window = column.child
    assert isinstance(window, WindowCall)
    assert isinstance(window.call, PythonAggregate)
    passed, frame, order = plan.output, window.frame, window.order
    ends: list[Alias] = []
    if frame and any(end.offset or not end.direction for end in (frame.start, frame.end)):
        plan, ties = with_position(plan)
        counting = AggregateCall("row_number", (), LONG, nullable=False, needs_window=True)
        number = alias(WindowCall(counting, window.partition, (*order, *ties), None), "row")
        order = (SortKey(number.attribute),)
        by = order if frame.by_rows else window.order
        for name in ("min", "max"):
            end = AggregateCall(name, (number.attribute,), LONG)
            ends.append(alias(WindowCall(end, window.partition, by, frame), name))
        plan = plans.Window(tuple(ends), plans.Window((number,), plan))
    (caller,) = _callers([window.call], 0)
    return plans.Python(
        f"WindowInPython {window.text}",
        functools.partial(python.for_each_frame, caller, bool(ends)),
        (*window.call.args, *[end.attribute for end in ends]),
        (column.attribute,),
        plan,
        passed=passed,
        grouped=True,
        keys=window.partition,
        order=order,
    )
