"""What a query reports of each trigger: Spark's JSON as a dict, and a record for the UI."""

import contextlib
import contextvars
import datetime as dt
import time
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ..ui import records
from .protocols import Offset
from .state.event_time import iso_time

# Where `DataFrame.observe` puts the rows of its metrics, by name, while a batch runs.
OBSERVED: contextvars.ContextVar[dict[str, Any]] = contextvars.ContextVar("observed")


class SourceReport(NamedTuple):
    description: str
    start: Offset
    end: Offset
    newest: Offset
    rows: int = 0


class Report:
    """Filled in as a trigger goes on."""

    def __init__(self, batch_id: int) -> None:
        self.batch_id = batch_id
        self.started = time.time()
        self._began = time.monotonic()
        self.seconds = 0.0
        self.has_run = self.has_data = False
        self.durations_ms: dict[str, int] = {}
        self.sources: Sequence[SourceReport] = ()
        self.output_rows: int | None = None
        self.event_time: dict[str, str] = {}
        self.operators: list[dict[str, Any]] = []
        self.observed: dict[str, Any] = {}

    @contextlib.contextmanager
    def timing(self, step: str) -> Iterator[None]:
        """Measure one of the steps that Spark names."""
        began = time.monotonic()
        yield
        self.durations_ms[step] = round((time.monotonic() - began) * 1000)

    def finish(self) -> None:
        """Stop the clock."""
        self.seconds = time.monotonic() - self._began

    @property
    def input_rows(self) -> int:
        """The rows of all the sources."""
        return sum(source.rows for source in self.sources)

    def as_json(self, sink: str, since_last_s: float) -> dict[str, Any]:
        """Spark's fields, but for those that name the query."""

        def rates(rows: int) -> dict[str, float]:
            return {
                "numInputRows": rows,
                "inputRowsPerSecond": rows / since_last_s if since_last_s > 0 else 0.0,
                "processedRowsPerSecond": rows / max(self.seconds, 0.001),
            }

        total_ms = round(self.seconds * 1000)
        return {
            "timestamp": timestamp(self.started),
            "batchId": self.batch_id,
            "batchDuration": total_ms,
            **rates(self.input_rows),
            "durationMs": dict(sorted({**self.durations_ms, "triggerExecution": total_ms}.items())),
            "eventTime": self.event_time,
            "stateOperators": self.operators,
            "sources": [
                {
                    "description": source.description,
                    "startOffset": source.start,
                    "endOffset": source.end,
                    "latestOffset": source.newest,
                    **rates(source.rows),
                }
                for source in self.sources
            ],
            "sink": {
                "description": sink,
                "numOutputRows": -1 if self.output_rows is None else self.output_rows,
            },
            "observedMetrics": self.observed,
        }

    def for_ui(self) -> records.Progress:
        """What the streaming page draws."""
        state = [
            sum(operator[name] for operator in self.operators)
            for name in ("numRowsTotal", "memoryUsedBytes", "numRowsDroppedByWatermark")
        ]
        text = self.event_time.get("watermark")
        # It is at 1970 until a row has been seen, which no chart should show.
        watermark = (text and dt.datetime.fromisoformat(text).timestamp()) or None
        return records.Progress(
            self.batch_id,
            self.started,
            self.seconds,
            self.input_rows,
            self.output_rows,
            state_rows=state[0],
            state_bytes=state[1],
            late_rows=state[2],
            watermark=watermark,
        )


def timestamp(seconds: float) -> str:
    """A moment as Spark's reports and events have it."""
    return iso_time(int(seconds * 1000))
