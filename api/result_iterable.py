"""The values of one key after a grouping."""

from collections.abc import Collection, Iterator
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class ResultIterable(Generic[T]):
    """It has a length and can be read many times. A huge one is read from disk each time."""

    __slots__ = ("_values",)
    index = 0

    def __init__(self, data: Collection[T]) -> None:
        self._values = data

    def __iter__(self) -> Iterator[T]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    @property
    def data(self) -> list[T]:
        """All the values, in memory."""
        return self._values if isinstance(self._values, list) else list(self._values)

    @property
    def maxindex(self) -> int:
        """The number of values."""
        return len(self)

    def __reduce__(self) -> tuple[Any, ...]:
        # Values on disk belong to the task that grouped them, and a pickle may outlive it.
        return ResultIterable, (self.data,)
