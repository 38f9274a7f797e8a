"""Keeps an application's executors running on a cluster that has no master of ours.

Each executor comes with a host of its own (lone_host.py), and ends with it. The fleet decides when
to ask for one, when to try again and when to give up; a `Launcher` does the asking.
"""

import asyncio
import enum
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from ..actors.logs import job_log
from ..actors.master import MAX_FAILED_STARTS
from ..actors.runtime import Actor, Disconnected, Received, backoff_s, in_thread
from ..scheduler.cluster_manager import ExecutorGone, Grant, GrantListener
from .launcher import Ended, Launcher, RefusedError, Ticket

T = TypeVar("T")

_TICK_S = 0.25
_ASKING_INTERVAL_S = 1.0
# Pulling an image takes a while, and is no news until it has taken this long.
_SLOW_START_S = 30.0
_FIRST_BACKOFF_S = 0.25
_LONGEST_BACKOFF_S = 30.0
# Time for a command that has lost its executor to end by itself, and for the cluster to say why.
_FAREWELL_S = 5.0


class Want(NamedTuple):
    executors: int


class Seen(NamedTuple):
    """An executor has registered with the driver, or the driver has let go of it."""

    executor: str
    up: bool


class _Refused(NamedTuple):
    executor: str
    error: RefusedError


class _Waiting(NamedTuple):
    reasons: dict[str, str]


class _Remove(NamedTuple):
    executor: str


class _Timer(enum.Enum):
    TICK = enum.auto()


class _Starting(NamedTuple):
    # The setbacks that there had been when it was asked for.
    setbacks: int
    since: float


@dataclass
class _Trouble:
    """What has gone wrong since an executor last came up. A batch that fails counts once."""

    setbacks: int = 0
    # The setbacks that waiting does not mend.
    failures: int = 0
    last: str = ""


_Message = Want | Seen | Ended | _Refused | _Waiting | _Remove | _Timer


class Fleet(Actor[_Message]):
    """Tries for as long as executors are wanted, ever more slowly. Jobs give up sooner."""

    def __init__(self, launcher: Launcher, ticket: Ticket, driver: GrantListener) -> None:
        super().__init__()
        self._launcher = launcher
        self._pace = launcher.pace
        self._ticket = ticket
        self._driver = driver
        self._numbers = itertools.count(1)
        self._wanted = 0
        self._starting: dict[str, _Starting] = {}
        self._waiting: dict[str, str] = {}
        self._up: set[str] = set()
        self._leaving: set[str] = set()
        self._trouble = _Trouble()
        self._complained = False
        self._not_before = 0.0
        # Ticks are counted: time in which the script kept this loop still makes nobody late.
        self._clock = 0.0
        self._last_served = 0.0
        self._grant: Grant | None = None
        self._turn = asyncio.Lock()
        self._finishing = False
        self.every(_TICK_S, _Timer.TICK)
        self.spawn(self._ask_who_waits())

    def receive(self, msg: _Message | Received | Disconnected) -> None:
        if self._finishing:
            return
        if self._up or not self._wanted:
            self._last_served = self._clock
        match msg:
            case Want(executors):
                self._wanted = executors
                if not executors:  # The next job gets tries of its own.
                    self._trouble = _Trouble()
            case Seen(executor, True) if executor in self._starting:
                del self._starting[executor]
                self._up.add(executor)
                self._trouble = _Trouble()
                self._complained &= len(self._up) < self._wanted
            case Seen(executor, False) if executor in self._up:
                self._up.remove(executor)
                self._leaving.add(executor)
                self.after(_FAREWELL_S, _Remove(executor))
            case Ended(executor, reason):
                self._on_ended(executor, reason)
            case _Refused(executor, error) if executor in self._starting:
                self._set_back(executor, str(error), passing=error.passing)
            case _Waiting(reasons):
                self._waiting = reasons
            case _Remove(executor) if executor in self._leaving:
                self._remove(executor)
            case _Timer.TICK:
                self._clock += _TICK_S
                self._give_up_on_the_overdue()
        self._meet_demand()
        self._tell_driver(self._current_grant())

    def on_stop(self, error: BaseException | None) -> None:
        if error:
            job_log.error("The cluster manager has crashed: %r", error)
            self._tell_driver(Grant(0, 0, f"the cluster manager has crashed: {error!r}", 0))

    async def finish(self) -> None:
        """Stop, once the launcher has returned from the call that it is in."""
        self._finishing = True
        async with self._turn:
            self.stop()

    def _on_ended(self, executor: str, reason: str) -> None:
        if executor in self._starting:
            reason = reason or "ended before it had registered"
            self._set_back(executor, f"executor {executor} {reason}", passing=False)
        elif executor in self._up:
            # After the death of a machine, the driver's own connections may stay silent for long.
            self._remove(executor)
            self._driver.tell(ExecutorGone(executor, f"its executor {reason or 'has ended'}"))
        elif executor in self._leaving:
            self._remove(executor)
            if reason:
                job_log.warning("Executor %s %s.", executor, reason)

    def _set_back(self, executor: str, problem: str, *, passing: bool) -> None:
        trouble = self._trouble
        if self._starting[executor].setbacks >= trouble.setbacks:
            delay_s = backoff_s(trouble.setbacks, _FIRST_BACKOFF_S, _LONGEST_BACKOFF_S)
            self._not_before = self.loop.time() + delay_s
            trouble.setbacks += 1
            trouble.failures += not passing
            trouble.last = problem
        self._remove(executor)
        if not self._complained:
            self._complained = True
            job_log.warning("Trying again for an executor: %s.", problem)

    def _give_up_on_the_overdue(self) -> None:
        timeout_s = self._pace.start_timeout_s
        for executor, starting in list(self._starting.items()):
            if self._clock - starting.since > timeout_s:
                late = f"executor {executor} did not come up"
                self._set_back(executor, self._waiting.get(executor, late), passing=True)

    def _meet_demand(self) -> None:
        missing = self._wanted - len(self._up) - len(self._starting)
        # Those that are merely slow would be of use a moment later, so they are left to come up.
        for executor in self._stuck()[: max(-missing, 0)]:
            self._remove(executor)
        now, pace = self.loop.time(), self._pace
        # While something is wrong, one executor is enough to find out whether it still is.
        most_starting = 1 if self._trouble.setbacks else pace.max_starting or self._wanted
        count = min(missing, most_starting - len(self._starting), pace.batch_size or missing)
        if count > 0 and now >= self._not_before:
            self._not_before = now + pace.batch_delay_s
            for executor in map(str, itertools.islice(self._numbers, count)):
                self._starting[executor] = _Starting(self._trouble.setbacks, self._clock)
                self.spawn(self._start(executor))

    def _stuck(self) -> list[str]:
        """The executors that the cluster keeps waiting, newest first."""
        return [executor for executor in reversed(self._starting) if executor in self._waiting]

    def _current_grant(self) -> Grant:
        trouble, stuck = self._trouble, self._stuck()
        coming = len(self._starting) - len(stuck)
        if not (trouble.setbacks or stuck):
            count = max(self._wanted, len(self._up) + coming)
        else:
            # A further try is no promise: jobs must hear what happened to the last.
            count = len(self._up) + (0 if trouble.failures else coming)
        problem = self._waiting[stuck[0]] if stuck else trouble.last
        lacking, unserved_s = "", self._clock - self._last_served
        if self._wanted and not self._up:
            if trouble.failures >= MAX_FAILED_STARTS:
                return Grant(0, 0, f"executors fail to start: {trouble.last}", 0)
            if unserved_s > self._pace.start_timeout_s:
                late = f"none has come up in {self._pace.start_timeout_s:g}s"
                return Grant(0, 0, f"{late}: {problem}" if problem else late, 0)
            if stuck and not coming:
                lacking = problem
            elif unserved_s > _SLOW_START_S and not problem:
                lacking = "the executors that were asked for have not come up yet"
        return Grant(count, count * self._ticket.cores, lacking)

    def _tell_driver(self, grant: Grant) -> None:
        if grant != self._grant:
            self._grant = grant
            self._driver.tell(grant)

    def _remove(self, executor: str) -> None:
        self._starting.pop(executor, None)
        self._up.discard(executor)
        self._leaving.discard(executor)
        self.spawn(self._in_turn(lambda: self._launcher.stop(executor)))

    async def _start(self, executor: str) -> None:
        async with self._turn:
            starting = self._starting.get(executor)
            if starting is None or self._finishing:
                return
            if starting.setbacks < self._trouble.setbacks:  # Another of its batch was refused.
                del self._starting[executor]
                return
            try:
                await in_thread(lambda: self._launcher.start(executor, self._ticket))
            except RefusedError as error:
                self.tell(_Refused(executor, error))

    async def _ask_who_waits(self) -> None:
        while True:
            await asyncio.sleep(_ASKING_INTERVAL_S)
            if self._starting:
                self.tell(_Waiting(await self._in_turn(self._launcher.waiting) or {}))

    async def _in_turn(self, call: Callable[[], T]) -> T | None:
        async with self._turn:
            return None if self._finishing else await in_thread(call)
