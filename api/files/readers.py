"""The readers of splits: lines, whole files and records. Each gives batches of rows."""

import codecs
import re
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

from ...errors import BadInputError
from ...storage.chunks import read_range
from ...storage.record_files import read_record_file
from .compression import decompressed, is_compressed
from .splits import Split

_LINE_END = re.compile(rb"\r\n?|\n")
_SCAN_BYTES = 64 << 10
_BATCH_BYTES = 128 << 10


def read_lines(as_text: bool, split: Split, file: BinaryIO) -> Iterator[list[Any]]:
    """The lines that start after the split's start and no later than its end.

    LF, CRLF and CR each end a line. The first split has the first line too, without its BOM.
    """
    path = split.file.path
    if is_compressed(path):
        pieces = decompressed(path, file)
    else:
        start = _next_line(file, split.start) if split.start else 0
        pieces = read_range(file.fileno(), start, _next_line(file, split.end), _BATCH_BYTES)
    first = split.start == 0
    for block in _whole_lines(pieces):
        if first:
            block, first = block.removeprefix(codecs.BOM_UTF8), False
        if b"\r" in block:
            block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        lines: list[Any] = _decoded(block, path).split("\n") if as_text else block.split(b"\n")
        if not lines[-1]:
            lines.pop()
        yield lines


def _next_line(file: BinaryIO, position: int) -> int:
    """The start of the first line after the byte at `position`, or the end of the file."""
    file.seek(position)
    while block := file.read(_SCAN_BYTES):
        if end := _LINE_END.search(block):
            cut_between = end[0] == b"\r" and end.end() == len(block) and file.read(1) == b"\n"
            return position + end.end() + cut_between
        position += len(block)
    return position


def _whole_lines(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """The same bytes, cut only at the ends of lines."""
    rest: list[bytes] = []
    for piece in pieces:
        # A CR at the very end may have its LF in the next piece.
        cut = max(piece.rfind(b"\n"), piece.rfind(b"\r", 0, -1)) + 1
        if cut:
            yield b"".join([*rest, piece[:cut]])
            rest.clear()
        rest.append(piece[cut:])
    if last := b"".join(rest):
        yield last


def _decoded(data: bytes, path: str) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        near = data[max(error.start - 30, 0) : error.end + 30]
        raise BadInputError(
            f"{path} is not UTF-8 near {near!r}. Read bytes with use_unicode=False (or with "
            "binaryFiles() for UTF-16), and decode them yourself: line.decode('cp1252')."
        ) from None


def read_whole_text(as_text: bool, split: Split, file: BinaryIO) -> Iterator[list[Any]]:
    """The file's URL and its contents."""
    path = split.file.path
    data = b"".join(decompressed(path, file)) if is_compressed(path) else file.read()
    yield [(f"file:{path}", _decoded(data, path) if as_text else data)]


def read_whole_binary(split: Split, file: BinaryIO) -> Iterator[list[Any]]:
    """The file's URL and its bytes as they are."""
    yield [(f"file:{split.file.path}", file.read())]


def read_fixed_records(length: int, split: Split, file: BinaryIO) -> Iterator[list[Any]]:
    """Runs of `length` bytes."""
    file.seek(split.start)
    step = max(_BATCH_BYTES // length, 1) * length
    for start in range(split.start, split.end, step):
        block = file.read(min(step, split.end - start))
        yield [block[offset : offset + length] for offset in range(0, len(block), length)]


def read_pickled(split: Split, file: BinaryIO) -> Iterator[Iterator[Any]]:
    """The records that `saveAsPickleFile` wrote."""
    yield read_record_file(split.file.path)
