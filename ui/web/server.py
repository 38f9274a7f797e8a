"""Runs a site on aiohttp. Views run on other threads, so a slow one holds up no other."""

import asyncio
import logging
import socket
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler

from ...actors.logs import job_log
from .guard import HEADERS, Guard
from .rendering import page
from .views import Site, View

_CLOSE_TIMEOUT_S = 0.5

# aiohttp would print the requests that it cannot parse, tokens and all, among the job's output.
_silent_log = logging.Logger("minispark.web")
_silent_log.disabled = True


def serve(site: Site, guard: Guard, listening: socket.socket, stop: socket.socket) -> None:
    """Answer requests until `stop` can be read."""

    async def run() -> None:
        runner = web.AppRunner(
            _application(site, guard),
            access_log=None,
            logger=_silent_log,
            shutdown_timeout=_CLOSE_TIMEOUT_S,
        )
        await runner.setup()
        try:
            await web.SockSite(runner, listening, ssl_context=guard.tls).start()
            stop.setblocking(False)
            await asyncio.get_running_loop().sock_recv(stop, 1)
        finally:
            await runner.cleanup()

    asyncio.run(run())


def _application(site: Site, guard: Guard) -> web.Application:
    @web.middleware
    async def guarded(request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            guard.check(request)
            return await handler(request)
        except web.HTTPError as error:
            return _explained(request, error)
        except web.HTTPException:
            raise
        except Exception as error:
            job_log.warning("The web page %r failed: %r", request.path, error)
            return _explained(request, web.HTTPInternalServerError(text="This page failed."))

    async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(HEADERS)

    application = web.Application(middlewares=[guarded])
    application.on_response_prepare.append(add_headers)
    application.router.add_static("/static", Path(__file__).with_name("static"))
    for path, view in site.items():
        # Spark's paths are written with and without a last slash.
        for spelling in {path, path.rstrip("/") + "/"}:
            application.router.add_get(spelling, _on_a_thread(view))
    return application


def _on_a_thread(view: View) -> Handler:
    async def handle(request: web.Request) -> web.StreamResponse:
        return await asyncio.to_thread(view, request)

    return handle


def _explained(request: web.Request, error: web.HTTPError) -> web.Response:
    if "text/html" in request.headers.get("Accept", ""):
        response = page("error.html", error=error)
    else:
        response = web.Response(text=f"{error.text}\n")
    response.set_status(error.status)
    for name in {"Allow", "WWW-Authenticate"} & set(error.headers):
        response.headers[name] = error.headers[name]
    return response
