"""The order and the page of a long table, which are kept in the query string."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from aiohttp import web

from .views import count, one_of, parameter

T = TypeVar("T")

PAGE_ROWS = 100


class Listing:
    """What a request asks of the one long table on its page."""

    def __init__(
        self, request: web.Request, columns: Collection[str], *, descending: bool = True
    ) -> None:
        self.sort = parameter(request, "sort", one_of(columns), next(iter(columns)))
        usual = "desc" if descending or "sort" in request.query else "asc"
        self.descending = parameter(request, "order", one_of(("asc", "desc")), usual) == "desc"
        self.page = count(request, "page", 1)
        self.total = 0
        self._url = request.rel_url.without_query_params("token", "task", "page")

    @property
    def pages(self) -> int:
        """How many pages there are. An empty table has one."""
        return max(math.ceil(self.total / PAGE_ROWS), 1)

    @property
    def span(self) -> range:
        """The positions of this page's rows among all."""
        return range(self.total)[(self.page - 1) * PAGE_ROWS : self.page * PAGE_ROWS]

    def cut(self, rows: Sequence[T]) -> Sequence[T]:
        """This page of rows that are already in order."""
        self.total = len(rows)
        self.page = min(max(self.page, 1), self.pages)
        return rows[self.span.start : self.span.stop]

    def arrange(self, rows: Iterable[T], keys: Mapping[str, Callable[[T], Any]]) -> Sequence[T]:
        """This page of rows, in the order that was asked for."""
        return self.cut(sorted(rows, key=keys[self.sort], reverse=self.descending))

    def link(self, **changes: str | int | None) -> str:
        """The query string of this table with some parameters changed, or removed by None."""
        kept = {name: value for name, value in changes.items() if value is not None}
        return f"?{self._url.without_query_params(*changes).update_query(kept).raw_query_string}"

    def sorted_by(self, column: str) -> str:
        """The link of a column's heading: largest first, and the other way on a second click."""
        return self.link(
            sort=column, order="asc" if column == self.sort and self.descending else None
        )
