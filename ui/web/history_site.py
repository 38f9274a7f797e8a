"""The event logs of a folder, each in the pages of a running application."""

import functools
import threading
from collections.abc import Callable
from operator import attrgetter
from typing import Any
from urllib.parse import quote

from aiohttp import web

from ..event_log import EventLogError, LogSummary, Replay, list_logs
from ..model import Source
from . import spark_api, spark_json
from .app_site import application_site
from .listing import Listing
from .rendering import page
from .views import Site, View, as_json, found

_ORDERS: dict[str, Callable[[LogSummary], Any]] = {
    "started": attrgetter("started"),
    "name": attrgetter("name"),
    "user": attrgetter("user"),
    "duration": lambda log: (log.ended or log.updated) - log.started,
}


def history_site(folder: str, retained: int) -> Site:
    """At most `retained` logs stay loaded. An id is only ever looked up among the folder's own."""
    # One at a time, so that many visitors cannot load more than that.
    loading = threading.Lock()

    @functools.lru_cache(maxsize=retained)
    def replay(app_id: str) -> Replay:
        logs = {log.id: log for log in list_logs(folder)}
        return Replay(found(logs, app_id, "event log of the application").path)

    def find(request: web.Request) -> tuple[Source, str]:
        app_id = request.match_info["app"]
        with loading:
            return replay(app_id), f"/history/{quote(app_id, safe='')}"

    def index(request: web.Request) -> web.Response:
        listing = Listing(request, _ORDERS)
        rows = listing.arrange(list_logs(folder), _ORDERS)
        return page("history.html", folder=folder, listing=listing, rows=rows)

    def applications(request: web.Request) -> web.Response:
        listed = [
            spark_json.application(log.id, log.name, log.user, log.started, log.ended, log.updated)
            for log in list_logs(folder)
            if not log.error
        ]
        return as_json(spark_api.chosen_applications(request, listed))

    site = {
        "/": index,
        "/api/v1/applications": applications,
        **application_site(find, "/history/{app}"),
    }
    return {path: _explaining_damage(view) for path, view in site.items()}


def _explaining_damage(view: View) -> View:
    def explaining(request: web.Request) -> web.Response:
        try:
            return view(request)
        except EventLogError as error:
            raise web.HTTPUnprocessableEntity(text=str(error)) from None

    return explaining
