"""A run: an immutable piece of a state table, sorted by hash and indexed by expiry.

It is laid out so that it can be searched where it lies, mapped into memory. After a row's own
columns come its key's hash, its expiry, its id, and whether it is the tombstone of that id.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from .versions import ALWAYS, NEVER

HASH, EXPIRY, ID, _DEAD = "hash", "expiry", "id", "dead"
# The index: the expiries in ascending order, and the row of each.
_INDEX = ("sorted_expiry", "row_by_expiry")


def numbers(column: Any) -> Any:
    """A column of int64 without nulls, for numpy. Arrow's own conversions would import pandas."""
    chunks = [chunk for chunk in getattr(column, "chunks", [column]) if len(chunk)]
    parts = [np.frombuffer(c.buffers()[1], "int64", len(c), 8 * c.offset) for c in chunks]
    return parts[0] if len(parts) == 1 else np.concatenate([np.empty(0, "int64"), *parts])


def column_of(values: Any) -> Any:
    """The inverse of `numbers`."""
    packed = np.ascontiguousarray(values, "int64")
    return pa.Array.from_buffers(pa.int64(), len(packed), [None, pa.py_buffer(packed)])


def numbered(rows: Any, start: int) -> Any:
    """Rows with one more column, which counts them."""
    return rows.append_column("number", column_of(np.arange(start, start + len(rows))))


def chosen(rows: Any, mask: Any) -> Any:
    """The rows at which a numpy mask is true."""
    return rows if mask.all() else rows.take(column_of(np.flatnonzero(mask)))


def marked(rows: Any, *, dead: bool) -> Any:
    """Rows as a run holds them: as themselves, or as their tombstones."""
    if dead:
        own = [pa.nulls(len(rows), kind) for kind in rows.schema.types[:-3]]
        rows = pa.Table.from_arrays([*own, *rows.columns[-3:]], schema=rows.schema)
    return rows.append_column(_DEAD, column_of(np.full(len(rows), dead)))


def cancelled(rows: Any) -> Any:
    """Marked rows without each pair of a row and its tombstone."""
    dead, ids = numbers(rows[_DEAD]) != 0, numbers(rows[ID])
    if not dead.any():
        return rows
    return chosen(rows, ~np.isin(ids, np.intersect1d(ids[dead], ids[~dead], assume_unique=True)))


def living(rows: Any) -> Any:
    """Of marked rows, those that have no tombstone among them, in the order of their arrival."""
    rows = cancelled(rows)
    alive = np.flatnonzero(numbers(rows[_DEAD]) == 0)
    order = np.argsort(numbers(rows[ID])[alive])
    return rows.drop_columns(_DEAD).take(column_of(alive[order]))


class Run:
    """Rows that expire at or before `floor` have been evicted, which takes no writing."""

    def __init__(self, indexed: Any, floor: int = ALWAYS) -> None:
        self.indexed = indexed
        self.floor = floor
        self._rows = indexed.drop_columns(list(_INDEX))
        self._expiries, self._by_expiry = (numbers(indexed[name]) for name in _INDEX)

    @classmethod
    def of(cls, parts: Sequence[Any]) -> "Run":
        """A run of some tables of marked rows."""
        rows = cancelled(pa.concat_tables(parts))
        rows = rows.take(column_of(np.argsort(numbers(rows[HASH]), kind="stable")))
        expiries = numbers(rows[EXPIRY])
        order = np.argsort(expiries, kind="stable")
        for name, values in zip(_INDEX, (expiries[order], order), strict=True):
            rows = rows.append_column(name, column_of(values))
        return cls(rows.combine_chunks())

    def __len__(self) -> int:
        return len(self._expiries) - self._up_to(self.floor)

    def with_hashes(self, wanted: Any) -> Any:
        """The marked rows that have one of some distinct hashes."""
        hashes = numbers(self._rows[HASH])
        starts = hashes.searchsorted(wanted, "left")
        counts = hashes.searchsorted(wanted, "right") - starts
        places = np.repeat(starts - (counts.cumsum() - counts), counts) + np.arange(counts.sum())
        return self._rows.take(column_of(places[numbers(self._rows[EXPIRY])[places] > self.floor]))

    def expiring(self, bound: int = NEVER) -> Any:
        """The marked rows that expire at or before a bound."""
        places = self._by_expiry[self._up_to(self.floor) : self._up_to(bound)]
        if len(places) == len(self._rows):
            return self._rows
        return self._rows.take(column_of(np.sort(places)))

    def _up_to(self, bound: int) -> int:
        return int(self._expiries.searchsorted(bound, "right"))
