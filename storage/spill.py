"""A task's temporary files, for data that does not fit in its memory."""

import contextlib
import itertools
import os
import shutil
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, BinaryIO

from .batches import BatchWriter, read_batches
from .chunks import read_range
from .scratch import new_file
from .sizes import batched
from .task_memory import TaskMemory

# Start and end of some batches in a spill file.
Extent = tuple[int, int]

# Runs that are merged, or buckets that are filled, at one time.
FAN = 64


class Workspace:
    """The memory and the temporary folder of one task."""

    def __init__(self, folder: str, memory: TaskMemory) -> None:
        self.folder = folder
        self.memory = memory
        self.spilled_bytes = 0
        self._numbers = itertools.count()
        self._files: list[BinaryIO] = []
        self._spool_file: SpillFile | None = None

    def create(self) -> tuple[str, BinaryIO]:
        """A new file and its path. It lasts until the task ends, unless it is moved."""
        path = new_file(self.folder, f"temp-{next(self._numbers)}")
        file = open(path, "w+b")  # noqa: SIM115
        self._files.append(file)
        return path, file

    @contextlib.contextmanager
    def temporary(self) -> Iterator[BinaryIO]:
        """A new file that gives its disk space back at the end of a block."""
        path, file = self.create()
        try:
            with file:
                yield file
        finally:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(path)

    def spool_file(self) -> "SpillFile":
        """The one file of all spools. User code may hold on to them until the task ends."""
        self._spool_file = self._spool_file or SpillFile(self)
        return self._spool_file

    def clear(self) -> None:
        """Close and remove what the task has left."""
        if self._files:
            for file in self._files:
                file.raw.close()  # type: ignore[attr-defined]  # Unflushed bytes are unwanted.
            shutil.rmtree(self.folder, ignore_errors=True)


class SpillFile:
    """Batches that are appended, and read back by extent."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.path, self._file = workspace.create()
        self._writer = BatchWriter(self._file.write)

    def append(self, batches: Iterable[object]) -> Extent:
        """Write batches one after the other. Nothing else may be appended meanwhile."""
        start = self._writer.size
        for batch in batches:
            self._writer.add(batch)
        self._file.flush()
        self._workspace.spilled_bytes += self._writer.size - start
        return start, self._writer.size

    def append_each(self, batches: Iterable[object]) -> list[Extent]:
        """Write batches so that each can be read without reading ahead."""
        return [self.append([batch]) for batch in batches]

    def read(self, extents: Iterable[Extent]) -> Iterator[Any]:
        """The batches of some extents."""
        return read_batches(_extent_pieces(self._file.fileno(), extents))

    def remove(self) -> None:
        """Give the disk space back before the task ends."""
        self._file.close()
        with contextlib.suppress(FileNotFoundError):
            os.unlink(self.path)


class Spool:
    """A growing list of values, most of which are on disk. It pickles as a reference to them."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._extents: list[Extent] = []
        self._on_disk = 0
        self.tail: list[Any] = []

    def append(self, value: Any) -> None:
        """Add a value in memory."""
        self.tail.append(value)

    def flush(self, file: SpillFile, batch_rows: int) -> None:
        """Move the values that are in memory to the end of `file`."""
        tail = self.tail
        if tail:
            starts = range(0, len(tail), batch_rows)
            self._extents.append(file.append(tail[i : i + batch_rows] for i in starts))
            self._on_disk += len(tail)
            self.tail = []

    def __len__(self) -> int:
        return self._on_disk + len(self.tail)

    def __iter__(self) -> Iterator[Any]:
        return chain(chain.from_iterable(self.batches()), self.tail)

    def batches(self) -> Iterator[list[Any]]:
        """The values that are on disk."""
        with open(self._path, "rb", buffering=0) as file:
            yield from read_batches(_extent_pieces(file.fileno(), self._extents))


def batch_bytes_for(limit: int) -> int:
    """A batch size at which `FAN` runs can be merged within `limit`."""
    return min(max(limit // (4 * FAN), 16 << 10), 1 << 20)


def _extent_pieces(descriptor: int, extents: Iterable[Extent]) -> Iterator[bytes]:
    for start, end in extents:
        yield from read_range(descriptor, start, end)


def spooled(rows: Iterable[Any], workspace: Workspace) -> Spool:
    """All of some rows, on disk, to be read any number of times."""
    file = workspace.spool_file()
    spool = Spool(file.path)
    for spool.tail, _ in batched(rows):
        spool.flush(file, len(spool.tail))
    return spool
