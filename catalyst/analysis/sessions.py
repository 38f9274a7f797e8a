"""`session_window(time, gap)`: rows whose spans overlap or touch get one span, which covers all."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from .. import plans, syntax
from ..errors import unsupported
from ..expressions import Alias, Expr, Literal, new_column
from ..functions.coercion import coerce
from ..plans import Plan
from ..types import INT, STRING
from .terms import Resolver
from .windows import extract_windows

if TYPE_CHECKING:
    from .analyzer import Analyzer

_START, _END = Literal("start", STRING), Literal("end", STRING)
_EARLIER_ROWS = syntax.FrameSpec(
    True, syntax.FrameBound(-1), syntax.FrameBound(-1, Literal(1, INT))
)


def _call(name: str, *args: syntax.Term) -> syntax.Term:
    return syntax.Function(name, args)


def with_sessions(
    analyzer: "Analyzer", source: Plan, span: Expr, keys: Sequence[syntax.Term] | None
) -> Plan:
    """The source and a last column of sessions. With no `keys`, each row is one by itself."""
    resolver = Resolver(analyzer, source)
    start, end = span.children
    plan: Plan = plans.Filter(resolver.resolve(_call("<", start, end)), source)
    if keys is not None:
        partition = tuple(map(resolver.resolve, keys))
        if any(isinstance(key, Literal) for key in partition):
            raise unsupported("`session_window` beside a constant or a position in GROUP BY")
        plan, span = _merged(analyzer, plan, span, partition)
    column = Alias(span, new_column("session_window", span.type, False))
    return plans.Project((*source.output, column), plan)


def _merged(
    analyzer: "Analyzer", plan: Plan, span: Expr, keys: tuple[Expr, ...]
) -> tuple[Plan, Expr]:
    def latest(value: syntax.Term, window: syntax.WindowSpec) -> Expr:
        nonlocal plan
        over = Resolver(analyzer, plan).resolve(syntax.Over(_call("max", value), window))
        plan, (column,) = extract_windows(plan, [over])
        return column

    start, end = span.children
    order = (syntax.Ordering(start),)
    reached = latest(end, syntax.WindowSpec(keys, order, _EARLIER_ROWS))
    opening = _call("if", _call("<=", start, reached), Literal(None, start.type), start)
    first = latest(opening, syntax.WindowSpec(keys, order))
    last = latest(end, syntax.WindowSpec((*keys, first)))
    merged = Resolver(analyzer, plan).resolve(_call("named_struct", _START, first, _END, last))
    return plan, coerce(analyzer.context, merged, span.type)
