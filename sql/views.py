"""The temporary views of a session."""

from collections.abc import Callable
from dataclasses import dataclass, field

from ..catalyst.context import Context
from ..catalyst.errors import AnalysisException, analysis_error, suggestion
from ..catalyst.plans import Plan

GLOBAL_DATABASE = "global_temp"
Parts = tuple[str, ...]
Finder = Callable[[Parts], Plan]


@dataclass
class View:
    """A view made in SQL can be analyzed again, since it follows the views that it reads."""

    name: str
    plan: Plan
    analyze: Callable[[Finder], Plan] | None = None
    reads: dict[Parts, Plan] = field(default_factory=dict)


class Views:
    """Finds views by name. The global ones are shared with the application's other sessions."""

    def __init__(self, shared: dict[str, View], context: Callable[[], Context]) -> None:
        self.own: dict[str, View] = {}
        self.shared = shared
        self._context = context

    def _place(self, parts: Parts) -> tuple[dict[str, View], str]:
        key = self._context().key
        if len(parts) == 2 and key(parts[0]) == GLOBAL_DATABASE:
            return self.shared, key(parts[1])
        return (self.own if len(parts) == 1 else {}), key(parts[-1])

    def get(self, parts: Parts) -> View | None:
        """The view of a name, if there is one."""
        views, key = self._place(parts)
        return views.get(key)

    def find(self, parts: Parts) -> Plan:
        """The present plan of a view."""
        view = self.get(parts)
        if view is None:
            raise self.not_found(parts)
        if view.analyze and any(self.find(name) is not old for name, old in view.reads.items()):
            view.plan, view.reads = self._analyzed(view.analyze)
        return view.plan

    def not_found(self, parts: Parts) -> AnalysisException:
        """The error for a name that no view has."""
        near = suggestion(parts[-1], [view.name for view in self.own.values()])
        message = f"There is no table or view `{'.'.join(parts)}`.{near}"
        return analysis_error("TABLE_OR_VIEW_NOT_FOUND", message)

    def add(self, parts: Parts, source: Plan | Callable[[Finder], Plan], *, replace: bool) -> None:
        """Name a plan, or what analyzes a query."""
        if isinstance(source, Plan):
            view = View(parts[-1], source)
        else:
            plan, reads = self._analyzed(source)
            view = View(parts[-1], plan, source, reads)
        views, key = self._place(parts)
        if key in views and not replace:
            message = f"There is already a view `{view.name}`."
            raise analysis_error("TEMP_TABLE_OR_VIEW_ALREADY_EXISTS", message)
        if key in views and self._reads(view, views[key]):
            raise analysis_error("RECURSIVE_VIEW", f"The view `{view.name}` would read itself.")
        views[key] = view

    def drop(self, parts: Parts) -> View | None:
        """Forget a view, and return it."""
        views, key = self._place(parts)
        return views.pop(key, None)

    def _reads(self, view: View, other: View) -> bool:
        inner = filter(None, map(self.get, view.reads))
        return any(read is other or self._reads(read, other) for read in inner)

    def _analyzed(self, analyze: Callable[[Finder], Plan]) -> tuple[Plan, dict[Parts, Plan]]:
        reads: dict[Parts, Plan] = {}
        return analyze(lambda parts: reads.setdefault(parts, self.find(parts))), reads
