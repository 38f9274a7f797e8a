"""Length-prefixed, checksummed frames."""

import os
import struct
import zlib
from collections.abc import Iterator

from ..errors import ProtocolError
from .codec import decode, encode

MAX_FRAME_BYTES = 128 << 20

# The length has a check of its own: a garbled one would leave the reader waiting for ever.
_HEADER = struct.Struct("<III")
_FLIP = 0xFFFFFFFF


def frame(msg: object) -> bytes:
    """A message as it goes on the wire."""
    payload = encode(msg)
    if len(payload) > MAX_FRAME_BYTES:
        raise ProtocolError(_too_large(len(payload)))
    return _HEADER.pack(len(payload), len(payload) ^ _FLIP, zlib.crc32(payload)) + payload


class FrameDecoder:
    """Turns the bytes of a stream, cut anywhere, back into messages."""

    def __init__(self) -> None:
        self._buffer = bytearray()

    def feed(self, data: bytes) -> Iterator[object]:
        """The messages that `data` completes."""
        buffer = self._buffer
        buffer += data
        while len(buffer) >= _HEADER.size:
            length, flipped, checksum = _HEADER.unpack_from(buffer)
            if length ^ _FLIP != flipped:
                raise ProtocolError("a frame's header is garbled")
            if length > MAX_FRAME_BYTES:
                raise ProtocolError(_too_large(length))
            end = _HEADER.size + length
            if len(buffer) < end:
                return
            payload = buffer[_HEADER.size : end]
            del buffer[:end]
            if zlib.crc32(payload) != checksum:
                raise ProtocolError("a frame fails its checksum")
            yield decode(payload)

    def finish(self) -> None:
        """The stream has ended: it must have done so between frames."""
        if self._buffer:
            raise ProtocolError("the connection closed in the middle of a frame")


def read_one(descriptor: int) -> object:
    """Block for the one message that a parent writes to a pipe. None if the parent has gone."""
    decoder = FrameDecoder()
    while data := os.read(descriptor, 1 << 16):
        for msg in decoder.feed(data):
            return msg
    return None


def _too_large(length: int) -> str:
    return f"a message of {length} bytes is over the limit of {MAX_FRAME_BYTES >> 20} MiB"
