"""Aggregation in two phases: first over parts of the rows, then over those results."""

from collections.abc import Sequence

from .expressions import AggregateCall, Alias, Expr, alias
from .types import LONG

ROW_COUNT = AggregateCall("count_star", (), LONG, nullable=False, merge="sum", text="count(1)")


def call_of(aggregate: Alias) -> AggregateCall:
    """The call that defines a column of an `Aggregate`."""
    call: Expr = aggregate.child
    assert isinstance(call, AggregateCall)
    return call


def split_phases(aggregates: Sequence[Alias]) -> tuple[tuple[Alias, ...], tuple[Alias, ...]] | None:
    """The partial aggregates, and the final ones that define the same columns.

    None if one cannot be split.
    """
    partials, finals = [], []
    for aggregate in aggregates:
        call = call_of(aggregate)
        if call.merge is None or call.distinct or call.order or call.follows_input:
            return None
        partials.append(alias(call))
        merged = AggregateCall(
            call.merge,
            (partials[-1].attribute,),
            call.type,
            call.nullable,
            call.merge,
            text=call.text,
        )
        finals.append(Alias(merged, aggregate.attribute))
    return tuple(partials), tuple(finals)
