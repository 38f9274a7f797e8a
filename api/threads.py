"""Threads that take over the job group and the other local properties of their creator."""

import functools
import threading
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from .context import SparkContext

P = ParamSpec("P")
T = TypeVar("T")


def _handover() -> Callable[[], None]:
    """A function that gives its thread the properties that this thread has now."""
    context = SparkContext._active_spark_context
    properties = dict(context._session.properties) if context else {}

    def take_over() -> None:
        if context:
            context._session.properties.clear()
            context._session.properties.update(properties)

    return take_over


def inheritable_thread_target(f: Callable[P, T]) -> Callable[P, T]:
    """Wrap a function so that, on any thread, it has the local properties of the wrapping one."""
    take_over = _handover()

    @functools.wraps(f)
    def wrapped(*args: P.args, **kwargs: P.kwargs) -> T:
        take_over()
        return f(*args, **kwargs)

    return wrapped


class InheritableThread(threading.Thread):
    """A thread whose target has the local properties of the thread that starts it."""

    def __init__(self, target: Callable[..., object], *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, target=target, **kwargs)  # type: ignore[misc]

    def start(self) -> None:
        """Start the thread."""
        self._take_over = _handover()
        super().start()

    def run(self) -> None:
        """Run the target."""
        self._take_over()
        super().run()
