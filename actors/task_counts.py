"""What a task counts for the UI. It counts batches and pieces, never one record at a time."""

from collections.abc import Sized
from typing import TypeVar

S = TypeVar("S", bound=Sized)


class TaskCounts:
    """The methods count something and pass it on, so that they can be given to `map`."""

    input_rows = input_bytes = shuffle_read_rows = shuffle_read_bytes = shuffle_write_rows = 0
    # The rows that a query's scans gave. Its RDDs hold batches, so their own count is no use.
    scanned_rows: int | None = None

    def __init__(self) -> None:
        # The rows of SQL operators, by execution, counter and partition.
        self.operators: dict[tuple[int, int, int], int] = {}

    def input_batch(self, batch: S) -> S:
        """Count rows from a file or a cache."""
        self.input_rows += len(batch)
        return batch

    def input_piece(self, piece: bytes) -> bytes:
        """Count bytes from a cache."""
        self.input_bytes += len(piece)
        return piece

    def shuffled_batch(self, batch: S) -> S:
        """Count rows from a shuffle."""
        self.shuffle_read_rows += len(batch)
        return batch

    def shuffled_pairs(self, flat: S) -> S:
        """The same, for a list that has each key and each value as an item."""
        self.shuffle_read_rows += len(flat) // 2
        return flat

    def shuffled_piece(self, piece: bytes) -> bytes:
        """Count bytes from a shuffle."""
        self.shuffle_read_bytes += len(piece)
        return piece

    def traffic(self) -> tuple[int, ...]:
        """The value of `Succeeded.traffic`."""
        numbers = (
            self.input_rows if self.scanned_rows is None else self.scanned_rows,
            self.input_bytes,
            self.shuffle_read_rows,
            self.shuffle_read_bytes,
            self.shuffle_write_rows,
        )
        return numbers if any(numbers) else ()
