"""The block manager: owns an executor's cached blocks and its memory manager.

It is an actor with a thread of its own, since its handlers read and write files, and the
executor's heartbeats must not wait for the disk.
"""

import asyncio
import contextlib
import itertools
import os
import queue
import threading
from collections.abc import Callable
from typing import BinaryIO, NamedTuple

from ..configs import table
from ..configs.settings import Settings
from ..errors import CorruptDataError
from ..rpc.channel import Channel
from ..rpc.connection import Connection
from ..storage.block_store import Block, BlockStore
from ..storage.chunks import READ_BYTES
from ..storage.memory import MemoryManager
from ..storage.scratch import new_file
from .block_reader import open_block
from .cluster_messages import ExecutorSpec
from .task_messages import (
    BlockData,
    BlockFacts,
    BlockGone,
    BlockKept,
    BlockWritten,
    CopyBlock,
    DiscardBlocks,
    MemoryGranted,
    OpenBlock,
    ReadBlock,
    StoreBlock,
    WantMemory,
)


class Finished(NamedTuple):
    """A connection needs its open blocks no longer, nor its task, if it had one, any memory."""

    task_id: int | None


class _Copied(NamedTuple):
    facts: BlockFacts
    path: str


# Other executors may only read and ask for replicas.
PeerRequest = OpenBlock | ReadBlock | CopyBlock
SlotRequest = OpenBlock | ReadBlock | StoreBlock | WantMemory
_Message = PeerRequest | SlotRequest | DiscardBlocks | Finished | _Copied


class BlockManager:
    """Never decodes a block."""

    def __init__(
        self,
        spec: ExecutorSpec,
        settings: Settings,
        driver: Connection,
        crashed: Callable[[BaseException], None],
    ) -> None:
        self._spec = spec
        self._timeout_s = settings[table.NETWORK_TIMEOUT]
        self._driver = driver
        self._crashed = crashed
        self._loop = asyncio.get_running_loop()
        self.memory = MemoryManager(settings, spec.allotment.memory, spec.allotment.cores)
        self._store = BlockStore(
            spec.folder,
            self.memory,
            lambda block: self._send(driver, BlockGone(block, spec.allotment.executor)),
            lambda block: self._send(driver, BlockWritten(block)),
        )
        self._numbers = itertools.count()
        self._readers: dict[Connection, dict[int, tuple[BinaryIO, int]]] = {}
        self._mailbox: queue.SimpleQueue[tuple[Connection, _Message]] = queue.SimpleQueue()
        threading.Thread(target=self._serve, name="block-manager", daemon=True).start()

    def tell(self, sender: Connection, msg: _Message) -> None:
        """Deliver a message, from any thread. The reply goes to `sender`."""
        self._mailbox.put((sender, msg))

    def _serve(self) -> None:
        try:
            while True:
                sender, msg = self._mailbox.get()
                if (reply := self._receive(sender, msg)) is not None:
                    self._send(sender, reply)
        except Exception as error:
            self._loop.call_soon_threadsafe(self._crashed, error)

    def _send(self, connection: Connection, msg: object) -> None:
        with contextlib.suppress(RuntimeError):  # The executor is stopping.
            self._loop.call_soon_threadsafe(connection.send, msg)

    def _receive(self, sender: Connection, msg: _Message) -> object:
        match msg:
            case OpenBlock(block):
                file = self._store.open(block)
                if file is None:
                    return BlockData(None)
                handle = next(self._numbers)
                self._readers.setdefault(sender, {})[handle] = (
                    file,
                    self._store.blocks[block].size,
                )
                return self._read(sender, handle)
            case ReadBlock(handle):
                return self._read(sender, handle)
            case StoreBlock(facts, path):
                return self._keep(facts, path)
            case CopyBlock():
                path = os.path.join(self._spec.folder, f"copy-{next(self._numbers)}")
                threading.Thread(target=self._copy, args=(sender, msg, path), daemon=True).start()
            case _Copied(facts, path):
                kept = self._keep(facts, path)
                with contextlib.suppress(OSError):
                    os.unlink(path)
                return kept
            case WantMemory(task_id, cores, total):
                granted = self.memory.grant(task_id, cores, total)
                self._store.give_way_to_tasks()
                return MemoryGranted(granted)
            case DiscardBlocks(blocks):
                for block in blocks:
                    self._store.drop(block)
            case Finished(task_id):
                for file, _ in self._readers.pop(sender, {}).values():
                    file.close()
                if task_id is not None:
                    self.memory.release(task_id)
        return None

    def _read(self, sender: Connection, handle: int) -> BlockData:
        readers = self._readers.get(sender, {})
        if handle not in readers:
            return BlockData(handle)
        file, size = readers[handle]
        data = b""
        with contextlib.suppress(OSError):  # The reader sees a block that is cut short.
            data = file.read(min(READ_BYTES, size - file.tell()))  # The file may have grown.
        if not data or file.tell() >= size:
            file.close()
            del readers[handle]
        return BlockData(handle, size, data)

    def _keep(self, facts: BlockFacts, path: str) -> BlockKept:
        block = Block(facts.size, facts.checksum, facts.use_disk)
        if not self._store.put(facts.block, block, path, use_memory=facts.use_memory):
            return BlockKept(None)
        checksum = self._store.blocks[facts.block].checksum
        if checksum == facts.checksum:
            self._send(self._driver, facts)
            if not self._store.is_in_memory(facts.block):
                self._send(self._driver, BlockWritten(facts.block))
        return BlockKept(checksum)

    def _copy(self, sender: Connection, request: CopyBlock, path: str) -> None:
        try:
            channel = Channel.connect(request.source, self._spec.credential, self._timeout_s)
            with contextlib.closing(channel), open(new_file(*os.path.split(path)), "wb") as file:
                pieces = open_block(channel, request.facts.block)
                if pieces is None:
                    raise CorruptDataError("the block has gone")
                file.writelines(pieces)
        except (OSError, CorruptDataError):
            with contextlib.suppress(OSError):
                os.unlink(path)
        self.tell(sender, _Copied(request.facts, path))
