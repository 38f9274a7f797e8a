"""The temporary views of a session."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from ..catalyst.context import Context
from ..catalyst.errors import analysis_error
from ..catalyst.expressions import Alias, new_column
from ..catalyst.plans import Plan, Project

if TYPE_CHECKING:
    from ..catalyst.statements import CreateSourceView, CreateView

GLOBAL_DATABASE = "global_temp"
Parts = tuple[str, ...]
Finder = Callable[[Parts], Plan]
# Also takes the database of a name that has none.
FinderIn = Callable[[Parts, str], Plan]


def with_column_names(plan: Plan, view: CreateView) -> Plan:
    """A view's query, under the names and with the comments that the view gives its columns."""
    if not view.columns:
        return plan
    if len(view.columns) != len(plan.output):
        kind = "TOO_MANY" if len(view.columns) < len(plan.output) else "NOT_ENOUGH"
        raise analysis_error(
            f"CREATE_VIEW_COLUMN_ARITY_MISMATCH.{kind}_DATA_COLUMNS",
            f"`{view.name[-1]}` names {len(view.columns)} columns, and its query has "
            f"{len(plan.output)}.",
        )
    items = []
    for old, (name, comment) in zip(plan.output, view.columns, strict=True):
        metadata = old.metadata if comment is None else {"comment": comment}
        items.append(
            Alias(old, new_column(name, old.type, old.nullable).changed(metadata=metadata))
        )
    return Project(tuple(items), plan)


class View:
    """A view made in SQL is analyzed again when a view or a table that it reads is another."""

    def __init__(
        self, name: str, source: Plan | Callable[[Finder], Plan], database: str = ""
    ) -> None:
        self.name = name
        self.database = database
        self.reads: dict[Parts, Plan] = {}
        self.plan = source if isinstance(source, Plan) else None
        # The statement with USING that made it, if one did.
        self.made_by: CreateSourceView | None = None
        self._analyze = None if isinstance(source, Plan) else source

    def current(self, find: FinderIn) -> Plan:
        """Its plan, which stays one object for as long as it can, so that its cache is found."""
        if self._analyze and (
            self.plan is None
            or any(find(name, self.database) is not old for name, old in self.reads.items())
        ):
            reads: dict[Parts, Plan] = {}
            plan = self._analyze(lambda parts: reads.setdefault(parts, find(parts, self.database)))
            self.plan, self.reads = plan, reads
        assert self.plan is not None
        return self.plan


class Views:
    """Finds views by name. The global ones are shared with the application's other sessions."""

    def __init__(
        self, shared: dict[str, View], context: Callable[[], Context], stored: FinderIn
    ) -> None:
        self.own: dict[str, View] = {}
        self.shared = shared
        self._context = context
        self._stored = stored

    def _place(self, parts: Parts) -> tuple[dict[str, View], str]:
        key = self._context().key
        if len(parts) == 2 and key(parts[0]) == GLOBAL_DATABASE:
            return self.shared, key(parts[1])
        return (self.own if len(parts) == 1 else {}), key(parts[-1])

    def get(self, parts: Parts) -> View | None:
        """The view of a name, if there is one."""
        views, key = self._place(parts)
        return views.get(key)

    def find(self, parts: Parts, database: str = "") -> Plan:
        """The present plan of a temporary view, or else of what the catalog has by that name."""
        view = self.get(parts)
        if view is None:
            return self._stored(parts, database or self._context().database)
        return view.current(self.find)

    def add(self, parts: Parts, source: Plan | Callable[[Finder], Plan], *, replace: bool) -> View:
        """Name a plan, or what analyzes a query."""
        view = View(parts[-1], source, self._context().database)
        view.current(self.find)
        views, key = self._place(parts)
        if key in views and not replace:
            message = f"There is already a view `{view.name}`."
            raise analysis_error("TEMP_TABLE_OR_VIEW_ALREADY_EXISTS", message)
        if self._reads(view, self._place(parts)):
            raise analysis_error("RECURSIVE_VIEW", f"The view `{view.name}` would read itself.")
        views[key] = view
        return view

    def drop(self, parts: Parts) -> View | None:
        """Forget a view, and return it."""
        views, key = self._place(parts)
        return views.pop(key, None)

    def rename(self, parts: Parts, to: Parts) -> None:
        """Give a view another name, among the same views."""
        views, key = self._place(parts)
        if len(to) > 1 and self._place(to)[0] is not views:
            message = "A temporary view cannot be in a database."
            raise analysis_error("TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS", message)
        if (new := self._place(to)[1]) in views:
            raise analysis_error("TABLE_OR_VIEW_ALREADY_EXISTS", f"There is a view `{to[-1]}`.")
        views[new] = views.pop(key)
        views[new].name = to[-1]

    def _reads(self, view: View, place: tuple[dict[str, View], str]) -> bool:
        for name in view.reads:
            views, key = self._place(name)
            if (views is place[0] and key == place[1]) or (
                key in views and self._reads(views[key], place)
            ):
                return True
        return False
