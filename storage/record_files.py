"""The stored form of records: pickle files and the parts of checkpoints.

A file is a line with the format's version, chunks, and a last chunk with the file's length.
"""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, BinaryIO

from ..errors import BadInputError, CorruptDataError
from . import chunks
from .batches import BatchWriter, load_batches

FORMAT_VERSION = 1
_FIRST_LINE = re.compile(rb"minispark records (\d+)\n")


def write_record_file(file: BinaryIO, records: Iterable[Any]) -> int:
    """Write a whole file, and return the fingerprint of its records."""
    file.write(b"minispark records %d\n" % FORMAT_VERSION)
    writer = BatchWriter(file.write)
    writer.add_records(records)
    writer.add_payload(chunks.END, b"%d %d" % (writer.size, writer.fingerprint))
    return writer.fingerprint


def read_record_file(path: str, fingerprint: int | None = None) -> Iterator[Any]:
    """The records of a file, which must have `fingerprint` if one is given."""
    return chain.from_iterable(load_batches(_payloads(path, fingerprint)))


def _payloads(path: str, fingerprint: int | None) -> Iterator[tuple[int, bytes | memoryview]]:
    with open(path, "rb") as file:
        start = _check_first_line(path, file.readline(64))
        size = os.fstat(file.fileno()).st_size
        trailer = None
        try:
            for kind, payload in chunks.decode_chunks(
                chunks.read_range(file.fileno(), start, size)
            ):
                trailer = bytes(payload) if kind == chunks.END else None
                yield kind, payload
            if trailer is None:
                raise CorruptDataError("it is cut short")
            length, recorded = map(int, trailer.split())
            if start + length + chunks.HEADER_BYTES + len(trailer) != size:
                raise CorruptDataError("it does not have the length that it was written with")
            if fingerprint not in (None, recorded):
                raise CorruptDataError("it is not the file that was written")
        except CorruptDataError as error:
            raise BadInputError(f"{path} is damaged: {error}.") from None


def _check_first_line(path: str, line: bytes) -> int:
    if line.startswith(b"SEQ"):
        raise BadInputError(
            f"{path} is a Hadoop SequenceFile, which minispark cannot read. "
            "Have Spark save the data as text."
        )
    match = _FIRST_LINE.fullmatch(line)
    if match is None:
        raise BadInputError(f"{path} was not written by saveAsPickleFile() or checkpoint().")
    if int(match[1]) != FORMAT_VERSION:
        raise BadInputError(
            f"{path} has format version {int(match[1])}: it needs a newer minispark."
        )
    return len(line)
