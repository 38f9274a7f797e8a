"""Files that tasks map into memory, and records whose arrays lie in such a file as they are.

A file of records has their buffers, then their pickles, then where each buffer starts and ends.
"""

import functools
import mmap
import os
import pickle
import shutil
import struct
import zlib
from array import array
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

from ..errors import CorruptDataError
from .batches import BatchWriter, load_batches
from .chunks import decode_chunks

_ALIGNMENT = 64
# Where the pickles start and end, and a CRC-32 of the buffers and their bounds.
_FOOTER = struct.Struct("<QQI")


def map_file(path: str) -> memoryview:
    """The bytes of a file, read-only. They outlive its name."""
    with open(path, "rb") as file:
        if not os.fstat(file.fileno()).st_size:
            return memoryview(b"")
        return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))


def checksum_of(path: str, end: int | None = None) -> int:
    """The CRC-32 of a file's start. A process reads it only once, unless the file changes."""
    status = os.stat(path)
    return _checksum(path, end, status.st_ino, status.st_mtime_ns)


@functools.lru_cache(maxsize=4096)
def _checksum(path: str, end: int | None, *_: int) -> int:
    return zlib.crc32(map_file(path)[:end])


def write_mapped(records: Iterable[Any], file: BinaryIO, spare: BinaryIO) -> int:
    """Write records to an empty file, with the help of another. Returns their fingerprint."""
    bounds, checksum = array("Q"), 0

    def write(data: bytes | memoryview) -> None:
        nonlocal checksum
        file.write(data)
        checksum = zlib.crc32(data, checksum)

    def add_buffer(buffer: pickle.PickleBuffer) -> None:
        write(bytes(-file.tell() % _ALIGNMENT))
        bounds.append(file.tell())
        write(buffer.raw())
        bounds.append(file.tell())

    pickles = BatchWriter(spare.write, add_buffer)
    pickles.add_records(records)
    start = file.tell()
    spare.seek(0)
    shutil.copyfileobj(spare, file)
    footer = _FOOTER.pack(start, file.tell(), zlib.crc32(bounds, checksum))
    file.write(bounds.tobytes() + footer)
    return zlib.crc32(footer, pickles.fingerprint)


def read_mapped(path: str) -> Iterator[Any]:
    """The batches of a file of records. Its buffers are checked now, and its pickles when read."""
    data = map_file(path)
    if len(data) < _FOOTER.size:
        raise CorruptDataError("the data is cut short")
    start, end, checksum = _FOOTER.unpack(data[-_FOOTER.size :])
    listed = data[end : -_FOOTER.size]
    if zlib.crc32(listed, checksum_of(path, start)) != checksum:
        raise CorruptDataError("the data fails its checksum")
    bounds = listed.cast("Q")
    buffers = (data[low:high] for low, high in zip(bounds[::2], bounds[1::2], strict=True))
    return load_batches(decode_chunks([data[start:end]]), buffers)
