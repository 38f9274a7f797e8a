"""The stored form of records: pickle files and the parts of checkpoints.

A file is a line with the versions of the format and of Python, then chunks, of which the last has
the file's length.
"""

import re
import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, BinaryIO

from ..errors import BadInputError, CorruptDataError
from . import chunks
from .batches import BatchWriter, load_batches

FORMAT_VERSION = 1
_FIRST_LINE = re.compile(rb"minispark records (\d+)(?: (.*))?\n")
_PYTHON = "Python {}.{}".format(*sys.version_info)


def write_record_file(file: BinaryIO, records: Iterable[Any]) -> int:
    """Write a whole file, and return the fingerprint of its records."""
    file.write(f"minispark records {FORMAT_VERSION} {_PYTHON}\n".encode())
    writer = BatchWriter(file.write)
    writer.add_records(records)
    writer.add_payload(chunks.END, b"%d %d" % (writer.size, writer.fingerprint))
    return writer.fingerprint


def read_record_file(path: str, file: BinaryIO, fingerprint: int | None = None) -> Iterator[Any]:
    """The records of a file, which must have `fingerprint` if one is given. Closes the file."""
    return chain.from_iterable(load_batches(_payloads(path, file, fingerprint)))


def _payloads(
    path: str, file: BinaryIO, fingerprint: int | None
) -> Iterator[tuple[int, bytes | memoryview]]:
    with file:
        python = _check_first_line(path, file.readline(64))
        start = file.tell()
        trailer = None
        try:
            for kind, payload in chunks.decode_chunks(
                iter(lambda: file.read(chunks.READ_BYTES), b"")
            ):
                trailer = bytes(payload) if kind == chunks.END else None
                if python != _PYTHON and _holds_bytecode(bytes(payload)):
                    raise BadInputError(
                        f"{path} holds a class or a function of the script that wrote it, which "
                        f"only {python} can load, and this is {_PYTHON}."
                    )
                yield kind, payload
            if trailer is None:
                raise CorruptDataError("it is cut short")
            length, recorded = map(int, trailer.split())
            if start + length + chunks.HEADER_BYTES + len(trailer) != file.tell():
                raise CorruptDataError("it does not have the length that it was written with")
            if fingerprint not in (None, recorded):
                raise CorruptDataError("it is not the file that was written")
        except CorruptDataError as error:
            raise BadInputError(f"{path} is damaged: {error}.") from None


def _holds_bytecode(payload: bytes) -> bool:
    """Another Python's bytecode can crash the process, or quietly do something else."""
    return b"_builtin_type" in payload and b"CodeType" in payload


def _check_first_line(path: str, line: bytes) -> str:
    """Returns the Python that wrote the file."""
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
    return (match[2] or b"another Python").decode(errors="replace")
