"""LZ4-compressed, checksummed chunks: the unit of every block, shuffle file and spill.

Pickle files and checkpoints are made of them too, so a change here is a new format version.
"""

import os
import struct
import zlib
from collections.abc import Iterable, Iterator

import lz4.block

from ..errors import CorruptDataError

MAX_CHUNK_BYTES = 4 << 20
READ_BYTES = 1 << 20

# What a payload is. The two low bits of a chunk's flags.
BATCH, CLASSES, END = range(3)
_KIND = 0b11
_COMPRESSED = 0b100
_CONTINUED = 0b1000

# Flags, stored length and raw length; then a CRC-32 of those and of the stored bytes.
_LENGTHS = struct.Struct("<BII")
_HEADER = struct.Struct("<BIII")
HEADER_BYTES = _HEADER.size
_WORTH_COMPRESSING_BYTES = 128


def encode_chunks(kind: int, payload: bytes, compress: bool = True) -> Iterator[tuple[bytes, int]]:
    """The chunks of one payload, each with its checksum."""
    view = memoryview(payload)
    for start in range(0, len(payload) or 1, MAX_CHUNK_BYTES):
        raw = body = view[start : start + MAX_CHUNK_BYTES]
        flags = kind | (_CONTINUED if start + MAX_CHUNK_BYTES < len(payload) else 0)
        if compress and len(raw) >= _WORTH_COMPRESSING_BYTES:
            packed = lz4.block.compress(raw, store_size=False)
            if len(packed) < len(raw) * 0.9:
                body, flags = packed, flags | _COMPRESSED
        checksum = zlib.crc32(body, zlib.crc32(_LENGTHS.pack(flags, len(body), len(raw))))
        yield _HEADER.pack(flags, len(body), len(raw), checksum) + body, checksum


def decode_chunks(pieces: Iterable[bytes | memoryview]) -> Iterator[tuple[int, bytes | memoryview]]:
    """The kind and the bytes of each payload in a stream that may be cut anywhere."""
    parts: list[bytes | memoryview] = []
    for flags, raw_length, body in _checked(pieces):
        if flags & _COMPRESSED:
            parts.append(_decompressed(body, raw_length))
        else:
            parts.append(body)
        if not flags & _CONTINUED:
            payload = parts[0] if len(parts) == 1 else b"".join(parts)
            parts = []
            yield flags & _KIND, payload
    if parts:
        raise CorruptDataError("the data ends in the middle of a batch")


def read_range(
    descriptor: int, start: int, end: int, piece_bytes: int = READ_BYTES
) -> Iterator[bytes]:
    """Exactly some bytes of an open file, in pieces. Readers can share the descriptor."""
    while start < end:
        piece = os.pread(descriptor, min(end - start, piece_bytes), start)
        if not piece:
            raise CorruptDataError("the data is cut short")
        start += len(piece)
        yield piece


def verified(pieces: Iterable[bytes]) -> bytes:
    """The whole of a stream, once every chunk in it has passed its check."""
    data = b"".join(pieces)
    for _ in _checked([data]):
        pass
    return data


def _decompressed(body: memoryview, raw_length: int) -> bytes:
    try:
        raw: bytes = lz4.block.decompress(body, uncompressed_size=raw_length)
    except lz4.block.LZ4BlockError:
        raise CorruptDataError("a chunk cannot be decompressed") from None
    if len(raw) != raw_length:
        raise CorruptDataError("a chunk has the wrong length")
    return raw


def _checked(pieces: Iterable[bytes | memoryview]) -> Iterator[tuple[int, int, memoryview]]:
    waiting: list[bytes | memoryview] = []
    have, need = 0, _HEADER.size
    for piece in pieces:
        waiting.append(piece)
        have += len(piece)
        if have < need:
            continue
        view = memoryview(piece if have == len(piece) else b"".join(waiting))
        while True:
            need = _HEADER.size
            if len(view) < need:
                break
            flags, length, raw_length, checksum = _HEADER.unpack_from(view)
            if not length <= raw_length <= MAX_CHUNK_BYTES:
                raise CorruptDataError("a chunk's header is garbled")
            need += length
            if len(view) < need:
                break
            body = view[_HEADER.size : need]
            if zlib.crc32(body, zlib.crc32(view[: _LENGTHS.size])) != checksum:
                raise CorruptDataError("a chunk fails its checksum")
            yield flags, raw_length, body
            view = view[need:]
        waiting, have = [view], len(view)
    if have:
        raise CorruptDataError("the data ends in the middle of a chunk")
