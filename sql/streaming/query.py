"""A running query, and `spark.streams`."""

from __future__ import annotations

import threading
import time
import uuid
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn

from ...errors import (
    IllegalArgumentException,
    PySparkException,
    PySparkRuntimeError,
    StreamingQueryException,
)
from ...streaming.progress import timestamp
from ...streaming.run import Run
from ..refusals import value_error, wrong_type
from .bus import ListenerBus
from .listener import (
    QueryIdleEvent,
    QueryProgressEvent,
    QueryStartedEvent,
    QueryTerminatedEvent,
    StreamingQueryListener,
)
from .progress import StreamingQueryProgress

if TYPE_CHECKING:
    from ..session import SparkSession

# How long the end of the application waits for a user's function or listener to return.
_PATIENCE_S = 5.0


class StreamingQuery:
    """One run of a query, on a thread of its own."""

    _driver_only = True

    def __init__(self, run: Run) -> None:
        self._run = run

    def __reduce__(self) -> NoReturn:
        raise PySparkRuntimeError("A StreamingQuery can only be used on the driver.")

    def __repr__(self) -> str:
        state = "active" if self.isActive else "terminated"
        return f"<StreamingQuery name={self.name} id={self.id} runId={self.runId} {state}>"

    @property
    def id(self) -> str:
        """The same for every run from one checkpoint."""
        return self._run.id

    @property
    def runId(self) -> str:
        """Different for each run. It is also the group of the run's jobs."""
        return self._run.run_id

    @property
    def name(self) -> str | None:
        """What `queryName` was given."""
        return self._run.name

    @property
    def isActive(self) -> bool:
        """Whether it has neither stopped nor failed."""
        return self._run.is_active

    @property
    def status(self) -> dict[str, Any]:
        """What it is doing now."""
        return self._run.status._asdict()

    @property
    def recentProgress(self) -> list[StreamingQueryProgress]:
        """The reports of the latest triggers, oldest first."""
        return list(map(StreamingQueryProgress, self._run.recent()))

    @property
    def lastProgress(self) -> StreamingQueryProgress | None:
        """The latest report, if there is one."""
        recent = self._run.recent()
        return StreamingQueryProgress(recent[-1]) if recent else None

    def awaitTermination(self, timeout: float | None = None) -> bool | None:
        """Wait for its end, and raise its error. With seconds to wait, say whether it has ended."""
        has_ended = self._run.wait(_checked(timeout))
        return None if timeout is None else has_ended

    def processAllAvailable(self) -> None:
        """Wait until all that the sources have is committed.

        If more keeps coming, that is never.
        """
        self._run.catch_up()

    def stop(self) -> None:
        """Cancel the batch that is running, and wait until the query has ended."""
        self._run.stop()

    def explain(self, extended: bool = False) -> None:
        """Print the plan of the latest batch's output."""
        text = self._run.batches.explain("extended" if extended else "simple")
        print(text or "No physical plan. Waiting for data.")

    def exception(self) -> StreamingQueryException | None:
        """The error that has ended it, if one has."""
        return self._run.error


class StreamingQueryManager:
    """The queries that one session has started."""

    def __init__(self, session: SparkSession) -> None:
        self._session = session
        self._bus = ListenerBus()
        # Held while a query starts, so that two cannot take one name.
        self._starting = threading.RLock()
        # Guards the next two.
        self._changed = threading.Condition()
        self._active: dict[Run, StreamingQuery] = {}
        self._terminated: Run | None = None

    @property
    def active(self) -> list[StreamingQuery]:
        """The queries that are running."""
        with self._changed:
            return list(self._active.values())

    def get(self, id: str) -> StreamingQuery | None:
        """The running query with an id, if there is one."""
        return next((query for query in self.active if query.id == str(id)), None)

    def awaitAnyTermination(self, timeout: float | None = None) -> bool | None:
        """Wait until some query has ended since `resetTerminated`, and raise its error."""
        with self._changed:
            ended = self._changed.wait_for(lambda: self._terminated, _checked(timeout))
        if ended and ended.error:
            raise ended.error
        return None if timeout is None else bool(ended)

    def resetTerminated(self) -> None:
        """Forget the queries that have ended."""
        with self._changed:
            self._terminated = None

    def addListener(self, listener: StreamingQueryListener) -> None:
        """Tell a listener what this session's queries do."""
        if not isinstance(listener, StreamingQueryListener):
            raise wrong_type("listener", "a StreamingQueryListener", listener)
        self._end_with_application()
        listener.spark = self._session
        self._bus.add(listener)

    def removeListener(self, listener: StreamingQueryListener) -> None:
        """Stop telling a listener."""
        self._bus.remove(listener)

    def _start(self, name: str | None, prepare: Callable[[], Run]) -> StreamingQuery:
        self._end_with_application()
        with self._starting:
            if name is not None and any(query.name == name for query in self.active):
                raise IllegalArgumentException(
                    f"Cannot start query with name {name} as a query with that name is already "
                    "active in this SparkSession"
                )
            run = prepare()
            query = StreamingQuery(run)
            with self._changed:
                self._active[run] = query
        tags = self._session.sparkContext.getJobTags()
        event = QueryStartedEvent(*_ids(run), name, timestamp(time.time()), tags)
        try:
            self._bus.call("onQueryStarted", event)
        finally:
            run.start(_Watcher(self))
        return query

    def _end_with_application(self) -> None:
        application = self._session.sparkContext._session
        application.check_running()
        application.before_stop.add(self._close)

    def _close(self) -> None:
        for patience_s in (0, _PATIENCE_S):  # All are told before any is waited for.
            for query in self.active:
                query._run.stop(patience_s)
        self._bus.close(_PATIENCE_S)


class _Watcher:
    def __init__(self, manager: StreamingQueryManager) -> None:
        self._manager, self._bus = manager, manager._bus

    def progressed(self, run: Run, progress: dict[str, Any]) -> None:
        self._bus.post("onQueryProgress", QueryProgressEvent(StreamingQueryProgress(progress)))

    def idled(self, run: Run) -> None:
        self._bus.post("onQueryIdle", QueryIdleEvent(*_ids(run), timestamp(time.time())))

    def ended(self, run: Run) -> None:
        manager, cause = self._manager, run.error and run.error.__cause__
        condition = cause.getCondition() if isinstance(cause, PySparkException) else None
        event = QueryTerminatedEvent(*_ids(run), run.failure, condition)
        self._bus.post("onQueryTerminated", event)
        with manager._changed:
            del manager._active[run]
            if manager._terminated is None or run.error:
                manager._terminated = run
            manager._changed.notify_all()


def _ids(run: Run) -> tuple[uuid.UUID, uuid.UUID]:
    return uuid.UUID(run.id), uuid.UUID(run.run_id)


def _checked(timeout: float | None) -> float | None:
    if timeout is not None and not (isinstance(timeout, int | float) and timeout > 0):
        raise value_error("VALUE_NOT_POSITIVE", f"`timeout` must be positive, not {timeout!r}.")
    return timeout and min(timeout, threading.TIMEOUT_MAX)
