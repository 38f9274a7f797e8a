"""One run of a query: the thread that fires its triggers, and what other threads may ask of it."""

import collections
import math
import os
import shutil
import threading
import time
import traceback
import uuid
from typing import Any, NamedTuple, Protocol

from ..actors.logs import job_log
from ..api.engine.sites import THREAD_SITE, call_site
from ..api.methods.job_control import tags_of
from ..configs.sql_table import IDLE_EVENT_INTERVAL, RECENT_PROGRESS
from ..errors import PySparkException, StreamingQueryException
from ..scheduler.graph import Job
from ..ui import records
from .batches import Definition, MicroBatches
from .progress import Report
from .triggers import Trigger, Until, poll_delay_s

# A timeout in processing time asks for one batch after another, with or without rows.
_EMPTY_BATCH_GAP_S = 0.5
_CANCEL_AGAIN_S = 0.05


class Status(NamedTuple):
    message: str
    isDataAvailable: bool = False
    isTriggerActive: bool = False


class Watcher(Protocol):
    """Called on the query's thread."""

    def progressed(self, run: "Run", progress: dict[str, Any]) -> None: ...

    def idled(self, run: "Run") -> None: ...

    def ended(self, run: "Run") -> None: ...


class Run:
    """Holds its checkpoint from when it is made until it has ended."""

    def __init__(
        self, query: Definition, name: str | None, trigger: Trigger, *, is_temporary: bool
    ) -> None:
        self.name = name
        self.run_id = str(uuid.uuid4())
        self.status = Status("Initializing sources")
        self.error: StreamingQueryException | None = None
        # What the error says of its cause.
        self.failure: str | None = None
        self.is_active = True
        self._context = query.engine.context
        self._temporary = query.folder if is_temporary else None
        self._trigger = trigger
        self._idle_event_s = query.context.settings[IDLE_EVENT_INTERVAL]
        self._recent: collections.deque[dict[str, Any]] = collections.deque(
            maxlen=query.context.settings[RECENT_PROGRESS]
        )
        self._last_started = self._last_reported = -math.inf
        # Guards the next four, and tells of their changes.
        self._changed = threading.Condition()
        self._is_stopping = self._has_ended = False
        # How many calls of `catch_up` there have been, and how many of them have their answer.
        self._asked = self._answered = 0
        try:
            self.batches = MicroBatches(query, self.run_id)
        except BaseException:
            self._remove_temporary()
            raise
        self.id = self.batches.checkpoint.id
        self._pid = os.getpid()
        self._thread: threading.Thread | None = None

    def start(self, watcher: Watcher) -> None:
        """Fire the first trigger. Jobs get the local properties of the calling thread."""
        self._watcher = watcher
        sources = tuple(table.describe() for table in self.batches.tables)
        sink, name = self.batches.sink.description, self.name or ""
        self._emit(records.StreamStarted(time.time(), self.run_id, self.id, name, sources, sink))
        thread = threading.Thread(
            target=self._run,
            args=[dict(self._context._session.properties), call_site()],
            name=f"minispark-stream-{name or self.id}",
            daemon=True,
        )
        thread.start()
        self._thread = thread

    def recent(self) -> list[dict[str, Any]]:
        """The latest reports, oldest first."""
        with self._changed:
            return list(self._recent)

    def wait(self, timeout_s: float | None) -> bool:
        """Whether the run has ended in time. Raises its error."""
        self._refuse_own_thread()
        with self._changed:
            has_ended = self._changed.wait_for(lambda: self._has_ended, timeout_s)
        if has_ended and self.error:
            raise self.error
        return has_ended

    def catch_up(self) -> None:
        """Wait until a trigger that starts after now has found no new row. Raises as `wait`."""
        self._refuse_own_thread()
        with self._changed:
            self._asked = number = self._asked + 1
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._answered >= number or self._has_ended)
        if self.error:
            raise self.error

    def stop(self, patience_s: float = math.inf) -> None:
        """Cancel the batch that is running, and wait for the end.

        A user's function has to return.
        """
        if os.getpid() != self._pid:  # A forked copy of the driver owns nothing.
            return
        with self._changed:
            self._is_stopping = True
            self._changed.notify_all()
        thread, deadline = self._thread, time.monotonic() + patience_s
        if thread is None or thread is threading.current_thread():
            return
        while thread.is_alive() and time.monotonic() < deadline:
            self._context._session.cancel(self._interrupts, "The streaming query was stopped.")
            thread.join(_CANCEL_AGAIN_S)

    def _interrupts(self, job: Job) -> bool:
        is_own = self.run_id in tags_of(job)
        self.batches.is_interrupted |= is_own
        return is_own

    def _refuse_own_thread(self) -> None:
        if self._thread is threading.current_thread():
            raise PySparkException("A query cannot wait for itself, as its sink has asked it to.")

    def _run(self, properties: dict[str, str], site: str) -> None:
        THREAD_SITE.set(site)
        self._context._session.properties.update(properties)
        self._context.setJobGroup(self.run_id, self.name or self.id, interruptOnCancel=True)
        self._context.addJobTag(self.run_id)
        self._context.setLocalProperty("sql.streaming.queryId", self.id)
        try:
            try:
                self._fire_triggers()
            finally:
                self.batches.close()
        except BaseException as error:
            was_cut_short = self.batches.is_interrupted or self._context._session.stopped
            if not (self._is_stopping and was_cut_short):
                self._fail(error)
        finally:
            self._end()

    def _fire_triggers(self) -> None:
        batches, until = self.batches, self._trigger.until
        batches.release_input()
        for source in batches.sources if until is not Until.STOPPED else ():
            source.stop_at_available(in_one_batch=until is Until.ONE_BATCH)
        last_data = time.monotonic()
        empty_batch_due = math.inf if until is Until.ONE_BATCH else 0.0
        while not self._is_stopping:
            asked, is_replay = self._asked, batches.checkpoint.unfinished is not None
            report = self._fire(batches.needs_batch and time.monotonic() >= empty_batch_due)
            if until is Until.ONE_BATCH:
                return
            is_caught_up = not (report.has_data or is_replay)
            if not is_caught_up:
                last_data, empty_batch_due = time.monotonic(), 0.0
            elif until is Until.CAUGHT_UP:
                return
            elif report.has_run and not self._trigger.interval_s:
                empty_batch_due = time.monotonic() + _EMPTY_BATCH_GAP_S
            self._rest(report, asked if is_caught_up else None, time.monotonic() - last_data)

    def _fire(self, even_if_empty: bool) -> Report:
        report = Report(self.batches.next_id)
        self.status = self.status._replace(isTriggerActive=True)
        if batch := self.batches.next_batch(report, even_if_empty=even_if_empty):
            has_data = batch.start != batch.end
            doing = "Processing new data" if has_data else "No new data but cleaning up state"
            self.status = Status(doing, has_data, isTriggerActive=True)
            self._context.setJobDescription(f"{self.name or self.id}, batch {batch.id}")
            self._context.setLocalProperty("streaming.sql.batchId", str(batch.id))
            self.batches.run(batch, report)
        report.finish()
        self._publish(report)
        return report

    def _rest(self, report: Report, answered: int | None, idle_s: float) -> None:
        """Wait for the next trigger.

        If this one found nothing, that is the answer to some calls.
        """
        if self._trigger.interval_s:
            delay_s = self._trigger.delay_s(report.started, time.time())
            self.status = Status("Waiting for next trigger", report.has_data)
        elif answered is None:
            return
        else:
            delay_s = poll_delay_s(idle_s, 0 if report.has_run else report.seconds)
            self.status = Status("Waiting for data to arrive")
        with self._changed:
            if answered is not None and answered > self._answered:
                self._answered = answered
                self._changed.notify_all()
            self._changed.wait_for(self._is_wanted_early, max(delay_s, 0))

    def _is_wanted_early(self) -> bool:
        return self._is_stopping or (self._asked > self._answered and not self._trigger.interval_s)

    def _publish(self, report: Report) -> None:
        """As in Spark, a trigger that ran no batch is reported only now and then."""
        since_last_s, self._last_started = report.started - self._last_started, report.started
        quiet_s = time.monotonic() - self._last_reported
        if not report.has_run and quiet_s < self._idle_event_s:
            return
        self._last_reported = time.monotonic()
        progress = {"id": self.id, "runId": self.run_id, "name": self.name}
        fields = progress | report.as_json(self.batches.sink.description, since_last_s)
        with self._changed:
            self._recent.append(fields)
        if report.has_run:
            self._emit(records.StreamProgressed(time.time(), self.run_id, report.for_ui()))
            self._watcher.progressed(self, fields)
        elif quiet_s < math.inf:
            self._watcher.idled(self)

    def _fail(self, cause: BaseException) -> None:
        reason = str(cause) if isinstance(cause, PySparkException) else describe(cause)
        self.failure = reason
        self.error = StreamingQueryException(
            "STREAM_FAILED",
            f"Query [id = {self.id}, runId = {self.run_id}] terminated with exception: {reason}",
        )
        self.error.__cause__ = cause
        job_log.error("The streaming query %s has failed: %s", self.name or self.id, reason)

    def _end(self) -> None:
        self._remove_temporary()
        failure = self.failure
        self.status = Status(f"Terminated with exception: {failure}" if failure else "Stopped")
        self._emit(records.StreamEnded(time.time(), self.run_id, failure))
        self.is_active = False
        self._watcher.ended(self)
        with self._changed:
            self._has_ended = True
            self._changed.notify_all()

    def _remove_temporary(self) -> None:
        if self._temporary:
            shutil.rmtree(self._temporary, ignore_errors=True)

    def _emit(self, record: records.Record) -> None:
        self._context._session.monitor.emit(record)


def describe(error: BaseException) -> str:
    """The type and the text of an error."""
    return "".join(traceback.format_exception_only(error)).strip()
