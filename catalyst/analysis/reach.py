"""The columns that a plan gives, hides, or has dropped and could give again."""

from collections.abc import Iterable

from .. import plans
from ..expressions import Attribute, references_of
from ..plans import Plan

# These give the columns of their child, and perhaps more.
_TRANSPARENT = (
    plans.Filter,
    plans.Sort,
    plans.Limit,
    plans.Hinted,
    plans.Repartition,
    plans.Window,
    plans.Generate,
)

# Columns by their name in lower case.
Index = dict[str, tuple[Attribute, ...]]


def index_of(plan: Plan) -> Index:
    """The index of a plan's columns."""
    return plan.memo("index", lambda: _index(plan.output))


def _index(columns: Iterable[Attribute]) -> Index:
    index: Index = {}
    for column in columns:
        key = column.name.lower()
        index[key] = (*index.get(key, ()), column)
    return index


def hidden_columns(plan: Plan) -> tuple[Attribute, ...]:
    """The columns that a qualified name can reach, though `*` leaves them out."""
    while isinstance(plan, _TRANSPARENT):
        plan = plan.child
    return plan.hidden if isinstance(plan, plans.Project) else ()


def below(plan: Plan) -> Plan | None:
    """Where to look next for a column that a plan lacks, as a filter or a sort may."""
    while isinstance(plan, _TRANSPARENT):
        plan = plan.child
    return plan.child if isinstance(plan, plans.Project) and not plan.sealed else None


def exposing(plan: Plan, ids: frozenset[int]) -> Plan:
    """The plan, also giving those of some columns that its projections have dropped."""
    lacking = ids - plan.ids
    if not lacking or not isinstance(plan, (plans.Project, *_TRANSPARENT)):
        return plan
    child = exposing(plan.child, lacking)
    if not isinstance(plan, plans.Project):
        return plan.with_children([child])
    extra = {column.id: column for column in child.output if column.id in lacking}
    return plan.changed(items=(*plan.items, *extra.values()), child=child, hidden=())


def exposing_hidden(plan: Plan) -> Plan:
    """The plan with its hidden columns too."""
    hidden = hidden_columns(plan)
    return exposing(plan, references_of(hidden)) if hidden else plan
