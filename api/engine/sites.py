"""The line of the user's script that a call into minispark came from."""

import sys

from ...actors.failures import is_engine_frame, source_line


def call_site() -> str:
    """Such as `map at /jobs/count.py:14`."""
    frame = sys._getframe()
    operation = ""
    while is_engine_frame(frame) and frame.f_back:
        operation, frame = frame.f_code.co_name, frame.f_back
    return f"{operation} at {frame.f_code.co_filename}:{frame.f_lineno}"


def with_source(site: str) -> str:
    """A site, followed by the text of its line."""
    text = source_line(site)
    return f"{site}: {text}" if text else site
