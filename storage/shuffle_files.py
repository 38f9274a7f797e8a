"""A map task's output: segments of chunks, then their index, in one file.

One rename publishes both. The index is the offset of each segment and of the last one's end.
"""

import functools
import os
import random
import struct
import threading
import zlib
from array import array
from collections.abc import Iterable, Iterator

from ..errors import CorruptDataError
from .batches import BatchWriter
from .chunks import decode_chunks, read_range
from .scratch import new_file
from .spill import Workspace

INDEX_CACHE_BYTES = 20 << 20

# The number of offsets, and their CRC-32.
_FOOTER = struct.Struct("<II")
_ENTRY_OVERHEAD_BYTES = 300
# With this many indexes, and whenever they have doubled, those of removed shuffles are dropped.
_FIRST_SWEEP = 100

# The task that wrote a file, and a slice of its segments: start, stop and step.
Wanted = tuple[int, int, int | None, int]


def shuffle_folder(host_folder: str, shuffle_id: int) -> str:
    """Where a host keeps the files of one shuffle."""
    return os.path.join(host_folder, f"shuffle-{shuffle_id}")


class SegmentWriter:
    """Writes the output of one map task."""

    def __init__(self, workspace: Workspace) -> None:
        self._path, self._file = workspace.create()
        self._writer = BatchWriter(self._file.write)
        self._offsets = array("Q", [0])
        self._layout = 0

    def add_segment(self, batches: Iterable[object]) -> None:
        """Write the next segment, which may be empty."""
        for batch in batches:
            self._writer.add(batch)
            self._layout = zlib.crc32(len(self._offsets).to_bytes(8), self._layout)
        self._offsets.append(self._writer.size)

    def publish(self, folder: str, task_id: int) -> tuple[int, int]:
        """Make the file visible under its task's id. Returns its size and its fingerprint."""
        index = self._offsets.tobytes()
        self._file.write(index + _FOOTER.pack(len(self._offsets), zlib.crc32(index)))
        self._file.close()
        os.rename(self._path, new_file(folder, str(task_id)))
        # The same batches for other reducers are different output.
        return self._writer.size, self._layout << 32 | self._writer.fingerprint


def read_index(descriptor: int) -> "array[int]":
    """The checked offsets of an open shuffle file."""
    size = os.fstat(descriptor).st_size
    if size < _FOOTER.size:
        raise CorruptDataError("the index is missing")
    count, checksum = _FOOTER.unpack(b"".join(read_range(descriptor, size - _FOOTER.size, size)))
    start = size - _FOOTER.size - 8 * count
    if count == 0 or start < 0:
        raise CorruptDataError("the index is garbled")
    running = 0
    for piece in read_range(descriptor, start, size - _FOOTER.size):  # Before it is allocated.
        running = zlib.crc32(piece, running)
    if running != checksum:
        raise CorruptDataError("the index fails its checksum")
    offsets = array("Q", b"".join(read_range(descriptor, start, size - _FOOTER.size)))
    if offsets[0] or offsets[-1] != start or sorted(offsets) != offsets.tolist():
        raise CorruptDataError("the index does not match the data")
    return offsets if start >> 32 else array("I", offsets)


class ShuffleFiles:
    """Reads segments. It remembers indexes, so an empty segment costs no I/O."""

    def __init__(self, cache_bytes: int = INDEX_CACHE_BYTES) -> None:
        self._cache_bytes = cache_bytes
        self._indexes: dict[str, array[int]] = {}
        self._paths: list[str] = []
        self._random = random.Random(0)
        self._lock = threading.Lock()
        self.cached_bytes = 0
        self._sweep_at = _FIRST_SWEEP

    def read(self, folder: str, wanted: Wanted, skip: int = 0) -> Iterator[bytes]:
        """The bytes of some segments of one file, less the first `skip`."""
        task_id, *segments = wanted
        path = f"{folder}/{task_id}"  # This runs for every pair of a map and a reducer.
        offsets = self._index(path)
        ranges: list[tuple[int, int]] = []
        for segment in range(len(offsets) - 1)[slice(*segments)]:
            start, end = offsets[segment], offsets[segment + 1]
            skipped = min(skip, end - start)
            skip -= skipped
            if ranges and ranges[-1][1] == start:
                ranges[-1] = (ranges[-1][0], end)
            elif start + skipped < end:
                ranges.append((start + skipped, end))
        if ranges:
            with open(path, "rb", buffering=0) as file:
                for start, end in ranges:
                    yield from read_range(file.fileno(), start, end)

    def _index(self, path: str) -> "array[int]":
        if (offsets := self._indexes.get(path)) is not None:
            return offsets
        with open(path, "rb", buffering=0) as file:
            offsets = read_index(file.fileno())
        with self._lock:
            if path not in self._indexes:
                self._indexes[path] = offsets
                self._paths.append(path)
                self.cached_bytes += _cached_size(offsets)
            if len(self._paths) >= self._sweep_at:
                self._forget_removed_shuffles()
            while self.cached_bytes > self._cache_bytes:
                self._evict()
        return offsets

    def _forget_removed_shuffles(self) -> None:
        exists = functools.cache(os.path.isdir)
        for path in self._paths:
            if not exists(os.path.dirname(path)):
                self.cached_bytes -= _cached_size(self._indexes.pop(path))
        self._paths = list(self._indexes)
        self._sweep_at = max(2 * len(self._paths), _FIRST_SWEEP)

    def _evict(self) -> None:
        # Each reducer visits every file in turn, so the least recently used is the next needed.
        paths = self._paths
        victim = self._random.randrange(len(paths))
        paths[victim], paths[-1] = paths[-1], paths[victim]
        self.cached_bytes -= _cached_size(self._indexes.pop(paths.pop()))


def _cached_size(offsets: "array[int]") -> int:
    return offsets.itemsize * len(offsets) + _ENTRY_OVERHEAD_BYTES


def damaged_files(folder: str, task_ids: Iterable[int]) -> tuple[int, ...]:
    """Which of some files are missing or fail any check. Damage seldom comes alone."""
    damaged = []
    for task_id in task_ids:
        try:
            with open(os.path.join(folder, str(task_id)), "rb", buffering=0) as file:
                end = read_index(file.fileno())[-1]
                for _ in decode_chunks(read_range(file.fileno(), 0, end)):
                    pass
        except (OSError, CorruptDataError):
            damaged.append(task_id)
    return tuple(damaged)
