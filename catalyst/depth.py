"""Room for the recursion that deep plans need, such as a chain of a thousand `withColumn` calls."""

import contextlib
import sys
import threading
from collections.abc import Iterator

from .errors import analysis_error

# Calls from Python to Python take no C stack, and the walks over plans make no others.
_LIMIT = 30_000
_lock = threading.Lock()
_users = 0
_before = 0


@contextlib.contextmanager
def deep_recursion() -> Iterator[None]:
    """Raise the interpreter's limit for as long as any thread is inside."""
    global _users, _before
    with _lock:
        if not _users:
            _before = sys.getrecursionlimit()
            sys.setrecursionlimit(max(_before, _LIMIT))
        _users += 1
    try:
        yield
    except RecursionError:
        message = (
            "The query is nested too deeply. Cut it in two with checkpoint() or localCheckpoint()."
        )
        raise analysis_error("FAILED_TO_PARSE_TOO_COMPLEX", message) from None
    finally:
        with _lock:
            _users -= 1
            if not _users:
                sys.setrecursionlimit(_before)
