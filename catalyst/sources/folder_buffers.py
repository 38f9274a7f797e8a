"""Gathers a task's rows by folder, in their order, within a fixed amount of memory.

What does not fit goes to a scratch file. So a folder gets one file with full row groups, however
many folders there are, and no file stays open meanwhile.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from ...configs.units import MIB
from ...storage.spill import Workspace
from ..execution.layout import decode
from .partition_folders import folder_name

_MIN_HELD_BYTES = 16 * MIB
_MAX_HELD_BYTES = 192 * MIB
# Rows are dealt out in runs, which are long enough to give each folder a slice worth handling.
_MIN_RUN_ROWS = 32 * 1024
_RUN_ROWS_PER_FOLDER = 512
_MAX_RUN_BYTES = 32 * MIB


class FolderBuffers:
    """`values` are positions in the batches. So are `keys`, each with its column's name."""

    def __init__(
        self, values: Sequence[int], keys: Sequence[tuple[str, int]], workspace: Workspace
    ) -> None:
        self._values = values
        self._keys = keys
        self._workspace = workspace
        self._room = min(max(workspace.memory.sure_share // 2, _MIN_HELD_BYTES), _MAX_HELD_BYTES)
        self._held: dict[str, list[Any]] = {}
        self._held_bytes = 0
        # The offset and the length of each batch in the scratch file.
        self._spilled: dict[str, list[tuple[int, int]]] = {}
        self._scratch: BinaryIO | None = None
        self._schema: Any = None
        self._names: dict[tuple[object, ...], str] = {}

    def add_all(self, batches: Iterable[Any]) -> None:
        """Take in a partition."""
        run, rows, size = [], 0, 0
        for batch in batches:
            run.append(batch)
            rows, size = rows + batch.num_rows, size + batch.nbytes
            enough = max(_MIN_RUN_ROWS, _RUN_ROWS_PER_FOLDER * len(self._held))
            if rows >= enough or size >= min(_MAX_RUN_BYTES, self._room // 2):
                self._deal(run)
                run, rows, size = [], 0, 0
        if rows:
            self._deal(run)

    def folders(self) -> list[str]:
        """The path of each folder that has rows, with a slash at its end."""
        return list(self._held)

    def take(self, folder: str) -> Iterator[Any]:
        """A folder's batches, once. Threads may take different folders at the same time."""
        for offset, length in self._spilled.pop(folder, ()):
            assert self._scratch is not None
            yield decode(os.pread(self._scratch.fileno(), length, offset), self._schema)
        yield from self._held.pop(folder)

    def _deal(self, run: list[Any]) -> None:
        if self._held_bytes >= self._room:
            self._spill()
        batch = _joined(run)
        keys = [batch.column(position) for _, position in self._keys]
        rows = batch.select(self._values)
        groups = _group_numbers(keys)
        # Small integers are sorted by counting, and stably.
        order = pc.sort_indices(groups)
        ends = pc.run_end_encode(groups.take(order)).run_ends
        if len(ends) > 1:
            rows = rows.take(order)
        stops = ends.to_pylist()
        last_rows = order.take(pc.subtract(ends, pc.sign(ends)))
        found = zip(*[key.take(last_rows).to_pylist() for key in keys], strict=True)
        for values, start, stop in zip(found, [0, *stops], stops, strict=False):
            self._held.setdefault(self._folder(values), []).append(rows.slice(start, stop - start))
        self._schema = rows.schema
        self._held_bytes += rows.nbytes

    def _folder(self, values: tuple[object, ...]) -> str:
        if values not in self._names:
            self._names[values] = "".join(
                f"{folder_name(name, None if value is None else str(value))}/"
                for (name, _), value in zip(self._keys, values, strict=True)
            )
        return self._names[values]

    def _spill(self) -> None:
        if self._scratch is None:
            _, self._scratch = self._workspace.create()
        for folder, batches in self._held.items():
            for batch in batches:
                data = batch.serialize()
                self._spilled.setdefault(folder, []).append((self._scratch.tell(), len(data)))
                self._workspace.spilled_bytes += self._scratch.write(data)
            batches.clear()
        self._scratch.flush()
        self._held_bytes = 0


def _joined(batches: list[Any]) -> Any:
    return batches[0] if len(batches) == 1 else pa.concat_batches(batches)


def _group_numbers(keys: Sequence[Any]) -> Any:
    """A small number for each row, the same for those that have the same keys."""
    groups = _numbered(keys[0])
    for key in keys[1:]:
        own = _numbered(key).cast(pa.int64())
        pairs = pc.add(pc.multiply(groups.cast(pa.int64()), pc.count(own)), own)
        groups = _numbered(pairs)
    return groups


def _numbered(values: Any) -> Any:
    return pc.dictionary_encode(values, null_encoding="encode").indices
