"""Statements that are ready to run, and results that are being read."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

import pyarrow as pa

from .pg_types import Field
from .requests import Request
from .wire import LIMIT_EXCEEDED, PROTOCOL_VIOLATION, SqlError

T = TypeVar("T")

# Rows are encoded so many at a time, and cancelling is noticed in between.
_SLICE_ROWS = 8192


class Action(NamedTuple):
    """Nothing happens until `run` is called. In `tag`, `{}` is the number of rows."""

    tag: str
    run: Callable[[], Iterable[pa.RecordBatch] | None]
    # None if it gives no rows.
    fields: Sequence[Field] | None = None


def formats(codes: Sequence[int], count: int) -> list[bool]:
    """Which of some values are binary. No code means text, and one is for all."""
    if len(codes) not in (0, 1, count) or not set(codes) <= {0, 1}:
        raise SqlError(PROTOCOL_VIOLATION, f"These are not the formats of {count} values.")
    return [bool(code) for code in (codes if len(codes) == count else [any(codes)] * count)]


class Portal:
    """An action with its place in its rows. `held` ones outlive their transaction."""

    def __init__(
        self, request: Request, action: Action, codes: Sequence[int] = (), *, held: bool = False
    ) -> None:
        self.request = request
        self.action = action
        self.binary = formats(codes, len(action.fields)) if action.fields else []
        self.held = held
        self._batches: Iterator[pa.RecordBatch] | None = None
        self._rest: pa.RecordBatch | None = None
        self._failed = False

    def start(self) -> Iterator[pa.RecordBatch]:
        """Run the action, the first time."""
        if self._batches is None:
            self._batches = iter(self.action.run() or ())
        return self._batches

    def take(self, limit: int | None) -> Iterator[pa.RecordBatch]:
        """The next rows."""
        if self._failed:  # Otherwise it would seem to have ended well, or skip rows.
            raise SqlError("55000", "This cursor has failed. Run its query again.")
        self._failed = True
        batches = self.start()
        while limit != 0:
            batch = next(batches, None) if self._rest is None else self._rest
            if batch is None:
                break
            count = min(batch.num_rows, _SLICE_ROWS, limit or _SLICE_ROWS)
            self._rest = batch.slice(count) if count < batch.num_rows else None
            limit = limit and limit - count
            if count:
                yield batch.slice(0, count)
        self._failed = False


class Named(Generic[T]):
    """The prepared statements or the portals of a connection. The empty name can be used again."""

    def __init__(self, what: str, limit: int, missing_state: str, taken_state: str) -> None:
        self.items: dict[str, T] = {}
        self._what = what
        self._limit = limit
        self._missing_state = missing_state
        self._taken_state = taken_state

    def __getitem__(self, name: str) -> T:
        if name not in self.items:
            raise SqlError(self._missing_state, f'{self._what} "{name}" does not exist')
        return self.items[name]

    def add(self, name: str, item: T) -> None:
        """Keep one more."""
        if name and name in self.items:
            raise SqlError(self._taken_state, f'{self._what} "{name}" already exists')
        if name and len(self.items) - ("" in self.items) >= self._limit:
            message = f"A connection can have {self._limit} {self._what}s. Close some."
            raise SqlError(LIMIT_EXCEEDED, message)
        self.items[name] = item

    def remove(self, name: str | None) -> None:
        """Forget one, which must exist, or all that have a name."""
        if name is None:
            self.items = {key: item for key, item in self.items.items() if not key}
        else:
            self[name]
            del self.items[name]
