"""The steps of a micro-batch, in the order that makes a crash between any two of them harmless.

1. The sources say how far the batch goes.
2. That goes in the offset log, with the batch's time and watermarks. A restart runs it again.
3. The stateful operators write new files, and the sink writes the output under the batch's id.
4. The commit log names the new state.
5. Only then are old state and old input given up.
"""

import contextlib
import dataclasses
import time
from collections.abc import Callable
from typing import NamedTuple

from ..catalyst.context import Context
from ..catalyst.execution.engine import Engine
from ..catalyst.plans import Plan
from ..configs.sql_table import NO_DATA_BATCHES
from ..errors import JobCancelledError
from .checkpoint import Batch, Checkpoint, Commit, Shape
from .input_rows import InputRows
from .progress import OBSERVED, Report, SourceReport
from .protocols import Offset, SourceRequest, StreamSink, StreamTable, stream_scans
from .state.incremental import Incremental


class Definition(NamedTuple):
    """A query as it was when it was started."""

    engine: Engine
    context: Context
    plan: Plan
    mode: str
    # The checkpoint's resolved path.
    folder: str
    open_sink: Callable[[Checkpoint], StreamSink]


class MicroBatches:
    """One run's checkpoint, sources, state and sink. It refuses a query that cannot go on."""

    def __init__(self, query: Definition, run_id: str) -> None:
        engine, context, plan, mode, folder, open_sink = self._query = query
        self._incremental = Incremental(
            plan, mode, engine, context, Checkpoint.state_folder(folder)
        )
        scanned = dict.fromkeys(scan.source for scan in stream_scans(plan))
        self.tables = [table for table in scanned if isinstance(table, StreamTable)]
        shape = Shape([table.identity for table in self.tables], self._incremental.signature)
        # The output of the latest batch, for `explain`.
        self.last_plan: Plan | None = None
        # Set once a job of this run has been cancelled. A user's function may have hidden that.
        self.is_interrupted = False
        with contextlib.ExitStack() as opened:
            self.checkpoint = log = Checkpoint(folder, shape, run_id)
            opened.callback(log.close)
            self._incremental.restore(log.commit and log.commit.state)
            self.sources = []
            for position, table in enumerate(self.tables):
                request = SourceRequest(engine, context, log.source_folder(position))
                self.sources.append(table.open(request))
                opened.callback(self.sources[-1].close)
            self.sink = open_sink(log)
            opened.callback(self.sink.close)
            self.close = opened.pop_all().close

    @property
    def next_id(self) -> int:
        """The id of the first batch that has not been committed."""
        return self.checkpoint.commit.id + 1 if self.checkpoint.commit else 0

    @property
    def needs_batch(self) -> bool:
        """Whether the state has work to do even without new rows."""
        commit = self.checkpoint.commit
        return bool(commit and commit.needs_batch and self._query.context.settings[NO_DATA_BATCHES])

    def release_input(self) -> None:
        """Tell the sources what has been committed."""
        for source, offset in zip(self.sources, self._committed_offsets(), strict=True):
            if offset is not None:
                source.commit(offset)

    def next_batch(self, report: Report, *, even_if_empty: bool) -> Batch | None:
        """The batch that a crash has left, or else a new one, if there is reason for it."""
        log, start = self.checkpoint, self._committed_offsets()
        if log.unfinished:
            return log.unfinished
        log.check_owner()  # Sources write to the checkpoint too.
        with report.timing("latestOffset"):
            end = [source.latest_offset(at) for source, at in zip(self.sources, start, strict=True)]
        if end == start and not even_if_empty:
            report.sources = self._described(start, end, [0] * len(start))
            report.output_rows = 0
            return None
        batch = Batch(
            self.next_id,
            time.time_ns() // 1_000_000,
            start,
            end,
            previous_watermark_ms=log.batch.watermark_ms if log.batch else 0,
            watermark_ms=log.commit.next_watermark_ms if log.commit else 0,
        )
        with report.timing("walCommit"):
            log.add_batch(batch)
        return batch

    def run(self, batch: Batch, report: Report) -> None:
        """Compute a batch that is in the offset log, write its output, and commit it."""
        context = dataclasses.replace(self._query.context, now_us=batch.time_ms * 1000)
        before = self.checkpoint.commit
        with report.timing("getBatch"):
            inputs = self._inputs(batch, context)
        OBSERVED.set(report.observed)
        with report.timing("queryPlanning"):
            work = self._incremental.batch(
                batch.id,
                {table: rows.plan for table, rows in inputs.items()},
                batch.time_ms,
                batch.previous_watermark_ms,
                batch.watermark_ms,
                before and before.state,
            )
        self.last_plan = work.plan
        with report.timing("addBatch"):
            report.output_rows = self.sink.add_batch(batch.id, work.plan, context)
            outcome = work.finish()
        if self.is_interrupted:
            raise JobCancelledError("The batch was interrupted.")
        counts = [inputs[table].count() if table in inputs else 0 for table in self.tables]
        report.sources = self._described(batch.start, batch.end, counts)
        with report.timing("commitOffsets"):
            commit = Commit(batch.id, outcome.state, outcome.watermark_ms, outcome.needs_batch)
            self.checkpoint.add_commit(commit)
            self._incremental.committed(outcome.state)
            self.release_input()
        report.event_time, report.operators = outcome.event_time, outcome.operators
        report.has_run, report.has_data = True, batch.start != batch.end

    def explain(self, mode: str) -> str | None:
        """The plan of the latest batch's output."""
        engine, plan = self._query.engine, self.last_plan
        return engine.explain(plan, self._query.context, mode) if plan else None

    def _inputs(self, batch: Batch, context: Context) -> dict[StreamTable, InputRows]:
        """The rows of the sources that have some."""
        application = self._query.engine.context
        return {
            table: InputRows(
                application, source.plan(start, end, context), source.row_count(start, end)
            )
            for table, source, start, end in zip(
                self.tables, self.sources, batch.start, batch.end, strict=True
            )
            if start != end
        }

    def _committed_offsets(self) -> list[Offset]:
        log = self.checkpoint
        if log.batch is None:
            return [None] * len(self.sources)
        return log.batch.start if log.unfinished else log.batch.end

    def _described(
        self, starts: list[Offset], ends: list[Offset], counts: list[int]
    ) -> list[SourceReport]:
        return [
            SourceReport(table.describe(), start, end, source.newest_offset(), rows)
            for table, source, start, end, rows in zip(
                self.tables, self.sources, starts, ends, counts, strict=True
            )
        ]
