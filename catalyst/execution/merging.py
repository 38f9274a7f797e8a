"""Cuts two sorted streams into matching ranges of keys, holding a batch or two of each."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import Any


class _Sorted:
    def __init__(self, batches: Iterator[Any]) -> None:
        self._batches = (batch for batch in batches if batch.num_rows)
        self.current = next(self._batches, None)

    def last_key(self) -> bytes:
        return self.current.columns[-1][-1].as_py()  # type: ignore[no-any-return, union-attr]

    def up_to(self, bound: bytes) -> Iterator[Any]:
        """The rows whose key is not above `bound`. Of one key there may be any number."""
        while (batch := self.current) is not None:
            cut = bisect_right(batch.columns[-1], bound, key=lambda key: key.as_py())
            rest = cut < batch.num_rows
            self.current = batch.slice(cut) if rest else next(self._batches, None)
            if cut:
                yield batch.slice(0, cut).select(range(batch.num_columns - 1))
            if rest:
                return


def key_ranges(left: Iterator[Any], right: Iterator[Any]) -> Iterator[list[Iterator[Any]]]:
    """For each range, its rows on each side. The last column of a batch is its key, as bytes."""
    sides = [_Sorted(left), _Sorted(right)]
    while lasts := [side.last_key() for side in sides if side.current is not None]:
        parts = [side.up_to(min(lasts)) for side in sides]
        yield parts
        for part in parts:  # A join may not have needed all of a side.
            for _ in part:
                pass
