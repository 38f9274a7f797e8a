"""The cached blocks of one executor, in memory and on disk."""

import contextlib
import io
import os
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from typing import BinaryIO

from ..rpc.places import BlockId
from .memory import MemoryManager
from .scratch import new_file


@dataclass
class Block:
    size: int
    checksum: int
    may_use_disk: bool


class BlockStore:
    """Holds whole partitions as opaque bytes, so no task can change them.

    A reader keeps the bytes or the open file, and finishes even if the block is dropped.
    """

    def __init__(
        self,
        folder: str,
        memory: MemoryManager,
        lost: Callable[[BlockId], None],
        moved_to_disk: Callable[[BlockId], None],
    ) -> None:
        self._folder = folder
        self._memory = memory
        self._lost = lost
        self._moved_to_disk = moved_to_disk
        self.blocks: dict[BlockId, Block] = {}
        # Least recently used first.
        self._in_memory: OrderedDict[BlockId, bytes] = OrderedDict()

    def put(self, block_id: BlockId, block: Block, path: str, *, use_memory: bool) -> bool:
        """Take over the file at `path` as a block, if there is room. The first version wins."""
        if block_id in self.blocks:
            return True
        try:
            if use_memory and self._make_room(block.size, sparing_cache=block_id[0]):
                with open(path, "rb") as file:
                    self._in_memory[block_id] = file.read()
                self._memory.stored += block.size
            elif block.may_use_disk:
                os.link(path, self._path(block_id))
            else:
                return False
        except OSError:
            return False  # A block that is not stored is computed again when it is needed.
        self.blocks[block_id] = block
        return True

    def is_in_memory(self, block_id: BlockId) -> bool:
        """Whether a block is here, and not on disk."""
        return block_id in self._in_memory

    def open(self, block_id: BlockId) -> BinaryIO | None:
        """A reader of a block's bytes, or None if it is not here."""
        if block_id in self._in_memory:
            self._in_memory.move_to_end(block_id)
            return io.BytesIO(self._in_memory[block_id])
        if block_id in self.blocks:
            try:
                return open(self._path(block_id), "rb")
            except OSError:
                self.drop(block_id)
                self._lost(block_id)
        return None

    def drop(self, block_id: BlockId) -> None:
        """Remove a block from whichever tier holds it."""
        block = self.blocks.pop(block_id, None)
        if block and self._in_memory.pop(block_id, None) is not None:
            self._memory.stored -= block.size
        elif block:
            with contextlib.suppress(OSError):
                os.unlink(self._path(block_id))

    def give_way_to_tasks(self) -> None:
        """Evict what storage had borrowed and tasks now need."""
        while self._memory.owed_by_storage() > 0:
            self._evict(next(iter(self._in_memory)))

    def _make_room(self, size: int, sparing_cache: int) -> bool:
        # Evicting its own partitions would make every scan of a large dataset miss every time.
        lacking = self._memory.stored + size - self._memory.storage_limit()
        victims = []
        for block_id, data in self._in_memory.items():
            if lacking <= 0:
                break
            if block_id[0] != sparing_cache:
                victims.append(block_id)
                lacking -= len(data)
        if lacking > 0:
            return False
        for block_id in victims:
            self._evict(block_id)
        return True

    def _evict(self, block_id: BlockId) -> None:
        block, data = self.blocks[block_id], self._in_memory.pop(block_id)
        self._memory.stored -= block.size
        if block.may_use_disk:
            with contextlib.suppress(OSError):
                with open(self._path(block_id), "wb") as file:
                    file.write(data)
                self._moved_to_disk(block_id)
                return
        self.drop(block_id)
        self._lost(block_id)

    def _path(self, block_id: BlockId) -> str:
        return block_path(self._folder, block_id)


def block_path(folder: str, block_id: BlockId) -> str:
    """The file of a block that an executor has on disk. Its slots may map it into memory."""
    return new_file(folder, "block-{}-{}-{}".format(*block_id))
