"""One partition of a state table, as a task sees it: a log-structured merge tree of runs.

Every operation costs what it touches, times the logarithm of the table's size.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from ...catalyst.execution.layout import arrow_schema
from ...catalyst.types import DataType
from .run_files import RunFiles
from .runs import EXPIRY, HASH, ID, Run, column_of, living, marked, numbers
from .versions import NEVER, RunFile, TableVersion

# Each run is kept this many times as long as the next, so there are few, and a row is seldom moved.
_GROWTH = 2
# Writing so few rows again costs less than opening another file.
_FEW_ROWS = 512


class StateTable:
    """Rows that are found by the hash of their key. A key may have many; keys may share a hash.

    The Arrow tables that it gives have the columns c0, c1, ..., then `hash`, `expiry` and `id`, all
    int64, and their rows are in the order in which they were added. A change is seen at once.
    """

    def __init__(self, types: Sequence[DataType], version: TableVersion, files: RunFiles) -> None:
        fields = [*arrow_schema(types), *[(name, pa.int64()) for name in (HASH, EXPIRY, ID)]]
        self._schema = pa.schema(fields)
        self._files = files
        self._stored = [(files.open(file), file) for file in version.runs]
        self._fresh: list[Run] = []
        self._pending: list[Any] = []
        self.next_id = version.next_id
        self.row_count = version.rows

    def get(self, hashes: Any) -> Any:
        """The rows that have one of the hashes in a column. The caller compares the keys."""
        wanted = np.unique(numbers(hashes))
        return self._living(run.with_hashes(wanted) for run in self._runs())

    def all(self) -> Any:
        """Every row."""
        return self._living(run.expiring() for run in self._runs())

    def add(self, columns: Sequence[Any], hashes: Any, expiries: Any = None) -> None:
        """Add rows. An expiry is a timestamp or its microseconds; a row with none stays."""
        if not (count := len(hashes)):
            return
        ids = column_of(np.arange(self.next_id, self.next_id + count))
        ends = column_of(np.full(count, NEVER) if expiries is None else micros(expiries))
        rows = pa.Table.from_arrays([*columns, hashes, ends, ids], schema=self._schema)
        self._pending.append(marked(rows, dead=False))
        self.next_id += count
        self.row_count += count

    def remove(self, rows: Any) -> None:
        """Remove rows that `get` or `all` has given, each once."""
        if len(rows):
            self._pending.append(marked(rows, dead=True))
            self.row_count -= len(rows)

    def evict(self, bound_us: int) -> Any:
        """Remove the rows that expire at or before a moment, and give them."""
        runs = self._runs()
        evicted = self._living(run.expiring(bound_us) for run in runs)
        for run in runs:
            run.floor = max(run.floor, bound_us)
        self.row_count -= len(evicted)
        return evicted

    def commit(self, batch_id: int) -> TableVersion:
        """Write the changes as one file, together with the newest runs if those are short."""
        stored = [(run, file) for run, file in self._stored if len(run) and self.row_count]
        parts = [*[run.expiring() for run in self._fresh], *self._pending]
        length = sum(map(len, parts)) if self.row_count else 0
        while length and stored and len(stored[-1][0]) <= max(_GROWTH * length, _FEW_ROWS):
            parts.append(stored.pop()[0].expiring())
            length += len(parts[-1])
        files: list[RunFile] = [file._replace(floor=run.floor) for run, file in stored]
        if length and len(merged := Run.of(parts)):
            files.append(self._files.write(merged, batch_id))
        return TableVersion(self.row_count, self.next_id, tuple(files))

    def _runs(self) -> list[Run]:
        if self._pending:
            self._fresh.append(Run.of(self._pending))
            self._pending = []
        return [*[run for run, _ in self._stored], *self._fresh]

    def _living(self, found: Iterable[Any]) -> Any:
        if parts := [part for part in found if len(part)]:
            return living(pa.concat_tables(parts))
        return pa.Table.from_batches([], self._schema)


def micros(times: Any, null: int = NEVER) -> Any:
    """A column of timestamps or of microseconds, for numpy."""
    if not times.null_count:
        return numbers(times)
    return np.where(numbers(times.is_null().cast(pa.int64())), null, numbers(times))
