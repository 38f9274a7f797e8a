"""Watches a driver's scheduler: strikes at the chosen moments, and counts what is run again."""

import contextlib
import random
import threading
from collections import Counter

import psutil

from ..actors.driver import Driver
from ..errors import ClusterError
from ..scheduler import commands, events
from .daemon_set import DaemonSet
from .faults import Damage, Fault, NoVictimError, Saboteur
from .moments import Moment


class Strike:
    """One injected fault. If it finds no victim, it tries again at each later event."""

    def __init__(self, fault: Fault, moment: Moment | None, heal_after_s: float | None) -> None:
        self.fault = fault
        self.moment = moment
        self.heal_after_s = heal_after_s
        self.events_left = moment.count if moment else 0
        self.damage: Damage | None = None
        self._healing = threading.Lock()
        self.healed = False

    @property
    def struck(self) -> bool:
        """Whether the fault has really happened."""
        return self.damage is not None

    def lost_partitions(self, stage: int) -> set[int]:
        """The partitions of a map stage whose output the fault destroyed."""
        return set(self.damage.lost_outputs.get(stage, ())) if self.damage else set()

    @property
    def lost_blocks(self) -> set[int]:
        """The partitions whose cached block the fault destroyed."""
        return set(self.damage.lost_blocks) if self.damage else set()

    def heal(self) -> None:
        """Continue what was frozen or delayed, free the disk, or replace the daemon."""
        with self._healing:
            if self.damage and not self.healed:
                # The victim, or the whole cluster, may have gone meanwhile.
                with contextlib.suppress(
                    psutil.Error, OSError, RuntimeError, ValueError, ClusterError
                ):
                    self.damage.heal()
                self.healed = True

    def __str__(self) -> str:
        name = self.fault.name.lower().replace("_", " ")
        return f"{name} ({self.damage.victim})" if self.damage else f"{name} (did not strike)"


class Injector:
    """With `one_at_a_time`, a fault waits until the one before it has healed."""

    def __init__(self, daemons: DaemonSet, seed: int, *, one_at_a_time: bool = False) -> None:
        self._daemons = daemons
        self._rng = random.Random(seed)
        self._one_at_a_time = one_at_a_time
        self._saboteur: Saboteur | None = None
        self.strikes: list[Strike] = []
        self.launches: Counter[tuple[int, int]] = Counter()

    def attach(self, driver: Driver) -> None:
        """Follow a new application."""
        self._saboteur = Saboteur(self._daemons, driver, self._rng)

    def observe(self, news: events.Event | commands.Command) -> None:
        """Take note of an event or a command of the scheduler."""
        if isinstance(news, commands.LaunchTask):
            self.launches[news.stage, news.partition] += 1
        for strike in self.strikes:
            if strike.events_left and strike.moment:
                strike.events_left -= strike.moment.matches(news)
        self.strike_due()

    def strike_due(self) -> None:
        """Strike with each fault whose moment has come."""
        for strike in self.strikes:
            if strike.struck or strike.events_left or self._saboteur is None:
                continue
            if self._one_at_a_time and any(s.struck and not s.healed for s in self.strikes):
                return
            with contextlib.suppress(NoVictimError):
                strike.damage = self._saboteur.strike(strike.fault)
                if strike.heal_after_s is not None:
                    timer = threading.Timer(strike.heal_after_s, strike.heal)
                    timer.daemon = True
                    timer.start()
