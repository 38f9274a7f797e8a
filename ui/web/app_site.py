"""Joins an application's pages, JSON and metrics to the source of its model."""

from collections.abc import Callable

from aiohttp import web

from ..model import LogUnavailableError, Source
from . import prometheus, spark_api
from .app_pages import PAGES, Visit
from .views import Site, View, as_json, found

# Gives the source that a request is about, and what the paths of its pages start with.
Finder = Callable[[web.Request], tuple[Source, str]]


def live_site(source: Source) -> Site:
    """The site of one running application."""

    def find(_: web.Request) -> tuple[Source, str]:
        return source, ""

    def applications(visit: Visit) -> web.Response:
        listed = [spark_api.described(visit.app, visit.now)]
        return as_json(spark_api.chosen_applications(visit.request, listed))

    metrics = _reading(find, lambda visit: prometheus.of_application(visit.app))
    return {
        **application_site(find, ""),
        "/api/v1/applications": _reading(find, applications),
        "/metrics": metrics,
        "/metrics/prometheus": metrics,
        "/metrics/executors/prometheus": metrics,
    }


def application_site(find: Finder, prefix: str) -> Site:
    """The pages, under a prefix, and the JSON of whichever application a request is about."""

    def executor_log(request: web.Request) -> web.Response:
        source, base = find(request)
        executor_id, log, problem = request.match_info["id"], "", ""
        with source.reading() as app:
            found(app.executors, executor_id, "executor")
        try:
            log = source.executor_log(executor_id)
        except LogUnavailableError as error:
            problem = str(error)
        with source.reading() as app:
            visit = Visit(request, app, base)
            return visit.page("executor_log", executor_id=executor_id, log=log, problem=problem)

    def in_json(answer: Callable[[Visit], object]) -> View:
        def view(visit: Visit) -> web.Response:
            found({visit.app.id: None}, visit.request.match_info["app"], "application")
            return as_json(answer(visit))

        return _reading(find, view)

    return {
        **{prefix + path or "/": _reading(find, view) for path, view in PAGES.items()},
        prefix + "/executors/{id}/log": executor_log,
        "/api/v1/version": spark_api.version,
        **{
            "/api/v1/applications/{app}" + path: in_json(it) for path, it in spark_api.PATHS.items()
        },
    }


def _reading(find: Finder, view: Callable[[Visit], web.Response]) -> View:
    def read(request: web.Request) -> web.Response:
        source, base = find(request)
        with source.reading() as app:
            return view(Visit(request, app, base))

    return read
