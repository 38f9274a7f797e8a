"""The line of the user's script that a call into minispark came from."""

import contextlib
import sys
from contextvars import ContextVar

from ...actors.failures import is_engine_frame, source_line

# On a thread of the engine's own, the site of the call that started it.
THREAD_SITE = ContextVar("thread_site", default="")


def call_site() -> str:
    """Such as `map at /jobs/count.py:14`."""
    frame = sys._getframe()
    operation = ""
    # contextlib stands between two frames of the engine when one enters a `contextmanager`.
    while frame.f_back and (is_engine_frame(frame) or frame.f_globals is vars(contextlib)):
        operation, frame = frame.f_code.co_name, frame.f_back
    if frame.f_globals.get("__name__") == "threading" and (site := THREAD_SITE.get()):
        return site
    return f"{operation} at {frame.f_code.co_filename}:{frame.f_lineno}"


def with_source(site: str) -> str:
    """A site, followed by the text of its line."""
    text = source_line(site)
    return f"{site}: {text}" if text else site
