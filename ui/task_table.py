"""The task attempts of one stage, packed as integers so that 100,000 of them stay cheap."""

import enum
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from operator import add
from typing import NamedTuple

from . import records

QUANTILES = (0.0, 0.25, 0.5, 0.75, 0.95, 1.0)


class Metrics(NamedTuple):
    """What tasks have read and written. Input is from files and from cached blocks."""

    input_rows: int = 0
    input_bytes: int = 0
    shuffle_read_rows: int = 0
    shuffle_read_bytes: int = 0
    shuffle_write_rows: int = 0
    shuffle_write_bytes: int = 0
    spilled_bytes: int = 0
    result_bytes: int = 0

    def plus(self, other: Iterable[int]) -> "Metrics":
        """The sum of two."""
        return Metrics._make(map(add, self, other))


class TaskStatus(enum.IntEnum):
    """The names are those of Spark's JSON."""

    RUNNING = 0
    SUCCESS = records.SUCCESS
    FAILED = records.FAILED
    # It was cancelled, or another attempt finished first.
    KILLED = records.KILLED


class Task(NamedTuple):
    """One attempt. Times are seconds since 1970; a running task has no duration yet."""

    id: int
    partition: int
    attempt: int
    stage_attempt: int
    executor: str
    status: TaskStatus
    # Its partition had been computed before, and was lost.
    recomputes: bool
    started: float
    duration: float
    metrics: Metrics
    error: str


# Times are in microseconds here, and an executor is a position in `TaskTable.executors`.
COLUMNS = (*Task._fields[:-2], *Metrics._fields)
_WIDTH = len(COLUMNS)
_MICROSECONDS = 1e6


class TaskTable:
    """Attempts that have ended, in that order, and then those that are running."""

    def __init__(self) -> None:
        self.executors: list[str] = []
        # The cells of each running task, up to its duration.
        self.running: dict[int, list[int]] = {}
        # Attempts that were forgotten to save memory. The stage's totals still count them.
        self.dropped = 0
        self._cells = array("q")
        self._errors: dict[int, str] = {}
        self._executor_numbers: dict[str, int] = {}

    def __len__(self) -> int:
        return self.ended + len(self.running)

    def __iter__(self) -> Iterator[Task]:
        return iter(self.at(range(len(self))))

    @property
    def ended(self) -> int:
        """How many of the attempts have ended."""
        return len(self._cells) // _WIDTH

    def column(self, name: str) -> Sequence[int]:
        """One of `COLUMNS`, for every attempt: far faster than making each a `Task`."""
        position = COLUMNS.index(name)
        running = (row[position] if position < len(row) else 0 for row in self.running.values())
        return self._cells[position::_WIDTH] + array("q", running)

    def at(self, positions: Iterable[int]) -> list[Task]:
        """The attempts at some positions."""
        running, ended = list(self.running.values()), self.ended
        return [
            self._task(self._row(position) if position < ended else running[position - ended])
            for position in positions
        ]

    def select(
        self,
        *,
        status: TaskStatus | None = None,
        recomputes: bool | None = None,
        executor: str | None = None,
        stage_attempt: int | None = None,
        order: str = "id",
        descending: bool = False,
    ) -> list[int]:
        """The positions of the attempts that match, sorted by a column. Give a page to `at`."""
        number = None if executor is None else self._executor_numbers.get(executor, -1)
        conditions = {
            "status": status,
            "recomputes": recomputes,
            "executor": number,
            "stage_attempt": stage_attempt,
        }
        positions: Iterable[int] = range(len(self))
        for name, wanted in conditions.items():
            if wanted is not None:
                values = self.column(name)
                positions = [position for position in positions if values[position] == wanted]
        return sorted(positions, key=self.column(order).__getitem__, reverse=descending)

    def successful(self, name: str) -> list[int]:
        """One column of the attempts that succeeded."""
        succeeded = map(int(TaskStatus.SUCCESS).__eq__, self.column("status"))
        return list(compress(self.column(name), succeeded))

    def percentiles(self, name: str, quantiles: Sequence[float] = QUANTILES) -> list[float]:
        """Of `duration`, in seconds, or of a metric. Empty until an attempt has succeeded."""
        values = sorted(self.successful(name))
        if not values:
            return []
        picked = [values[min(int(share * len(values)), len(values) - 1)] for share in quantiles]
        return [value / _MICROSECONDS if name == "duration" else value for value in picked]

    def start(
        self,
        task_id: int,
        partition: int,
        attempt: int,
        stage_attempt: int,
        executor: str,
        recomputes: bool,
        time_us: int,
    ) -> None:
        """Add a running attempt."""
        number = self._executor_numbers.get(executor)
        if number is None:
            number = self._executor_numbers[executor] = len(self.executors)
            self.executors.append(executor)
        row = [task_id, partition, attempt, stage_attempt, number, 0, recomputes, time_us]
        self.running[task_id] = row

    def end(
        self, task_id: int, status: int, time_us: int, metrics: Sequence[int], error: str
    ) -> tuple[int, str, int, float]:
        """End a running attempt. Returns its `partition`, `executor`, `recomputes`, `duration`."""
        row = self.running.pop(task_id)
        row[5], duration_us = status, max(time_us - row[7], 0)
        row.append(duration_us)
        row += metrics
        self._cells.fromlist(row)
        if error:
            self._errors[task_id] = error
        return row[1], self.executors[row[4]], row[6], duration_us / _MICROSECONDS

    def shrink(self, size: int) -> None:
        """Keep `size` of the attempts that have ended: the newest, and failures before others."""
        statuses = self.column("status")
        by_worth = sorted(range(self.ended), key=lambda at: statuses[at] == TaskStatus.FAILED)
        kept = sorted(by_worth[max(len(by_worth) - size, 0) :])
        self.dropped += self.ended - len(kept)
        self._cells = array("q", b"".join([self._row(position).tobytes() for position in kept]))
        ids = self._cells[::_WIDTH]
        self._errors = {each: self._errors[each] for each in ids if each in self._errors}

    def _row(self, position: int) -> "array[int]":
        return self._cells[position * _WIDTH : (position + 1) * _WIDTH]

    def _task(self, row: Sequence[int]) -> Task:
        task_id, partition, attempt, stage_attempt, executor, status, recomputes, started = row[:8]
        return Task(
            task_id,
            partition,
            attempt,
            stage_attempt,
            self.executors[executor],
            TaskStatus(status),
            bool(recomputes),
            started / _MICROSECONDS,
            sum(row[8:9]) / _MICROSECONDS,
            Metrics(*row[9:]),
            self._errors.get(task_id, ""),
        )
