"""The lines of a part of a file. Each line is in one part, wherever the parts are cut."""

import codecs
import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from .compression import is_compressed, open_decompressed
from .paths import InputFile

_LINE_END = re.compile(rb"\r\n?|\n")
_SCAN_BYTES = 64 << 10


def line_blocks(
    file: InputFile,
    start: int,
    end: int,
    delimiter: bytes | None = None,
    block_bytes: int = 128 << 10,
) -> Iterator[bytes]:
    """Blocks of the lines that start after `start` and no later than `end`, with their ends.

    From 0 there is the first line too, without a UTF-8 BOM. With no `delimiter`, LF, CRLF and CR
    each end a line. A file that cannot be read from its middle belongs wholly to the part from 0.
    """
    is_whole = is_compressed(file) or (delimiter is not None and _overlaps_itself(delimiter))
    if is_whole and start:
        return
    with open_decompressed(file) as source:
        pieces: Iterator[bytes] = iter(lambda: source.read(block_bytes), b"")
        if not is_whole:
            stop = _next_line(source, end, delimiter) if end < file.size else file.size
            first = source.seek(_next_line(source, start, delimiter) if start else 0)
            pieces = (
                source.read(min(block_bytes, stop - at)) for at in range(first, stop, block_bytes)
            )
        blocks = _whole_records(pieces, delimiter) if delimiter else _whole_lines(pieces)
        if not start and (block := next(blocks, b"").removeprefix(codecs.BOM_UTF8)):
            yield block
        yield from blocks


def _overlaps_itself(delimiter: bytes) -> bool:
    """Such as `||`: where one of them starts depends on all that came before."""
    return any(delimiter.startswith(delimiter[cut:]) for cut in range(1, len(delimiter)))


def _next_line(file: BinaryIO, position: int, delimiter: bytes | None) -> int:
    """The start of the first line after the byte at `position`, or the end of the file."""
    pattern = re.compile(re.escape(delimiter)) if delimiter else _LINE_END
    overlap = len(delimiter) - 1 if delimiter else 0
    position, block = file.seek(max(position - overlap, 0)), b""
    while more := file.read(_SCAN_BYTES):
        kept = block[-overlap:] if overlap else b""
        position, block = position + len(block) - len(kept), kept + more
        if end := pattern.search(block):
            ends_in_cr = not delimiter and end[0] == b"\r" and end.end() == len(block)
            return position + end.end() + (ends_in_cr and file.read(1) == b"\n")
    return position + len(block)


def _whole_lines(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """The same bytes, cut only at the ends of lines."""
    rest: list[bytes | memoryview] = []
    for piece in pieces:
        cut = piece.rfind(b"\n") + 1
        # A CR at the very end may have its LF in the next piece.
        cut = max(cut, piece.rfind(b"\r", cut, -1) + 1)
        if cut:
            yield b"".join([*rest, memoryview(piece)[:cut]])
            rest.clear()
        rest.append(piece[cut:])
    if last := b"".join(rest):
        yield last


def _whole_records(pieces: Iterable[bytes], delimiter: bytes) -> Iterator[bytes]:
    """The same bytes, cut only after delimiters."""
    rest: list[bytes] = []
    tail, from_left = b"", _overlaps_itself(delimiter)
    for piece in pieces:
        data = tail + piece
        after = (data.split(delimiter) if from_left else data.rsplit(delimiter, 1))[-1]
        if len(after) < len(data):
            yield b"".join([*rest, data[: len(data) - len(after)]])
            rest.clear()
        # The last bytes may be the start of a delimiter.
        safe = max(len(after) - len(delimiter) + 1, 0)
        rest.append(after[:safe])
        tail = after[safe:]
    if last := b"".join([*rest, tail]):
        yield last
