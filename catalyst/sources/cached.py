"""A DataFrame whose rows are kept in the block store, or in a checkpoint."""

import functools
import threading
from typing import TYPE_CHECKING, Any

from ...api.engine.steps import PARTITION
from ...api.rdd import RDD
from ...api.storage_level import StorageLevel
from ..context import Context
from ..execution.stored_columns import encode_columns, row_count
from ..optimizer.estimates import estimate, estimated_bytes
from ..plans import ColumnFacts, Plan, Scan
from .arrow import decoded
from .source import Changing, Read, Readable, sources_in

if TYPE_CHECKING:
    from ..execution.engine import Engine
    from ..physical.exchanges import Exchanges


class CachedTable(Readable):
    """Planned when it is first read."""

    def __init__(self, engine: "Engine", plan: Plan, context: Context, level: StorageLevel) -> None:
        self.schema = plan.schema
        self.level = level
        self._engine = engine
        self._plan: Plan | None = plan
        self._context = context
        self._changing = [source for source in sources_in(plan) if isinstance(source, Changing)]
        self._versions = [source.version() for source in self._changing]
        optimized = engine.optimized(plan, context)
        known = estimate(optimized)
        self._rows, self._bytes = known.rows, estimated_bytes(optimized)
        self._facts = [known.facts(column) for column in optimized.output]
        self._stored: RDD[Any] | None = None
        self._filled = False
        self._lock = threading.RLock()

    def describe(self) -> str:
        return "InMemoryTableScan"

    def row_count(self, scan: Scan) -> float:
        return self._rows

    def facts(self, position: int) -> ColumnFacts:
        return self._facts[position]

    def read(self, scan: Scan, exchanges: "Exchanges") -> Read:
        if exchanges.run:
            self._fill()
        # For `explain` nothing is run, so one partition stands in for a table that has none yet.
        stored = self._stored or self._engine.context.range(1, numSlices=1)
        return Read(decoded(stored, scan), self._bytes, repeatable=False)

    def release(self) -> None:
        """Drop the blocks."""
        if self._stored:
            self._stored.unpersist()

    def forget(self) -> None:
        """Compute the rows anew at their next use."""
        with self._lock:
            self.release()
            self._stored, self._filled = None, False

    def follow_tables(self) -> None:
        """Forget the rows if a table of the catalog that they come from has changed."""
        versions = [source.version() for source in self._changing]
        if versions != self._versions:
            self.forget()
            self._versions = versions

    def checkpoint(self, *, local: bool, eager: bool) -> None:
        """Cut the lineage, now or at the first use."""
        stored = self._rdd()
        stored.localCheckpoint() if local else stored.checkpoint()
        self._plan = None
        if eager:
            self._fill()

    def _fill(self) -> None:
        """Compute every partition side by side, before a query reads them in fewer tasks."""
        with self._lock:
            if not self._filled:
                counts = self._rdd()._then(PARTITION, row_count)
                rows = sum(self._engine.run(counts, self._context))
                self._bytes = self._bytes * rows / max(self._rows, 1)
                self._rows, self._filled = rows, True

    def _rdd(self) -> RDD[Any]:
        with self._lock:
            if self._stored is None:
                assert self._plan is not None
                encode = functools.partial(
                    encode_columns, [field.dataType for field in self.schema]
                )
                self._stored = (
                    self._engine.batches(self._plan, self._context)
                    .mapPartitions(encode)
                    .persist(self.level)
                )
            return self._stored
