"""What the UI is told of a query: its text, its physical plan, and which rows its tasks count."""

import contextvars
import itertools
import time
import weakref
from collections.abc import Callable, Sequence

from ...ui import records
from .. import plans
from ..explain import children_of, summary_of
from ..physical.operators import Input
from ..plans import Plan
from .counting import Counting

_MAX_NODES = 500
_MAX_DETAIL_CHARACTERS = 1000
# `show` and `count` put this many operators, at most, over the plan of a statement.
_MAX_WRAPPERS = 4
_KEEPS_ROWS = (plans.Project, plans.Sort, plans.Window, plans.Numbered)

_ids = itertools.count()
_running_text = contextvars.ContextVar("statement", default="")
_texts: weakref.WeakKeyDictionary[Plan, str] = weakref.WeakKeyDictionary()


def run_as(text: str, statement: Callable[[], Plan]) -> Plan:
    """Run a statement. The queries that it runs, and those of its result, are shown by its text."""
    token = _running_text.set(text)
    try:
        plan = statement()
    finally:
        _running_text.reset(token)
    _texts[plan] = text
    return plan


def text_of(plan: Plan) -> str:
    """The statement behind a query, or nothing if it was built by calls."""
    if running := _running_text.get():
        return running
    for _ in range(_MAX_WRAPPERS):
        if plan in _texts or len(plan.children) != 1:
            break
        (plan,) = plan.children
    return _texts.get(plan, "")


class Execution:
    """One run of a query, from its planning to the end of its last job."""

    def __init__(
        self, emit: Callable[[records.Record], None], text: str, site: str, description: str
    ) -> None:
        self.id = next(_ids)
        # While it is set, the next job is the last.
        self.last_stage: Plan | None = None
        self._emit = emit
        self._counters: dict[Plan, int] = {}
        emit(records.SqlStarted(time.time(), self.id, text, site, description))

    def counting(self, plan: Plan, inputs: Sequence[Input]) -> Counting:
        """What the tasks of a statement are to count."""
        output, *others = (
            self._counters.setdefault(_origin_of_rows(each), len(self._counters))
            for each in (plan, *inputs)
        )
        return Counting(self.id, output, tuple(others), tuple([leaf.is_scan for leaf in inputs]))

    def before_job(self) -> None:
        """Publish the plan if this job is the last, as all its statements have been made then."""
        if self.last_stage is not None:
            self._publish(self.last_stage)

    def after_job(self) -> None:
        """End, if that job was the last."""
        if self.last_stage is not None:
            self.end()

    def _publish(self, root: Plan) -> None:
        found, numbers = [root], {root: 0}
        nodes = []
        for plan in found:  # The list grows meanwhile.
            children = children_of(plan)
            for child in children:
                if child not in numbers and len(found) < _MAX_NODES:
                    numbers[child] = len(found)
                    found.append(child)
            name, _, detail = summary_of(plan)[:_MAX_DETAIL_CHARACTERS].partition(" ")
            ids = tuple([numbers[child] for child in children if child in numbers])
            counter = self._counters.get(_origin_of_rows(plan))
            nodes.append(records.PlanNode(numbers[plan], name, detail, ids, counter))
        self._emit(records.SqlPlanned(time.time(), self.id, tuple(nodes)))

    def end(self, error: BaseException | None = None) -> None:
        """Publish how it has ended."""
        self.last_stage = None
        text = None if error is None else str(error) or type(error).__name__
        self._emit(records.SqlEnded(time.time(), self.id, text))


def _origin_of_rows(plan: Plan) -> Plan:
    """The nearest operator that decides how many rows there are."""
    while isinstance(plan, _KEEPS_ROWS):
        plan = plan.child
    return plan
