"""`session_window(time, gap)`: rows whose spans overlap or touch get one span, which covers all."""

from collections.abc import Sequence
from dataclasses import dataclass

from .. import plans
from ..expressions import (
    AggregateCall,
    Alias,
    Attribute,
    Bound,
    Call,
    Expr,
    Frame,
    Literal,
    SortKey,
    WindowCall,
    alias,
    new_column,
)
from ..plans import Plan
from ..predicates import choose, compare
from ..types import StructType
from .grouping import group_key

_EARLIER_ROWS = Frame(True, Bound(-1), Bound(-1, "1"))
_SO_FAR = Frame(False, Bound(-1), Bound(0))
_ALL_ROWS = Frame(True, Bound(-1), Bound(1))


@dataclass(frozen=True, eq=False, repr=False)
class Sessions(plans.Project):
    """The rows below some `Window`s, with each span in the last column widened to its session."""

    @property
    def apart(self) -> Plan:
        """The rows with their own spans."""
        rows = self.child
        while isinstance(rows, plans.Window):
            rows = rows.child
        return rows


def with_own_spans(source: Plan, span: Expr) -> plans.Project:
    """The source and a last column of spans. A row whose span is empty is in no session."""
    column = Alias(span, new_column("session_window", span.type, False))
    start, end = span.children
    timed = plans.Filter(compare("<", start, end), source)
    return plans.Project((*source.output, column), timed)


def in_sessions(rows: Plan, span: Attribute, keys: Sequence[Expr]) -> Sessions:
    """The rows of `with_own_spans`, ready to be grouped by some keys, of which `span` is one."""
    others = [group_key(key) for key in keys if key != span and not key.is_constant]
    plan, session = merged(rows, span, [k.child if isinstance(k, Alias) else k for k in others])
    return Sessions((*[c for c in rows.output if c != span], Alias(session, span)), plan)


def merged(plan: Plan, span: Attribute, keys: Sequence[Expr]) -> tuple[Plan, Expr]:
    """A plan with more columns, and each row's session among the rows with the same keys."""
    start, end = ends_of(span)

    def latest(value: Expr, partition: Sequence[Expr], frame: Frame) -> Attribute:
        nonlocal plan
        call = AggregateCall("max", (value,), value.type)
        # The order is also that in which `first` and `collect_list` see a session's rows.
        column = alias(WindowCall(call, tuple(partition), (SortKey(start), SortKey(end)), frame))
        plan = plans.Window((column,), plan)
        return column.attribute

    reached = latest(end, keys, _EARLIER_ROWS)
    opening = choose(compare("<=", start, reached), Literal(None, start.type), start)
    first = latest(opening, keys, _SO_FAR)
    last = latest(end, (*keys, first), _ALL_ROWS)
    sql = "struct_pack(f0 := {0}, f1 := {1})"
    return plan, Call("struct", (first, last), span.type, False, sql, text=span.text)


def ends_of(span: Expr) -> list[Expr]:
    """The start and the end."""
    assert isinstance(span.type, StructType)
    return [
        Call("span", (span,), end.dataType, True, f"struct_extract({{0}}, 'f{n}')", text=end.name)
        for n, end in enumerate(span.type)
    ]
