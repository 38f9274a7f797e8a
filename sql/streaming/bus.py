"""Takes events to listeners, in order, so that a slow or broken listener holds up no query."""

import queue
import threading
import traceback

from ...actors.logs import job_log
from .listener import QueryTerminatedEvent, StreamingQueryListener

_MAX_WAITING = 10_000

Delivery = tuple[tuple[StreamingQueryListener, ...], str, object]


class ListenerBus:
    """Its thread starts with the first listener."""

    def __init__(self) -> None:
        self._listeners: tuple[StreamingQueryListener, ...] = ()
        self._waiting: queue.SimpleQueue[Delivery | None] = queue.SimpleQueue()
        self._thread: threading.Thread | None = None
        self._lock = threading.Lock()
        self._has_dropped = False

    def add(self, listener: StreamingQueryListener) -> None:
        """Give a listener the events from now on."""
        with self._lock:
            self._listeners += (listener,)
            if self._thread is None:
                self._thread = threading.Thread(
                    target=self._run, name="minispark-stream-listeners", daemon=True
                )
                self._thread.start()

    def remove(self, listener: StreamingQueryListener) -> None:
        """Give a listener no later event."""
        with self._lock:
            self._listeners = tuple(each for each in self._listeners if each is not listener)

    def call(self, method: str, event: object) -> None:
        """Deliver an event on this thread."""
        _deliver(self._listeners, method, event)

    def post(self, method: str, event: object) -> None:
        """Deliver an event later. The end of a query is never dropped."""
        if not self._listeners:
            return
        if self._waiting.qsize() < _MAX_WAITING or isinstance(event, QueryTerminatedEvent):
            self._waiting.put((self._listeners, method, event))
        elif not self._has_dropped:
            self._has_dropped = True
            job_log.warning("A streaming listener is too slow, so it misses progress events.")

    def close(self, patience_s: float) -> None:
        """Deliver what is waiting, and end the thread."""
        self._waiting.put(None)
        if self._thread and self._thread is not threading.current_thread():
            self._thread.join(patience_s)

    def _run(self) -> None:
        while delivery := self._waiting.get():
            _deliver(*delivery)


def _deliver(listeners: tuple[StreamingQueryListener, ...], method: str, event: object) -> None:
    for listener in listeners:
        try:
            getattr(listener, method)(event)
        except (Exception, SystemExit):
            name = type(listener).__name__
            job_log.error("%s.%s has failed.\n%s", name, method, traceback.format_exc())
