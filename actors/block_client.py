"""A task's reading and writing of cached blocks."""

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from ..errors import CorruptDataError
from ..rpc.channel import Channel
from ..rpc.places import BlockId
from ..scheduler.outcomes import BlockUnreadable
from ..storage.batches import BatchWriter, read_batches
from ..storage.block_store import block_path
from ..storage.chunks import read_range
from ..storage.mapped import read_mapped, write_mapped
from .block_reader import open_block
from .task_env import TaskEnv
from .task_messages import BlockFacts, BlockGone, BlockKept, CopyBlock, Peer, StoreBlock

T = TypeVar("T")
Batches = Iterator[Any]
Errors = tuple[type[Exception], ...]


class BlockClient:
    """Tries the task's own executor first, then the holders that the driver has named."""

    def __init__(self, env: TaskEnv) -> None:
        self._env = env
        self._executor_id = env.spec.allotment.executor
        self._holders = dict(env.task.blocks)

    def block_id(self, cache_id: int, partition: int) -> BlockId | None:
        """The current name of a cached partition, or None if this stage does not use the cache."""
        generation = self._env.stage.generations.get(cache_id)
        return None if generation is None else (cache_id, generation, partition)

    def is_located(self, block: BlockId) -> bool:
        """Whether the driver knew of a holder when it launched the task."""
        return block in self._holders

    def read(self, block: BlockId) -> Batches | None:
        """The checked contents of a block, or None if it has to be computed."""
        if (pieces := open_block(self._env.executor, block)) is not None:
            return self._checked(pieces, block, self._executor_id)
        for peer in self._holders.get(block, ()):
            if peer.executor != self._executor_id and (pieces := self._open_remote(peer, block)):
                return self._checked(pieces, block, peer.executor)
            self._env.executor.send(BlockGone(block, peer.executor))
        return None

    def write(self, records: Iterable[Any]) -> tuple[str, int]:
        """Put records in a file that `store` can take. Returns its path and its fingerprint."""
        path, file = self._env.workspace.create()
        with file:
            writer = BatchWriter(file.write)
            writer.add_records(records)
        return path, writer.fingerprint

    def store(self, facts: BlockFacts, path: str, copies: int) -> tuple[bool, Batches]:
        """Offer a finished file as a block. Returns whether it was kept, and the block's contents.

        The task goes on from the stored bytes, so that it sees just what later readers will.
        """
        env = self._env
        if env.lost_input:  # The partition may lack rows.
            env.give_up(env.lost_input)
        kept = env.executor.call(StoreBlock(facts, path), BlockKept).checksum
        if kept == facts.checksum:
            self._replicate(facts, copies - 1)
        elif kept is not None and (first_version := self.read(facts.block)):
            return True, first_version
        return kept is not None, self._read_once(path)

    def _open_remote(self, peer: Peer, block: BlockId) -> Iterator[bytes] | None:
        pool = self._env.files.pool
        try:
            channel = pool.connect(peer.address)
        except OSError:
            return None
        release: list[Callable[[], None]] = [channel.close]
        self._env.on_close(lambda: release and release.pop()())
        try:
            pieces = open_block(channel, block)
        except OSError:
            return None

        def read_then_give_back(pieces: Iterator[bytes], channel: Channel) -> Iterator[bytes]:
            yield from pieces
            release.clear()
            pool.give_back(peer.address, channel)

        return pieces and read_then_give_back(pieces, channel)

    def _checked(self, pieces: Iterator[bytes], block: BlockId, holder: str) -> Batches:
        counted = map(self._env.counts.input_piece, pieces)
        pieces = self._reporting(counted, block, holder, (OSError, CorruptDataError))
        return self._reporting(self._decoded(pieces), block, holder)

    def _reporting(
        self, items: Iterator[T], block: BlockId, holder: str, damage: Errors = (CorruptDataError,)
    ) -> Iterator[T]:
        try:
            yield from items
        except damage:
            self._env.give_up(BlockUnreadable(block, holder))

    def _replicate(self, facts: BlockFacts, copies: int) -> None:
        env = self._env
        peers = {peer.executor: peer for peer in env.stage.peers}
        own = peers.pop(self._executor_id, None)
        if own is None or not copies or not peers:
            return
        # Other workers first, and a different first choice for each partition.
        start = facts.block[2] % len(peers)
        rotated = [*peers.values()][start:] + [*peers.values()][:start]
        for peer in sorted(rotated, key=lambda peer: peer.host == own.host):
            with contextlib.suppress(OSError):
                reply = env.files.pool.call(peer.address, CopyBlock(facts, own.address), BlockKept)
                copies -= reply.checksum is not None
            if not copies:
                return

    def _decoded(self, pieces: Iterator[bytes]) -> Batches:
        return read_batches(pieces)

    def _read_once(self, path: str) -> Batches:
        with open(path, "rb", buffering=0) as file:
            os.unlink(path)
            yield from read_batches(read_range(file.fileno(), 0, os.fstat(file.fileno()).st_size))


class MappedBlockClient(BlockClient):
    """For blocks on disk whose arrays a task maps into memory, and does not copy."""

    def read(self, block: BlockId) -> Batches | None:
        path = block_path(self._env.spec.folder, block)
        try:
            return self._reporting(read_mapped(path), block, self._executor_id)
        except OSError:
            return super().read(block)
        except CorruptDataError:
            self._env.give_up(BlockUnreadable(block, self._executor_id))

    def write(self, records: Iterable[Any]) -> tuple[str, int]:
        path, file = self._env.workspace.create()
        with file, self._env.workspace.create()[1] as spare:
            return path, write_mapped(records, file, spare)

    def _decoded(self, pieces: Iterator[bytes]) -> Batches:
        path, file = self._env.workspace.create()
        with file:
            file.writelines(pieces)
        yield from read_mapped(path)

    def _read_once(self, path: str) -> Batches:
        yield from read_mapped(path)
