"""Room for the recursion that deep plans need, such as a chain of a thousand `withColumn` calls."""

import functools
import sys
import threading
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from .errors import analysis_error

P = ParamSpec("P")
T = TypeVar("T")

# Calls from Python to Python take no C stack, and the walks over plans make no others.
_LIMIT = 30_000


class deep_recursion:
    """Raises the interpreter's limit while any thread is inside. A block, or a decorator."""

    _lock = threading.Lock()
    _users = 0
    _before = 0

    def __enter__(self) -> None:
        with self._lock:
            if not deep_recursion._users:
                deep_recursion._before = sys.getrecursionlimit()
                sys.setrecursionlimit(max(self._before, _LIMIT))
            deep_recursion._users += 1

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        with self._lock:
            deep_recursion._users -= 1
            if not deep_recursion._users:
                sys.setrecursionlimit(self._before)
        if isinstance(error, RecursionError):
            message = "The query is nested too deeply. Cut it in two with checkpoint()."
            raise analysis_error("FAILED_TO_PARSE_TOO_COMPLEX", message) from None

    def __call__(self, function: Callable[P, T]) -> Callable[P, T]:
        # contextlib's wrapper would be taken for the user's frame.
        @functools.wraps(function)
        def deep(*args: P.args, **kwargs: P.kwargs) -> T:
            with self:
                return function(*args, **kwargs)

        return deep
