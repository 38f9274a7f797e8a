"""`window(time, ...)` in a SELECT block: its source gains a column `window`, and perhaps rows."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from .. import plans, syntax
from ..errors import analysis_error, unsupported
from ..expressions import Alias, Expr, new_column
from ..plans import Plan
from ..predicates import is_not_null
from ..types import INT, ArrayType
from .scope import Scope
from .sessions import with_sessions
from .terms import Resolver

if TYPE_CHECKING:
    from .analyzer import Analyzer

_BUILDERS = {"window": "time_windows_", "session_window": "session_span_"}


def _replaced(term: syntax.Term, replace: Callable[[syntax.Function], syntax.Term]) -> syntax.Term:
    match term:
        case syntax.Function() if term.name in _BUILDERS:
            return replace(term)
        case syntax.Function():
            return term._replace(args=tuple([_replaced(arg, replace) for arg in term.args]))
        case syntax.Aliased() | syntax.Cast() | syntax.Extract():
            return term._replace(child=_replaced(term.child, replace))
    return term


def windows_in(*terms: syntax.Term) -> list[syntax.Function]:
    """The calls of `window` and `session_window` in some terms."""
    found, stack = [], list(terms)
    while stack:
        term = stack.pop()
        if isinstance(term, syntax.Function):
            if term.name in _BUILDERS:
                found.append(term)
            stack += term.args
        elif isinstance(term, syntax.Aliased | syntax.Cast | syntax.Extract):
            stack.append(term.child)
    return found


def with_time_window(
    analyzer: "Analyzer", select: syntax.Select, source: Plan
) -> tuple[syntax.Select, Plan]:
    """The block over a source with a row for each window. A null time is in no window."""
    grouping = select.grouping
    calls = windows_in(*select.items, *(grouping.keys if grouping else ()))
    if not calls:
        return select, source
    resolver = Resolver(analyzer, source)
    spans, *others = {resolver.resolve(call._replace(name=_BUILDERS[call.name])) for call in calls}
    if others:
        message = "A query can have only one time window."
        raise analysis_error("_LEGACY_ERROR_TEMP_1039", message, calls[0].origin)
    items: list[syntax.Term] = []
    for item in select.items:
        items += (
            Scope(analyzer.context, source).expand(item)
            if isinstance(item, syntax.Star)
            else [item]
        )
    if calls[0].name == "window":
        plan = _with_column(source, spans)
    else:
        keys = [key for key in grouping.keys if not windows_in(key)] if grouping else None
        if grouping and (grouping.sets or len(keys or ()) == len(grouping.keys)):
            raise unsupported("`session_window` that is not itself a key of a plain GROUP BY")
        plan = with_sessions(analyzer, source, spans, keys)

    def column(_: syntax.Function) -> syntax.Term:
        return plan.output[-1]

    if grouping:
        grouping = grouping._replace(keys=tuple([_replaced(key, column) for key in grouping.keys]))
    items = [_replaced(item, column) for item in items]
    return select._replace(items=tuple(items), grouping=grouping), plan


def _with_column(source: Plan, spans: Expr) -> Plan:
    timed = plans.Filter(is_not_null(spans.children[0]), source)
    if not isinstance(spans.type, ArrayType):
        return plans.Project(
            (*source.output, Alias(spans, new_column("window", spans.type, False))), timed
        )
    window = new_column("window", spans.type.elementType, True)
    rows = plans.Generate(spans, new_column("pos", INT, False), window, False, timed)
    return plans.Project((*source.output, window), rows)
