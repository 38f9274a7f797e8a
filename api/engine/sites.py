"""The line of the user's script that a call into minispark came from."""

import sys
from contextvars import ContextVar

from ...actors.failures import is_engine_frame, source_line

# On a thread of the engine's own, the site of the call that started it.
THREAD_SITE = ContextVar("thread_site", default="")
# These call the engine's `contextmanager`s and `cached_property`s.
_GO_BETWEENS = ("contextlib", "functools")


def call_site() -> str:
    """Such as `map at /jobs/count.py:14`."""
    frame = sys._getframe()
    operation = ""
    while frame.f_back:
        if is_engine_frame(frame):
            operation = frame.f_code.co_name
        elif frame.f_globals.get("__name__") not in _GO_BETWEENS:
            break
        frame = frame.f_back
    if frame.f_globals.get("__name__") == "threading" and (site := THREAD_SITE.get()):
        return site
    return f"{operation} at {frame.f_code.co_filename}:{frame.f_lineno}"


def with_source(site: str) -> str:
    """A site, followed by the text of its line."""
    text = source_line(site)
    return f"{site}: {text}" if text else site
