"""Reads one block from a block manager, over any blocking connection."""

from collections.abc import Iterator

from ..errors import CorruptDataError
from ..rpc.channel import Channel
from ..rpc.places import BlockId
from .task_messages import BlockData, OpenBlock, ReadBlock


def open_block(channel: Channel, block: BlockId) -> Iterator[bytes] | None:
    """The bytes of a block, or None if the block manager does not have it."""
    first = channel.call(OpenBlock(block), BlockData)
    return None if first.handle is None else _pieces(channel, first.handle, first.size, first.data)


def _pieces(channel: Channel, handle: int, size: int, data: bytes) -> Iterator[bytes]:
    while True:
        size -= len(data)
        yield data
        if size <= 0:
            return
        data = channel.call(ReadBlock(handle), BlockData).data
        if not data:
            raise CorruptDataError("the block is cut short")
