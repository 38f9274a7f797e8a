"""A Python operator ends one statement, and the next starts on its batches, in the same task."""

from ...api.rdd import RDD
from .. import plans
from ..expressions import Attribute, Expr, Literal, SortKey, alias
from ..optimizer.estimates import estimate
from ..optimizer.row_order import with_position
from ..types import BINARY
from .exchanges import Exchanges, sort_key_bytes, with_columns
from .operators import Fragment, Input


def python_fragment(plan: plans.Python, child: Fragment, exchanges: Exchanges) -> Fragment:
    """The operator over a fragment, in which the rows of each group are together already."""
    given: list[Expr] = [*plan.args, *plan.passed]
    if plan.grouped:
        child, key = _in_groups(plan, child)
        given.append(key)
    source, positions = _direct(child, given)
    rdd = exchanges.stages.python(plan, source, positions)
    known = estimate(plan.with_children([child.plan]))
    result = exchanges.pipelined([source], rdd, plan.output, plan.title, known)
    assert isinstance(result.plan, Input)
    leaf = result.plan.changed(repeatable=False).expecting(known)
    return result._replace(plan=leaf, hashed=child.hashed)


def _in_groups(plan: plans.Python, child: Fragment) -> tuple[Fragment, Expr]:
    """Rows sorted by group, and otherwise as they came; and bytes that are equal in a group."""
    numbered, as_they_came = with_position(child.plan)
    keys = [SortKey(key) for key in plan.keys]
    key = sort_key_bytes(keys) if keys else Literal(b"", BINARY)
    child, (column,) = with_columns(child._replace(plan=numbered), [key.changed(text="group")])
    order = (SortKey(column), *plan.order, *as_they_came)
    return child.then(plans.Sort(order, child.plan, total=False)), column


def _direct(child: Fragment, given: list[Expr]) -> tuple[Fragment, list[int] | None]:
    """The fragment to read, and which of its columns. Picking them is not worth a statement."""
    leaf = child.plan
    while isinstance(leaf, plans.Project) and all(isinstance(i, Attribute) for i in leaf.items):
        leaf = leaf.child
    if isinstance(leaf, Input) and isinstance(leaf.feed, RDD):
        places: dict[Expr, int] = {column: n for n, column in enumerate(leaf.columns)}
        if all(each in places for each in given):
            return child._replace(plan=leaf), [places[each] for each in given]
    projected = child.then(plans.Project(tuple(map(alias, given)), child.plan))
    return projected, None if given else []
