"""The faults, and how each is done to real processes, connections and files."""

import asyncio
import contextlib
import enum
import random
import signal
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import psutil

from ..actors.driver import Driver
from ..actors.driver_links import ExecutorLink, HostLink
from ..actors.task_messages import DiscardBlocks
from ..deploy.daemons import Daemon
from ..storage.shuffle_files import shuffle_folder
from .daemon_set import DaemonSet

T = TypeVar("T")


class Fault(enum.Enum):
    """What can be made to go wrong. `docs/testing.md` describes each."""

    KILL_SLOT = enum.auto()
    KILL_EXECUTOR = enum.auto()
    KILL_WORKER = enum.auto()
    KILL_MASTER = enum.auto()
    STOP_WORKER = enum.auto()
    FREEZE_SLOT = enum.auto()
    FREEZE_EXECUTOR = enum.auto()
    FREEZE_WORKER = enum.auto()
    FREEZE_MASTER = enum.auto()
    CUT_CONNECTION = enum.auto()
    DELAY_CONNECTION = enum.auto()
    DROP_CONNECTION = enum.auto()
    CORRUPT_SHUFFLE_FILE = enum.auto()
    DELETE_SHUFFLE_FILE = enum.auto()
    CORRUPT_BLOCK = enum.auto()
    DELETE_BLOCK = enum.auto()
    FILL_DISK = enum.auto()


class Damage(NamedTuple):
    """What a fault hit, and how to undo as much of it as can be undone."""

    victim: str
    heal: Callable[[], object] = lambda: None
    # By stage, the partitions whose map output it took.
    lost_outputs: dict[int, set[int]] = {}  # noqa: RUF012
    # The partitions whose cached block it took.
    lost_blocks: frozenset[int] = frozenset()


class NoVictimError(Exception):
    """Nothing of the kind exists at this moment."""


class Saboteur:
    """Runs on the driver's thread, between a decision of the scheduler and its effect."""

    def __init__(self, daemons: DaemonSet, driver: Driver, rng: random.Random) -> None:
        self._daemons = daemons
        self._driver = driver
        self._rng = rng

    def strike(self, fault: Fault) -> Damage:
        """Do one fault to a victim of the seed's choosing."""
        try:
            damage: Damage = getattr(self, f"_{fault.name.lower()}")()
        except (psutil.Error, FileNotFoundError):
            raise NoVictimError from None
        return damage

    def _pick(self, candidates: Sequence[T]) -> T:
        if not candidates:
            raise NoVictimError
        return self._rng.choice(candidates)

    def _executor(self) -> tuple[str, psutil.Process]:
        executor = self._pick(sorted(self._driver.links.executors))
        return executor, self._pick([p for p in [self._daemons.executor_process(executor)] if p])

    def _slot(self) -> tuple[str, psutil.Process]:
        executors = self._driver.scheduler.tasks.executors
        executor = self._pick(sorted(name for name in executors if executors[name].running))
        process = self._daemons.executor_process(executor)
        slots = [
            slot
            for template in (process.children() if process else [])
            for slot in template.children()
        ]
        return f"a slot of executor {executor}", self._pick(slots)

    def _worker(self) -> tuple[HostLink, Daemon]:
        workers = self._daemons.workers
        links = [link for link in self._driver.links.hosts.values() if link.host.address in workers]
        link = self._pick(
            [link for link in links if workers[link.host.address].process.poll() is None]
        )
        return link, workers[link.host.address]

    def _connection(self) -> tuple[str, HostLink | ExecutorLink]:
        link = self._pick(
            [
                link
                for link in self._driver.links.by_connection.values()
                if not link.connection.closed
            ]
        )
        peer = (
            f"worker {link.host.address}"
            if isinstance(link, HostLink)
            else f"executor {link.peer.executor}"
        )
        return f"the driver's connection to {peer}", link

    def _blocks_of(self, executors: Sequence[str]) -> frozenset[int]:
        blocks = self._driver.scheduler.blocks
        return frozenset(block[2] for executor in executors for block in blocks.held_by(executor))

    def _kill_slot(self) -> Damage:
        name, slot = self._slot()
        slot.kill()
        return Damage(name)

    def _kill_executor(self) -> Damage:
        executor, process = self._executor()
        process.kill()
        return Damage(f"executor {executor}", lost_blocks=self._blocks_of([executor]))

    def _kill_worker(self, how: signal.Signals = signal.SIGKILL) -> Damage:
        link, worker = self._worker()
        worker.process.send_signal(how)
        host = link.host.id
        lost = {
            shuffle.stage_id: {
                p for p, output in enumerate(shuffle.outputs) if output and output.host == host
            }
            for shuffle in self._driver.scheduler.stages.shuffles.values()
        }
        blocks = self._blocks_of([e.peer.executor for e in self._driver.links.executors_on(host)])
        return Damage(f"worker {link.host.address}", self._daemons.add_worker, lost, blocks)

    def _stop_worker(self) -> Damage:
        return self._kill_worker(signal.SIGTERM)

    def _kill_master(self) -> Damage:
        self._daemons.master.process.kill()
        return Damage("the master", self._daemons.restart_master)

    def _freeze_slot(self) -> Damage:
        return _freeze(*self._slot())

    def _freeze_executor(self) -> Damage:
        executor, process = self._executor()
        return _freeze(f"executor {executor}", process)

    def _freeze_worker(self) -> Damage:
        link, worker = self._worker()
        return _freeze(f"worker {link.host.address}", psutil.Process(worker.process.pid))

    def _freeze_master(self) -> Damage:
        return _freeze("the master", psutil.Process(self._daemons.master.process.pid))

    def _cut_connection(self) -> Damage:
        name, link = self._connection()
        link.connection.abort()
        return Damage(name)

    def _delay_connection(self) -> Damage:
        name, link = self._connection()
        connection = link.connection
        transport: asyncio.Transport = connection.transport  # type: ignore[assignment]
        transport.pause_reading()

        def resume() -> None:
            if not connection.closed:
                transport.resume_reading()

        return Damage(name, lambda: self._driver.loop.call_soon_threadsafe(resume))

    def _drop_connection(self) -> Damage:
        name, link = self._connection()
        # Like a dead link: neither side is told, and only a timeout ends it.
        link.connection.transport.pause_reading()  # type: ignore[attr-defined]
        vars(link.connection)["send"] = lambda _: None
        return Damage(name)

    def _shuffle_file(self) -> tuple[Path, Damage]:
        hosts = self._driver.links.hosts
        shuffle, partition, output = self._pick(
            [
                (shuffle, partition, output)
                for shuffle in self._driver.scheduler.stages.shuffles.values()
                for partition, output in enumerate(shuffle.outputs)
                if output and output.host in hosts
            ]
        )
        path = Path(
            shuffle_folder(hosts[output.host].host.folder, shuffle.shuffle_id), str(output.task_id)
        )
        name = f"map output {partition} of stage {shuffle.stage_id}"
        return path, Damage(name, lost_outputs={shuffle.stage_id: {partition}})

    def _corrupt_shuffle_file(self) -> Damage:
        path, damage = self._shuffle_file()
        self._flip_a_bit(path)
        return damage

    def _delete_shuffle_file(self) -> Damage:
        path, damage = self._shuffle_file()
        path.unlink()
        return damage

    def _block_files(self) -> list[Path]:
        return sorted(self._daemons.scratch.glob("*/executor-*/block-*"))

    def _corrupt_block(self) -> Damage:
        path = self._pick([path for path in self._block_files() if path.stat().st_size])
        self._flip_a_bit(path)
        return _block_damage(int(path.name.rpartition("-")[2]))

    def _delete_block(self) -> Damage:
        blocks = self._driver.scheduler.blocks
        executor, block = self._pick(
            [(e, b) for e in sorted(self._driver.links.executors) for b in blocks.held_by(e)]
        )
        on_disk = [
            p
            for p in self._block_files()
            if p.match("executor-{}/block-{}-{}-{}".format(executor, *block))
        ]
        for path in on_disk:
            path.unlink()
        if not on_disk:  # The scheduler is not told.
            self._driver.links.tell_executor(executor, DiscardBlocks((block,)))
        return _block_damage(block[2])

    def _fill_disk(self) -> Damage:
        """A file size limit of zero makes the kernel refuse writes, as a full disk does."""
        executor, process = self._executor()
        if not hasattr(process, "rlimit"):
            raise NoVictimError

        def limit_files(size: int) -> None:
            with contextlib.suppress(psutil.Error):
                for writer in process.children(recursive=True):
                    with contextlib.suppress(psutil.Error):
                        writer.rlimit(psutil.RLIMIT_FSIZE, (size, psutil.RLIM_INFINITY))

        limit_files(0)
        return Damage(f"the disk of executor {executor}", lambda: limit_files(psutil.RLIM_INFINITY))

    def _flip_a_bit(self, path: Path) -> None:
        with path.open("r+b") as file:
            offset = self._rng.randrange(path.stat().st_size)
            file.seek(offset)
            flipped = file.read(1)[0] ^ 1 << self._rng.randrange(8)
            file.seek(offset)
            file.write(bytes([flipped]))


def _freeze(name: str, process: psutil.Process) -> Damage:
    process.suspend()
    return Damage(name, process.resume)


def _block_damage(partition: int) -> Damage:
    return Damage(f"a cached block of partition {partition}", lost_blocks=frozenset({partition}))
