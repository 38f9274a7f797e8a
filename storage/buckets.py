"""Two ways to deal pairs into buckets on disk, so that each key's values end up together."""

from collections.abc import Iterator, Sequence
from itertools import repeat
from operator import mod
from typing import Any, NamedTuple

from .sizes import estimate_items
from .spill import Extent, SpillFile, Workspace
from .tables import exhaust

# A prime, so that every bit of a hash counts.
HASH_BUCKETS = 61
_MAX_ORDERED_BUCKETS = 256
# An ordered bucket has room for this many times the pairs that first brought its keys.
_GROWTH = 24
_DICT_ENTRY_BYTES = 64


class Chunk(NamedTuple):
    """Pairs of one input, as columns."""

    side: int
    keys: Sequence[Any]
    values: Sequence[Any]
    positions: Sequence[int] = ()

    def size(self) -> int:
        """Roughly its bytes."""
        return estimate_items(self.keys) + estimate_items(self.values) + 56 * len(self.keys)


class Buckets:
    """Buffers of flat rows, which are written to one file."""

    def __init__(self, workspace: Workspace, count: int, fields: int) -> None:
        self.file = SpillFile(workspace)
        self.buffered_bytes = 0
        self._extents: list[list[Extent]] = [[] for _ in range(count)]
        self._buffers: list[list[Any]] = [[] for _ in range(count)]
        self._fields = fields
        self._side = 0

    def add(self, chunk: Chunk) -> None:
        """Put each pair in its key's buffer."""
        if chunk.side != self._side:
            self.flush()
            self._side = chunk.side
        size = chunk.size()
        self._deal(chunk, size)
        self.buffered_bytes += size

    def flush(self) -> None:
        """Write the buffers."""
        for buffer, extents in zip(self._buffers, self._extents, strict=True):
            if buffer:
                extents.append(self.file.append([(self._side, buffer)]))
                buffer.clear()
        self.buffered_bytes = 0

    def read(self) -> Iterator[Iterator[Chunk]]:
        """The chunks of each bucket that has any."""
        return map(self._chunks, filter(None, self._extents))

    def _chunks(self, extents: list[Extent]) -> Iterator[Chunk]:
        for side, flat in self.file.read(extents):
            yield Chunk(side, *(flat[field :: self._fields] for field in range(self._fields)))

    def _deal(self, chunk: Chunk, size: int) -> None:
        raise NotImplementedError


class HashBuckets(Buckets):
    """Takes any number of keys. Pairs keep their positions, by which their order is restored."""

    def __init__(self, workspace: Workspace, depth: int) -> None:
        super().__init__(workspace, HASH_BUCKETS, fields=3)
        self._depth = depth

    def _deal(self, chunk: Chunk, size: int) -> None:
        # The tuple mixes the hash afresh, for keys that have agreed on a bucket before.
        hashes = map(hash, zip(chunk.keys, repeat(self._depth)) if self._depth else chunk.keys)
        targets = map(self._buffers.__getitem__, map(mod, hashes, repeat(HASH_BUCKETS)))
        rows = zip(chunk.keys, chunk.values, chunk.positions, strict=True)
        exhaust(map(list.extend, targets, rows))


class OrderedBuckets(Buckets):
    """Each bucket's keys first appear before the next one's, so no merge is needed.

    That takes a dict of the keys. Those that come once it is full go to `overflow`.
    """

    def __init__(self, workspace: Workspace, limit: int) -> None:
        super().__init__(workspace, _MAX_ORDERED_BUCKETS, fields=2)
        self.overflow = HashBuckets(workspace, depth=0)
        self.buffer_of: dict[Any, list[Any]] = {}
        self._key_room = limit * 3 // 4
        self._bucket_bytes = limit // _GROWTH + 1
        self._current = self._current_bytes = self._overflowed = 0

    def flush(self) -> None:
        super().flush()
        self.overflow.flush()

    def _deal(self, chunk: Chunk, size: int) -> None:
        keys, buffer_of = chunk.keys, self.buffer_of
        pairs = zip(keys, chunk.values, strict=True)
        if self._key_room > 0 and self._current < _MAX_ORDERED_BUCKETS:
            known, current = len(buffer_of), self._buffers[self._current]
            exhaust(map(list.extend, map(buffer_of.setdefault, keys, repeat(current)), pairs))
            if new := len(buffer_of) - known:
                self._key_room -= new * (_DICT_ENTRY_BYTES + estimate_items(keys) // len(keys))
                self._current_bytes += new * size // len(keys)
            if self._current_bytes >= self._bucket_bytes:
                self._current, self._current_bytes = self._current + 1, 0
            return
        late: list[Any] = []
        exhaust(map(list.extend, map(buffer_of.get, keys, repeat(late)), pairs))
        start, self._overflowed = self._overflowed, self._overflowed + len(late) // 2
        self.overflow.add(Chunk(chunk.side, late[0::2], late[1::2], range(start, self._overflowed)))
