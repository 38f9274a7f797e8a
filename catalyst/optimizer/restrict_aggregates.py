"""An aggregate that is joined to a few rows of a filtered table computes only their groups.

This is what a correlated subquery would have done, had it not been made a join.
"""

from .. import plans
from ..expressions import Alias, Attribute, Expr
from ..plans import Plan
from ..predicates import compare, conjuncts, join_keys
from ..syntax import JoinKind
from .estimates import estimate
from .renumbering import renumbered
from .rules import rule

# The table is read twice, so it must rule out most groups, of an input that is far larger.
_MAX_SHARE_OF_GROUPS = 0.1
_MIN_INPUT_RATIO = 4


@rule()
def restrict_aggregates(plan: Plan) -> Plan:
    """On a side of a join whose unmatched rows are dropped."""
    if not isinstance(plan, plans.Join) or plan.kind not in (JoinKind.INNER, JoinKind.LEFT):
        return plan
    for key in join_keys(conjuncts(plan.condition), plan.left.ids, plan.right.ids)[0]:
        if key.operator != "=":
            continue
        if (table := _table_of(plan.left, key.left)) and (
            right := _restricted(plan.right, key.right, table)
        ):
            return plan.changed(right=right)
        table = _table_of(plan.right, key.right) if plan.kind is JoinKind.INNER else None
        if table and (left := _restricted(plan.left, key.left, table)):
            return plan.changed(left=left)
    return plan


def _before(items: tuple[Expr, ...], column: Expr) -> Expr | None:
    """The value of a column in terms of the input of some items."""
    for item in items:
        if item == column or (isinstance(item, Alias) and item.attribute == column):
            return item.child if isinstance(item, Alias) else item
    return None


def _table_of(plan: Plan, column: Expr | None) -> plans.Project | None:
    """One column of a filtered scan that has every value of `column`."""
    if not isinstance(column, Attribute):
        return None
    if isinstance(plan, plans.Scan):
        return plans.Project((column,), plan) if plan.filters and plan.source.is_stored else None
    if isinstance(plan, plans.Project):
        return _table_of(plan.child, _before(plan.items, column))
    sides = plan.children if isinstance(plan, plans.Filter | plans.Join) else ()
    return next((_table_of(side, column) for side in sides if column.id in side.ids), None)


def _restricted(plan: Plan, column: Expr | None, table: plans.Project) -> Plan | None:
    if not isinstance(column, Attribute):
        return None
    if isinstance(plan, plans.Project | plans.Filter):
        child = _restricted(
            plan.child,
            _before(plan.items, column) if isinstance(plan, plans.Project) else column,
            table,
        )
        return child and plan.with_children([child])
    key = _before(plan.keys, column) if isinstance(plan, plans.Aggregate) else None
    if not isinstance(key, Attribute):
        return None
    (source,), scan = plan.children, table.child
    assert isinstance(scan, plans.Scan)
    known = estimate(source)
    if estimate(table).rows > _MAX_SHARE_OF_GROUPS * known.distinct(
        key
    ) or known.rows < _MIN_INPUT_RATIO * scan.source.row_count(scan):
        return None
    keys = renumbered(table)
    return plan.with_children(
        [plans.Join(source, keys, JoinKind.SEMI, compare("=", key, keys.output[0]))]
    )
