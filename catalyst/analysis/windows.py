"""`function OVER (...)`."""

from typing import TYPE_CHECKING

from .. import plans, syntax
from ..codegen.values import render_literal
from ..context import Context
from ..errors import analysis_error
from ..expressions import (
    AggregateCall,
    Alias,
    Bound,
    Call,
    Expr,
    Frame,
    Has,
    Literal,
    Ordinal,
    SortKey,
    WindowCall,
    alias,
)
from ..functions.coercion import coerce
from ..functions.constants import constant_value
from ..plans import Plan
from ..types import (
    DOUBLE,
    INT,
    LONG,
    TIMESTAMP_NTZ,
    DatetimeType,
    DateType,
    DayTimeIntervalType,
    DecimalType,
    IntegralType,
    MapType,
    NumericType,
    VariantType,
    YearMonthIntervalType,
    contains,
)
from .aggregate_calls import own_aggregates
from .subqueries import misplaced

if TYPE_CHECKING:
    from .terms import Resolver

_WHOLE = syntax.FrameSpec(True, syntax.FrameBound(-1), syntax.FrameBound(1))
_SO_FAR = syntax.FrameSpec(False, syntax.FrameBound(-1), syntax.FrameBound(0))
_ROWS_SO_FAR = _SO_FAR._replace(by_rows=True)
# Functions that have a frame of their own, and how Spark spells them.
_RANKING = {
    "row_number": "row_number()",
    "rank": "RANK()",
    "dense_rank": "DENSE_RANK()",
    "percent_rank": "PERCENT_RANK()",
    "cume_dist": "cume_dist()",
    "ntile": None,
    "counter_diff": None,
}
_OFFSETS = {"lag": -1, "lead": 1}
_ONLY_OVER_WHOLE = {"median", "percentile_cont", "percentile_disc"}
_EMPTY = Frame(True, Bound(1, "2"), Bound(1, "1"))


def resolve_window(resolver: "Resolver", over: syntax.Over) -> Expr:
    """The function's expression, with each of its aggregates taken over the window."""
    function, spec = over.function, over.window
    while isinstance(function, syntax.Aliased):
        function = function.child
    borrowed = resolver.borrowed
    result, args = (
        resolver.invoke(function)
        if isinstance(function, syntax.Function)
        else (resolver.resolve(function), [])
    )
    own = own_aggregates(result, args)
    if not own or not isinstance(function, syntax.Function):
        raise analysis_error(
            "UNSUPPORTED_EXPR_FOR_WINDOW",
            f"`{result.text}` is not a window function or an aggregate.",
        )
    if function.distinct:
        raise analysis_error(
            "DISTINCT_WINDOW_FUNCTION_UNSUPPORTED", f"`{result.text}` cannot be used over a window."
        )
    partition = tuple([resolver.resolve(term) for term in spec.partition])
    order = tuple([resolver.sort_key(term) for term in spec.order])
    if resolver.borrowed > borrowed and resolver.lateral_aliases:
        message = "A window cannot use an alias from the same select list."
        raise analysis_error("UNSUPPORTED_FEATURE.LATERAL_COLUMN_ALIAS_IN_WINDOW", message)
    if any(expr.has(Has.OUTER) for expr in (*args, *partition, *order)):
        raise misplaced("CORRELATED_REFERENCE", "A window cannot read an outer query's column.")
    for key in partition:
        if contains(key.type, (MapType, VariantType)):
            raise analysis_error(
                "EXPRESSION_TYPE_IS_NOT_ORDERABLE", f"`{key.text}` has a map or a variant in it."
            )
    name, text = function.name, result.text
    if not order and any(call.needs_window for call in own):
        raise analysis_error(
            "WINDOW_FUNCTION_FRAME_NOT_ORDERED", f"The window of `{text}` needs an ORDER BY."
        )
    given = spec.frame or (_SO_FAR if order else _WHOLE)
    if (name in _ONLY_OVER_WHOLE or function.within_group) and (order or given != _WHOLE):
        message = f"The window of `{text}` cannot have an ORDER BY or a frame."
        raise analysis_error("INVALID_WINDOW_SPEC_FOR_AGGREGATION_FUNC", message)
    frame: Frame | None = None
    frame_text = _frame_text(resolver, given, order)
    if name in _RANKING or name in _OFFSETS:
        text, frame_text = _own_frame(resolver, name, text, args)
        if spec.frame and _frame_text(resolver, spec.frame) != frame_text:
            raise analysis_error(
                "_LEGACY_ERROR_TEMP_1035" if name in _OFFSETS else "_LEGACY_ERROR_TEMP_1036",
                f"`{name}` has a frame of its own, {frame_text}.",
            )
        keys = order
    else:
        frame, keys = _frame(resolver, given, order)

    def over_window(node: Expr) -> Expr | None:
        if not isinstance(node, AggregateCall) or node not in own:
            return None
        own_keys = keys or (
            (SortKey(Ordinal()),)
            if node.follows_input or (given != _WHOLE and given.by_rows)
            else ()
        )
        return WindowCall(
            node.changed(follows_input=False), partition, own_keys, frame, text=node.text
        )

    clauses = [
        f"PARTITION BY {', '.join(key.text for key in partition)} " if partition else "",
        f"ORDER BY {', '.join(key.text for key in order)} " if order else "",
    ]
    return result.rewrite(over_window).changed(text=f"{text} OVER ({''.join(clauses)}{frame_text})")


def _own_frame(resolver: "Resolver", name: str, text: str, args: list[Expr]) -> tuple[str, str]:
    if name in _RANKING:
        return _RANKING[name] or text, _frame_text(
            resolver, _SO_FAR if name == "cume_dist" else _ROWS_SO_FAR
        )
    texts = [arg.text for arg in args] + ["1", "NULL"][len(args) - 1 :]
    rows = _OFFSETS[name] * (constant_value(args[1], "The offset") if len(args) > 1 else 1)
    return f"{name}({', '.join(texts)})", f"ROWS BETWEEN {rows} FOLLOWING AND {rows} FOLLOWING"


def _frame_text(
    resolver: "Resolver", frame: syntax.FrameSpec, order: tuple[SortKey, ...] = ()
) -> str:
    key = order[0].child if order and not frame.by_rows else None

    def text(bound: syntax.FrameBound) -> str:
        if not bound.direction:
            return "CURRENT ROW"
        offset = None if bound.offset is None else resolver.resolve(bound.offset)
        if offset and not offset.is_constant:
            message = f"A frame's bound must be a constant, and `{offset.text}` is not one."
            raise analysis_error("INVALID_SQL_SYNTAX.INVALID_WINDOW_FRAME_BOUND", message)
        distance = offset.text if offset else "UNBOUNDED"
        is_cast = offset and key and isinstance(key.type, NumericType) and key.type != offset.type
        if is_cast and bound.direction < 0:
            return f"(- {distance}) FOLLOWING"
        return f"{distance} {'PRECEDING' if bound.direction < 0 else 'FOLLOWING'}"

    return (
        f"{'ROWS' if frame.by_rows else 'RANGE'} BETWEEN {text(frame.start)} AND {text(frame.end)}"
    )


def _frame(
    resolver: "Resolver", spec: syntax.FrameSpec, order: tuple[SortKey, ...]
) -> tuple[Frame, tuple[SortKey, ...]]:
    """The frame, and the order with its key in a form from which distances can be measured."""
    ends = (spec.start, spec.end)
    if spec.start == syntax.FrameBound(1) or spec.end == syntax.FrameBound(-1):
        raise analysis_error(
            "DATATYPE_MISMATCH.SPECIFIED_WINDOW_FRAME_INVALID_BOUND",
            "The frame ends before it starts.",
        )
    offsets = [None if end.offset is None else resolver.resolve(end.offset) for end in ends]
    if (
        not spec.by_rows
        and not order
        and any(end.direction == 0 or end.offset is not None for end in ends)
    ):
        raise analysis_error(
            "DATATYPE_MISMATCH.RANGE_FRAME_WITHOUT_ORDER", "A RANGE frame needs an ORDER BY."
        )
    if not spec.by_rows and len(order) > 1 and any(offsets):
        raise analysis_error(
            "DATATYPE_MISMATCH.RANGE_FRAME_MULTI_ORDER",
            "A RANGE frame with a distance needs one ORDER BY term.",
        )
    bounds, places = [], []
    keys = order
    for end, offset in zip(ends, offsets, strict=True):
        if offset is None:
            bounds.append(Bound(end.direction))
            places.append(None if end.direction else 0)
            continue
        if spec.by_rows and offset.type != INT:
            raise analysis_error(
                "DATATYPE_MISMATCH.SPECIFIED_WINDOW_FRAME_UNACCEPTED_TYPE",
                "ROWS are counted in ints.",
            )
        key, distance, template = (
            (None, offset, "{}")
            if spec.by_rows
            else _measured(resolver.context, order[0].child, offset)
        )
        keys = (order[0].changed(child=key),) if key else order
        place = end.direction * constant_value(distance, "A frame's bound")
        places.append(place)
        text = template.format(render_literal(Literal(abs(place), distance.type)))
        bounds.append(Bound(-1 if place < 0 else 1, text) if place else Bound(0))
    if places[0] is not None and places[1] is not None and places[0] > places[1]:
        if spec.by_rows and not all(offsets):  # Spark compares only two distances.
            return _EMPTY, keys
        raise analysis_error(
            "DATATYPE_MISMATCH.SPECIFIED_WINDOW_FRAME_WRONG_COMPARISON",
            "The frame ends before it starts.",
        )
    return Frame(spec.by_rows or not order, *bounds), keys


def _measured(context: Context, key: Expr, offset: Expr) -> tuple[Expr, Expr, str]:
    """A key, a distance that DuckDB can add to it, and the template of that distance."""
    if isinstance(key.type, NumericType) and isinstance(offset.type, NumericType):
        wide = LONG if isinstance(key.type, IntegralType) else DOUBLE
        kind = DecimalType(38, key.type.scale) if isinstance(key.type, DecimalType) else wide
        return coerce(context, key, kind), coerce(context, offset, kind), "{}"
    if isinstance(key.type, DateType) and isinstance(offset.type, IntegralType):
        days = Call("days", (key,), LONG, key.nullable, "{0} - DATE '1970-01-01'", text=key.text)
        return days, coerce(context, offset, LONG), "{}"
    if isinstance(key.type, DatetimeType) and isinstance(
        offset.type, DayTimeIntervalType | YearMonthIntervalType
    ):
        unit = "to_months" if isinstance(offset.type, YearMonthIntervalType) else "to_microseconds"
        on_wall_clock = unit == "to_months" or isinstance(key.type, DateType)
        return coerce(context, key, TIMESTAMP_NTZ) if on_wall_clock else key, offset, unit + "({})"
    if type(key.type) is type(offset.type) and isinstance(
        key.type, DayTimeIntervalType | YearMonthIntervalType
    ):
        return key, offset, "{}"
    measurable = isinstance(key.type, NumericType | DatetimeType)
    raise analysis_error(
        "DATATYPE_MISMATCH."
        + ("RANGE_FRAME_INVALID_TYPE" if measurable else "SPECIFIED_WINDOW_FRAME_UNACCEPTED_TYPE"),
        f"A distance of {offset.text} cannot be measured from a {key.type.simpleString()}.",
    )


def extract_windows(plan: Plan, exprs: list[Expr]) -> tuple[Plan, list[Expr]]:
    """The plan with a column for each window call, and the expressions over those columns."""
    while any(expr.has(Has.WINDOW) for expr in exprs):
        found: dict[WindowCall, Alias] = {}

        def innermost(node: Expr, found: dict[WindowCall, Alias] = found) -> Expr | None:
            if not node.has(Has.WINDOW):
                return node
            if isinstance(node, WindowCall) and not any(
                child.has(Has.WINDOW) for child in node.children
            ):
                return found.setdefault(node, alias(node)).attribute
            return None

        exprs = [expr.rewrite(innermost) for expr in exprs]
        by_partition: dict[tuple[Expr, ...], list[Alias]] = {}
        for window, column in found.items():
            by_partition.setdefault(window.partition, []).append(column)
        for calls in by_partition.values():
            plan = plans.Window(tuple(calls), plan)
    return plan, exprs
