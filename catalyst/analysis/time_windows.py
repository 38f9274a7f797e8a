"""`window(time, ...)` in a SELECT block: its source gains a column `window`, and perhaps rows."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from .. import plans, syntax
from ..errors import analysis_error
from ..expressions import Alias, Attribute, Expr, new_column
from ..plans import Plan
from ..predicates import is_not_null
from ..types import INT, ArrayType
from .reach import exposing_hidden, hidden_columns
from .scope import Scope
from .sessions import with_own_spans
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
) -> tuple[syntax.Select, Plan, Attribute | None]:
    """The block over a source with a row for each window. A null time is in no window.

    Sessions depend on the block's keys, so the column of spans that are yet to merge comes last.
    """
    grouping = select.grouping
    calls = windows_in(*select.items, *(grouping.keys if grouping else ()))
    if not calls:
        return select, source, None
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
    is_session = calls[0].name == "session_window"
    plan = (with_own_spans if is_session else _with_column)(exposing_hidden(source), spans)
    if hidden := hidden_columns(source):
        plan = plan.changed(hidden=hidden, items=(*source.output, plan.items[-1]))

    def column(_: syntax.Function) -> syntax.Term:
        return plan.output[-1]

    if grouping:
        grouping = grouping._replace(keys=tuple([_replaced(key, column) for key in grouping.keys]))
    items = [_replaced(item, column) for item in items]
    select = select._replace(items=tuple(items), grouping=grouping)
    return select, plan, plan.output[-1] if is_session else None


def _with_column(source: Plan, spans: Expr) -> plans.Project:
    timed = plans.Filter(is_not_null(spans.children[0]), source)
    if not isinstance(spans.type, ArrayType):
        return plans.Project(
            (*source.output, Alias(spans, new_column("window", spans.type, False))), timed
        )
    window = new_column("window", spans.type.elementType, True)
    rows = plans.Generate(spans, new_column("pos", INT, False), window, False, timed)
    return plans.Project((*source.output, window), rows)
