"""A streaming plan as a series of ordinary ones, with the state that joins them."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from ...catalyst import plans
from ...catalyst.context import Context
from ...catalyst.depth import deep_recursion
from ...catalyst.execution.engine import Engine
from ...catalyst.plans import Plan
from ...configs.sql_table import WATERMARK_POLICY
from ...storage.filesystems import filesystem
from ..protocols import in_place_of, is_streaming
from ..records import damaged
from .checks import Part, parts_of_stream
from .event_time import AddSeen, Seen, iso_time, noting
from .operators import Clock
from .per_batch import for_batch
from .updates import Batch, Home
from .versions import SUFFIX, Version


class Outcome(NamedTuple):
    # JSON, for the commit record.
    state: Any
    # That of the next batch.
    watermark_ms: int
    # Whether the next batch should run even if there is no data.
    needs_batch: bool
    # For the progress report: `eventTime` and `stateOperators`.
    event_time: dict[str, str]
    operators: list[dict[str, Any]]


class Incremental:
    """One run of a query. It refuses a plan that cannot stream. `folder` is for its files alone."""

    @deep_recursion()
    def __init__(
        self, plan: Plan, mode: str, engine: Engine, context: Context, folder: str
    ) -> None:
        self.engine = engine
        self.context = context
        self.root = parts_of_stream(plan, mode, context)
        parts = list(self.root.walk())
        self.stateful = [part for part in parts if part.operator]
        self.watermarked = [part for part in parts if isinstance(part.node, plans.Watermarked)]
        self.homes = [Home(engine, context, folder, n) for n in range(len(self.stateful))]
        self._folder = folder
        self._files = filesystem(folder)
        self._needed: set[str] = set()

    @property
    def signature(self) -> list[Any]:
        """JSON of what a restart must not change."""
        return [
            {
                "operator": operator.name,
                "state": [[kind.simpleString() for kind in table] for table in operator.tables],
                "meaning": operator.meaning(),
            }
            for part in self.stateful
            if (operator := part.operator)
        ]

    def restore(self, state: Any) -> None:
        """Check that the files of the last commit's state, if there is one, are all there."""
        if state is None or not self.stateful:
            return
        sizes = self._listed()
        for file in Version.from_json(state).files():
            if sizes.get(file.name) != file.size:
                problem = "has the wrong size" if file.name in sizes else "is missing"
                raise damaged(os.path.join(self._folder, file.name), problem)
            self._needed.add(file.name)

    @deep_recursion()
    def batch(
        self,
        batch_id: int,
        inputs: Mapping[Any, Plan],
        time_ms: int,
        previous_watermark_ms: int,
        watermark_ms: int,
        state: Any,
    ) -> "MicroBatch":
        """Run the stateful operators on the rows of some `StreamTable`s. The others have none."""
        if self.stateful:
            self._files.make_folders(self._folder)
        clock = Clock(batch_id, time_ms, previous_watermark_ms, watermark_ms)
        return MicroBatch(self, inputs, clock, None if state is None else Version.from_json(state))

    def committed(self, state: Any) -> None:
        """Remove the files that neither this commit nor the one before it names."""
        if self.stateful:
            named = {file.name for file in Version.from_json(state).files()}
            unused = self._listed().keys() - named - self._needed
            self._files.each(self._files.delete, [os.path.join(self._folder, n) for n in unused])
            self._needed = named

    def _listed(self) -> dict[str, int]:
        files = self._files.children(self._folder, lambda name: name.endswith(SUFFIX))
        return {os.path.basename(file.path): file.size for file in files}


class MicroBatch:
    """`plan` gives the batch's output."""

    def __init__(
        self, query: Incremental, inputs: Mapping[Any, Plan], clock: Clock, before: Version | None
    ) -> None:
        self._query = query
        self._inputs = inputs
        self._clock = clock
        self._before = before
        context = query.engine.context
        self._seen = {part: context.accumulator(Seen(), AddSeen()) for part in query.watermarked}
        self._batches: dict[Part, Batch] = {}
        self.plan = self._plan(query.root)

    def _plan(self, part: Part) -> Plan:
        node, clock = part.node, self._clock
        if not is_streaming(node):
            return node
        if isinstance(node, plans.Scan):
            rows = self._inputs.get(node.source)
            return in_place_of(node, rows) if rows else plans.Values(node.columns, ())
        inputs = [self._plan(each) for each in part.inputs]
        if isinstance(node, plans.Watermarked):
            return noting(node, inputs[0], self._seen[part])
        if part.operator is None:
            return for_batch(node.with_children(inputs), clock)
        number = self._query.stateful.index(part)
        own = clock._replace(
            late_ms=part.input_watermark(clock.late_ms),
            eviction_ms=part.input_watermark(clock.eviction_ms),
        )
        versions = self._before.operators[number] if self._before else None
        self._batches[part] = Batch(part.operator, self._query.homes[number], own, versions)
        return part.operator.run(self._batches[part], inputs)

    def finish(self) -> Outcome:
        """What the batch has led to, once its plan has been run."""
        query, now_ms = self._query, self._clock.eviction_ms
        marks = self._watermarks()
        choose = max if query.context.settings[WATERMARK_POLICY] == "MAX" else min
        next_ms = max(now_ms, choose(marks, default=0))
        batches = [self._batches[part] for part in query.stateful]
        versions = [[report.versions for report in batch.reports] for batch in batches]
        times = next((s.value.described() for s in self._seen.values() if s.value.rows), {})
        return Outcome(
            Version(versions, marks).to_json(),
            next_ms,
            any(
                batch.operator.needs_batch(batch.clock, part.input_watermark(next_ms))
                for part, batch in self._batches.items()
            ),
            {**times, "watermark": iso_time(now_ms)} if marks else {},
            [batch.progress() for batch in batches],
        )

    def _watermarks(self) -> list[int]:
        marks = self._before.watermarks_ms if self._before else []
        if len(marks) != len(self._seen):  # The query has gained or lost a `withWatermark`.
            marks = [0] * len(self._seen)
        moved = []
        for mark, (part, seen) in zip(marks, self._seen.items(), strict=True):
            assert isinstance(part.node, plans.Watermarked)
            moved.append(max(mark, seen.value.most - part.node.delay_ms))
        return moved
