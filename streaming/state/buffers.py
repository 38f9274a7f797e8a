"""What an aggregate keeps for each group between batches, and how two such buffers become one."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ...catalyst.codegen.values import duck_type
from ...catalyst.expressions import AggregateCall, Call, Expr, Has, SortKey
from ...catalyst.physical.exchanges import sort_key_bytes
from ...catalyst.predicates import all_of, is_not_null
from ...catalyst.types import DOUBLE, ArrayType, DataType, StructField, StructType
from .refusals import cannot_stream

# The fields of the moments of pairs (y, x): the count, the means, and the sums of the products of
# the distances from the means.
_MOMENTS = ("regr_count", "regr_avgx", "regr_avgy", "regr_sxx", "regr_syy", "regr_sxy")
_N, _MEAN_X, _MEAN_Y, _XX, _YY, _XY = (f"struct_extract({{0}}, 'f{n}')" for n in range(6))
_FROM_MOMENTS = {
    "var_pop": f"{_XX} / {_N}",
    "var_samp": f"{_XX} / nullif({_N} - 1, 0)",
    "stddev_pop": f"sqrt({_XX} / {_N})",
    "stddev_samp": f"sqrt({_XX} / nullif({_N} - 1, 0))",
    "covar_pop": f"{_XY} / {_N}",
    "covar_samp": f"{_XY} / nullif({_N} - 1, 0)",
    "regr_sxx": _XX,
    "regr_syy": _YY,
    "regr_sxy": _XY,
    "corr": f"{_XY} / sqrt({_XX} * {_YY})",
    "regr_slope": f"{_XY} / {_XX}",
    "regr_intercept": f"{_MEAN_Y} - {_XY} / {_XX} * {_MEAN_X}",
    "regr_r2": f"CASE WHEN {_YY} = 0 THEN 1 ELSE {_XY} * {_XY} / ({_XX} * {_YY}) END",
}
# These need every value.
_OF_ALL_VALUES = ("list", "mode", "quantile_cont", "quantile_disc")


class Buffer(NamedTuple):
    """Both `start` and what `merge` gives are expressions over aggregates, of the buffer's type."""

    # Of some input rows.
    start: Expr
    # Of a column of buffers, and the order in which they came.
    merge: Callable[[Expr, SortKey], Expr]
    # The aggregate's value, from a buffer.
    finish: Callable[[Expr], Expr]


def buffer_of(call: AggregateCall, arrival: SortKey) -> Buffer:
    """The buffer of an aggregate whose input rows came in some order."""
    if call.distinct and call.function != "list":
        raise cannot_stream(
            "Distinct aggregations are not supported on a stream. Use approx_count_distinct(), "
            "or dropDuplicates() first."
        )
    if merge := call.merge:
        return Buffer(
            call,
            lambda parts, _: AggregateCall(merge, (parts,), call.type, call.nullable, merge),
            lambda buffer: buffer,
        )
    if call.function in ("first", "last", "arg_min", "arg_max"):
        return _one_value(call, arrival)
    if call.function in _FROM_MOMENTS:
        return _moments(call)
    if call.function in _OF_ALL_VALUES and not any(arg.has(Has.PYTHON) for arg in call.args):
        return _all_values(call, arrival)
    raise cannot_stream(f"The aggregate `{call.text or call.function}` cannot run on a stream.")


def _sql(template: str, args: Sequence[Expr], kind: DataType) -> Expr:
    return Call("buffer", tuple(args), kind, True, f"CAST({template} AS {duck_type(kind)})")


def _packed(values: Sequence[Expr]) -> Expr:
    kind = StructType([StructField(f"f{n}", value.type) for n, value in enumerate(values)])
    fields = ", ".join(f"f{n} := {{{n}}}" for n in range(len(values)))
    return _sql(f"struct_pack({fields})", values, kind)


def _field(packed: Expr, position: int) -> Expr:
    assert isinstance(packed.type, StructType)
    kind = packed.type.fields[position].dataType
    return _sql(f"struct_extract({{0}}, 'f{position}')", [packed], kind)


def _one_value(call: AggregateCall, arrival: SortKey) -> Buffer:
    """The value that is ahead so far, with the keys that put it there. Null if there is none."""
    value, name, order = call.args[0], call.function, call.order
    conditions = [call.filter] if call.filter else []
    if name.startswith("arg_"):
        name, order = "first", (SortKey(call.args[1], name == "arg_min"),)
    if call.ignore_nulls or name != call.function:
        conditions.append(is_not_null(value))
    box = _packed([value, *[key.child for key in order]])

    def merge(boxes: Expr, came: SortKey) -> Expr:
        keys = [key.changed(child=_field(boxes, n)) for n, key in enumerate(order, 1)]
        return AggregateCall(
            name, (boxes,), box.type, filter=is_not_null(boxes), order=(*keys, came)
        )

    condition = all_of(conditions) if conditions else None
    start = AggregateCall(name, (box,), box.type, filter=condition, order=(*order, arrival))
    return Buffer(start, merge, lambda buffer: _field(buffer, 0))


def _moments(call: AggregateCall) -> Buffer:
    """Merged by Chan's formulas, which keep their digits when the mean is far from zero."""
    pair = (call.args[0], call.args[-1])
    start = _packed([AggregateCall(name, pair, DOUBLE, filter=call.filter) for name in _MOMENTS])
    count = "(a_.f0 + b_.f0)"
    dx, dy, weight = "(b_.f1 - a_.f1)", "(b_.f2 - a_.f2)", f"a_.f0 * b_.f0 / {count}"
    both = (
        f"struct_pack(f0 := {count}, f1 := a_.f1 + {dx} * b_.f0 / {count}, "
        f"f2 := a_.f2 + {dy} * b_.f0 / {count}, f3 := a_.f3 + b_.f3 + {dx} * {dx} * {weight}, "
        f"f4 := a_.f4 + b_.f4 + {dy} * {dy} * {weight}, "
        f"f5 := a_.f5 + b_.f5 + {dx} * {dy} * {weight})"
    )

    def merge(parts: Expr, came: SortKey) -> Expr:
        has_rows = is_not_null(_field(parts, 1))
        listed = AggregateCall(
            "list", (parts,), ArrayType(parts.type), filter=has_rows, order=(came,)
        )
        return _sql(f"list_reduce({{0}}, lambda a_, b_: {both})", [listed], parts.type)

    return Buffer(start, merge, lambda buffer: _sql(_FROM_MOMENTS[call.function], [buffer], DOUBLE))


def _all_values(call: AggregateCall, arrival: SortKey) -> Buffer:
    """A list of the values, each with the bytes that it is sorted by if there is an order."""
    value, *constants = call.args
    entry = _packed([value, *([sort_key_bytes(call.order)] if call.order else [])])
    kind = ArrayType(entry.type)
    start = AggregateCall(
        "list",
        (entry,),
        kind,
        distinct=call.distinct,
        filter=call.filter,
        order=(arrival,) if call.follows_input and not call.distinct else (),
    )

    def merge(lists: Expr, came: SortKey) -> Expr:
        listed = AggregateCall(
            "list", (lists,), ArrayType(kind), filter=is_not_null(lists), order=(came,)
        )
        return _sql(
            "list_distinct(flatten({0}))" if call.distinct else "flatten({0})", [listed], kind
        )

    entries = "{0}"
    if call.order:
        ranked = "list_transform({0}, lambda e_, n_: struct_pack(k := e_.f1, n := n_))"
        entries = f"list_select({{0}}, list_grade_up({ranked}))"
    result = f"list_transform({entries}, lambda e_: e_.f0)"
    if call.function != "list":
        extra = "".join(f", {{{n}}}" for n in range(1, len(call.args)))
        result = f"list_aggregate({result}, '{call.function}'{extra})"
    return Buffer(start, merge, lambda buffer: _sql(result, [buffer, *constants], call.type))
