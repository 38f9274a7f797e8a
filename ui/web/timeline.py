"""When each task of a stage ran, in lanes by executor. Places are percentages of the width."""

import heapq
import math
from typing import NamedTuple

from ..task_table import TaskStatus, TaskTable

# With more attempts than this, neighbours that are alike are drawn as one bar.
_MAX_BARS = 1200
_MICROSECONDS = 1e6
_TICKS = 6
_TONES: dict[int, str] = {
    TaskStatus.RUNNING: "running",
    TaskStatus.SUCCESS: "good",
    TaskStatus.FAILED: "bad",
    TaskStatus.KILLED: "warn",
}


class Bar(NamedTuple):
    lane: int
    left: float
    width: float
    tone: str
    # The first of its tasks, and how many it stands for.
    task_id: int
    tasks: int
    seconds: float


class Track(NamedTuple):
    """What one executor did."""

    executor: str
    lanes: int
    bars: list[Bar]
    attempts: int
    seconds: float


class Timeline(NamedTuple):
    tracks: list[Track]
    # The place of each mark on the axis, and its seconds from the start.
    ticks: list[tuple[float, float]]


def timeline(tasks: TaskTable, now: float) -> Timeline:
    """The picture's size is bounded, however many tasks there are."""
    ids, starts, statuses = tasks.column("id"), tasks.column("started"), tasks.column("status")
    if not ids:
        return Timeline([], [])
    ends = [start + length for start, length in zip(starts, tasks.column("duration"), strict=True)]
    ends[tasks.ended :] = [max(int(now * _MICROSECONDS), each) for each in starts[tasks.ended :]]
    tones = [
        "again" if recomputes and status == TaskStatus.SUCCESS else _TONES[status]
        for status, recomputes in zip(statuses, tasks.column("recomputes"), strict=True)
    ]
    origin = min(starts)
    span = max(max(ends) - origin, 1)

    lanes: list[list[list[int]]] = [[] for _ in tasks.executors]
    # For each executor, a heap of when each lane is free.
    free: list[list[tuple[int, int]]] = [[] for _ in tasks.executors]
    executors = tasks.column("executor")
    for at in sorted(range(len(ids)), key=starts.__getitem__):
        own, heap = lanes[executors[at]], free[executors[at]]
        if heap and heap[0][0] <= starts[at]:
            lane = heap[0][1]
            heapq.heapreplace(heap, (ends[at], lane))
            own[lane].append(at)
        else:
            heapq.heappush(heap, (ends[at], len(own)))
            own.append([at])
    grain = span * sum(map(len, lanes)) / _MAX_BARS if len(ids) > _MAX_BARS else -1

    def bars(lane: int, positions: list[int]) -> list[Bar]:
        # A task that is longer than the grain stays alone, so a straggler is always seen.
        runs: list[list[int]] = []
        open_runs: dict[str, list[int]] = {}
        for at in positions:
            run = open_runs.get(tones[at])
            if run and ends[at] - starts[run[0]] <= grain:
                run.append(at)
            else:
                runs.append([at])
                open_runs[tones[at]] = runs[-1]
        # What went wrong is drawn last, and so on top.
        runs.sort(key=lambda run: tones[run[0]] != "good")
        return [bar(lane, run) for run in runs]

    def bar(lane: int, run: list[int]) -> Bar:
        start, length = starts[run[0]], ends[run[-1]] - starts[run[0]]
        left, width = 100 * (start - origin) / span, 100 * length / span
        return Bar(lane, left, width, tones[run[0]], ids[run[0]], len(run), length / _MICROSECONDS)

    tracks = [
        Track(
            executor,
            len(own),
            [each for lane, positions in enumerate(own) for each in bars(lane, positions)],
            sum(map(len, own)),
            sum(ends[at] - starts[at] for positions in own for at in positions) / _MICROSECONDS,
        )
        for executor, own in zip(tasks.executors, lanes, strict=True)
        if own
    ]
    tracks.sort(key=lambda track: (len(track.executor), track.executor))
    return Timeline(tracks, _ticks(span / _MICROSECONDS))


def _ticks(seconds: float) -> list[tuple[float, float]]:
    unit = 3600 if seconds > 3600 * _TICKS else 60 if seconds > 60 * _TICKS else 1
    power = unit * 10 ** math.floor(math.log10(seconds / unit / _TICKS))
    step = next(power * n for n in (1, 2, 5, 10) if seconds / (power * n) <= _TICKS + 1)
    # A mark at the very end would have no room for its label.
    return [(100 * n * step / seconds, n * step) for n in range(int(0.94 * seconds / step) + 1)]
