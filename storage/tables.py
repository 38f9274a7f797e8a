"""In-memory tables that combine or group values by key, in the order keys first appear."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, chain, islice, repeat
from operator import add
from typing import Any, Protocol

from .sizes import BATCH_BYTES, estimate, estimate_items
from .spill import SpillFile, Spool, Workspace

# A key and what the table holds for it: one combined value, or a group for each input.
Row = tuple[Any, ...]
# Some rows, as one list for each of their fields.
Columns = list[list[Any]]

_ENTRY_BYTES = 64
_LIST_BYTES = 88


class Table(Protocol):
    """What `aggregate` needs of a table. Inputs are added one after the other."""

    def __len__(self) -> int:
        """At least the number of keys."""

    def clear(self) -> None: ...

    def add(self, side: int, keys: Sequence[Any], values: Sequence[Any]) -> None:
        """Take in pairs of one input."""

    def restore(self, rows: Sequence[Row]) -> None:
        """Take in rows that a table of this kind gave out, before anything is added."""

    def size(self) -> int:
        """A cheap upper estimate of the table's bytes."""

    def shrink(self, group_bytes: int) -> None:
        """Lower `size`: measure it better, or move groups above `group_bytes` to disk."""

    def rows(self) -> Iterable[Row]:
        """The rows. After this, the table can only be cleared."""

    def batches(self, batch_bytes: int) -> Iterator[Columns]:
        """The rows, in batches of about `batch_bytes`."""


class CombiningTable:
    """Folds the values of each key into one."""

    def __init__(
        self, create: Callable[[Any], Any] | None, merge: Callable[[Any, Any], Any]
    ) -> None:
        self._create = create
        self._merge = merge
        self._size = 0
        self.combined: dict[Any, Any] = {}

    def __len__(self) -> int:
        return len(self.combined)

    def clear(self) -> None:
        self.combined.clear()
        self._size = 0

    def add(self, side: int, keys: Sequence[Any], values: Sequence[Any]) -> None:
        size = estimate_items(keys) + estimate_items(values) + _ENTRY_BYTES * len(keys)
        self.add_pairs(zip(keys, values, strict=True), size)

    def add_pairs(self, pairs: Iterable[tuple[Any, Any]], size: int) -> None:
        """Take in pairs of about `size` bytes."""
        combined, create, merge = self.combined, self._create, self._merge
        before, missing = len(combined), object()
        if create is None:
            for key, value in pairs:
                so_far = combined.get(key, missing)
                combined[key] = value if so_far is missing else merge(so_far, value)
        else:
            for key, value in pairs:
                so_far = combined.get(key, missing)
                combined[key] = create(value) if so_far is missing else merge(so_far, value)
        self._size += size
        if create is not None and len(combined) > before:  # A zero can dwarf the values.
            self._size += (len(combined) - before) * estimate(next(reversed(combined.values())))

    def restore(self, rows: Sequence[Row]) -> None:
        self.combined.update(rows)
        self._size += estimate_items(rows)

    def size(self) -> int:
        return self._size

    def shrink(self, group_bytes: int) -> None:
        count = len(self.combined)
        sample = list(islice(self.combined.items(), 0, None, count // 64 | 1))
        self._size = sum(map(estimate, sample)) * count // (len(sample) or 1)

    def rows(self) -> Iterable[Row]:
        return self.combined.items()

    def batches(self, batch_bytes: int) -> Iterator[Columns]:
        self.shrink(0)
        step = max(len(self) * batch_bytes // (self._size or 1), 1)
        keys, values = iter(self.combined), iter(self.combined.values())
        while batch := list(islice(keys, step)):
            yield [batch, list(islice(values, step))]


class GroupingTable:
    """Lists the values of each key, for each of several inputs. A huge group goes to disk."""

    def __init__(self, sides: int, workspace: Workspace) -> None:
        self._workspace = workspace
        self._groups: list[defaultdict[Any, Any]] = [defaultdict(list) for _ in range(sides)]
        # The count and the bytes of the values that are in memory, for each input.
        self._counts = [0] * sides
        self._bytes = [0] * sides
        self._key_bytes = 0

    def __len__(self) -> int:
        return sum(map(len, self._groups))

    def clear(self) -> None:
        for groups in self._groups:
            groups.clear()

    def add(self, side: int, keys: Sequence[Any], values: Sequence[Any]) -> None:
        groups = self._groups[side]
        before = len(groups)
        for key, value in zip(keys, values, strict=True):
            groups[key].append(value)
        self._count(side, len(values), estimate_items(values))
        self._key_bytes += (len(groups) - before) * self._bytes_per_key(keys)

    def restore(self, rows: Sequence[Row]) -> None:
        keys, *sides = zip(*rows, strict=True)
        for side, groups in enumerate(sides):
            self._groups[side].update(
                (key, group) for key, group in zip(keys, groups, strict=True) if group
            )
            values = list(chain.from_iterable(map(_in_memory, groups)))
            self._count(side, len(values), estimate_items(values))
        self._key_bytes += len(keys) * self._bytes_per_key(keys)

    def size(self) -> int:
        return self._key_bytes + sum(self._bytes)

    def shrink(self, group_bytes: int) -> None:
        for side, groups in enumerate(self._groups):
            each = self._bytes_per_value(side)
            longest = group_bytes // each
            if max(map(len, groups.values()), default=0) <= longest:
                continue
            file = self._workspace.spool_file()
            for key, group in groups.items():
                if len(group) > longest:
                    moved = len(_in_memory(group))
                    groups[key] = _spooled(group, file, max(BATCH_BYTES // each, 1))
                    self._count(side, -moved, -moved * (each - 8))

    def rows(self) -> Iterable[Row]:
        return chain.from_iterable(map(self._rows_from, range(len(self._groups))))

    def _rows_from(self, side: int) -> Iterator[Row]:
        """The rows whose keys first appear in one input. They are taken out of the later ones."""
        groups = self._groups[side]
        later = [map(other.pop, groups, repeat(())) for other in self._groups[side + 1 :]]
        return zip(groups, *[repeat(())] * side, groups.values(), *later, strict=False)

    def batches(self, batch_bytes: int) -> Iterator[Columns]:
        self.shrink(batch_bytes)
        each = max(map(self._bytes_per_value, range(len(self._groups))))
        per_key = len(self._groups) * self._key_bytes // (len(self) or 1)
        first, *others = self._groups
        keys = list(first)
        sides = [list(first.values())]
        for groups in others:
            # Popping a copy leaves the keys that no earlier input has.
            unmatched = dict(groups)
            sides.append(list(map(unmatched.pop, keys, repeat(()))))
            keys += unmatched
            for side in sides[:-1]:
                side += repeat((), len(unmatched))
            sides[-1] += unmatched.values()
        weights: Iterable[int] = repeat(per_key // each + 1)
        for side in sides:
            weights = map(add, weights, map(len, side))
        totals = list(accumulate(weights, initial=0))
        start = 0
        while start < len(keys):
            end = bisect_left(totals, totals[start] + batch_bytes // each, start + 1)
            yield [column[start:end] for column in (keys, *sides)]
            start = end

    def _count(self, side: int, count: int, size: int) -> None:
        self._counts[side] += count
        self._bytes[side] += size + 8 * count

    def _bytes_per_value(self, side: int) -> int:
        return max(self._bytes[side] // (self._counts[side] or 1), 8)

    @staticmethod
    def _bytes_per_key(keys: Sequence[Any]) -> int:
        return _ENTRY_BYTES + _LIST_BYTES + estimate_items(keys) // (len(keys) or 1)


def _in_memory(group: Any) -> Sequence[Any]:
    return group.tail if isinstance(group, Spool) else group


def _spooled(group: Any, file: SpillFile, batch_rows: int) -> Spool:
    spool = group
    if not isinstance(group, Spool):
        spool = Spool(file.path)
        spool.tail = group
    spool.flush(file, batch_rows)
    return spool  # type: ignore[no-any-return]


def exhaust(calls: Iterable[object]) -> None:
    """Run an iterator for its effects, without a Python loop."""
    deque(calls, maxlen=0)
