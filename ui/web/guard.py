"""Who may see the pages, and what a browser may do with them."""

import hmac
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from aiohttp import web
from aiohttp.helpers import is_ip_address
from yarl import URL

if TYPE_CHECKING:
    from .tls import Certificate

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "Server": "minispark",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """Checks each request's `Host` and token."""

    def __init__(self, token: str, host: str, certificate: "Certificate | None") -> None:
        self.tls = certificate.context if certificate else None
        self._token = token
        self._names = ("localhost", host.lower(), *(certificate.names if certificate else ()))

    def check(self, request: web.Request) -> None:
        """Raise the refusal or the redirect that a request gets in place of its page."""
        port = self._checked_port(request)
        if request.path.startswith("/static/"):
            return
        # Browsers keep one set of cookies for all the ports of a host.
        cookie = f"minispark-{port}"
        # Scripts written for Spark append a path to `sc.uiWebUrl`, which ends with the token.
        linked, slash, appended = request.query.get("token", "").partition("/")
        scheme, _, bearer = request.headers.get("Authorization", "").partition(" ")
        offered = (linked, request.cookies.get(cookie, ""), bearer * (scheme.lower() == "bearer"))
        if not any(map(self._is_token, offered)):
            raise web.HTTPUnauthorized(
                text="Open the link that was printed at the start, or paste its token here.",
                headers={"WWW-Authenticate": "Bearer"},
            )
        if not self._is_token(linked):
            return
        if slash:
            path, _, query = appended.partition("?")
            target = request.url.with_path(f"/{path}").with_query(request.query)
            raise web.HTTPFound(target.update_query(query).update_query(token=linked))
        if "text/html" in request.headers.get("Accept", ""):
            # A browser is sent on without the token, so that no screen or copied link shows it.
            redirect = web.HTTPSeeOther(request.url.without_query_params("token"))
            redirect.set_cookie(
                cookie, linked, httponly=True, samesite="Lax", secure=request.secure
            )
            raise redirect

    def _is_token(self, text: str) -> bool:
        return text.isascii() and hmac.compare_digest(text, self._token)

    def _checked_port(self, request: web.Request) -> int | None:
        """A stranger's page can point its own name at this machine, but cannot be an address."""
        try:
            asked = URL.build(scheme=request.scheme, authority=request.headers.get("Host", ""))
            host, port = asked.raw_host or "", asked.port
        except ValueError:
            host, port = "", None
        if not is_ip_address(host) and not any(fnmatchcase(host, name) for name in self._names):
            raise web.HTTPMisdirectedRequest(text="These pages are not served under that name.")
        return port
