"""Blocks of whole records, from any split of a file whose quoted values may span lines."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ..file_format import FileSplit
from .grammar import grammar_of
from .header import Head
from .options import Dialect
from .quick import well_formed_escape
from .text import FileText, malformed

# Without multiLine, this is how far a reader looks for the other quote of a pair.
MAX_QUOTED_BYTES = 4 << 20
_NEAR_BYTES = 8 << 10
_PIECE_BYTES = 128 << 10


class Block(NamedTuple):
    data: bytes
    # Names the line that is some lines after one at an offset in the data.
    place: Callable[[int, int], str]


def record_blocks(text: FileText, head: Head, split: FileSplit) -> Iterator[Block]:
    """The records that start in a split."""
    return iter(_SplitRecords(text, head, split))


def smaller_blocks(block: Block, dialect: Dialect) -> Iterator[Block]:
    """The same records in pieces, so that an odd one slows only its neighbours."""
    data, line_end = block.data, (dialect.line_end or "\n").encode()

    def lines() -> Iterator[bytes]:
        start = 0
        while start < len(data):
            cut = data.find(line_end, start + _PIECE_BYTES) if len(line_end) == 1 else -1
            end = cut + 1 or len(data)
            yield data[start:end]
            start = end

    offset = 0
    for piece in _whole_records(lines(), iter(()), dialect):
        yield Block(piece, lambda at, lines, base=offset: block.place(base + at, lines))  # type: ignore[misc]
        offset += len(piece)


class _TooLongError(Exception):
    """A quote has been open for too long."""


def _ends_in_quotes(lines: bytes, dialect: Dialect, *, starts_in_quotes: bool = False) -> bool:
    last = lines.rfind(dialect.quote.encode()) if dialect.quote else -1
    if last < 0:
        return starts_in_quotes
    grammar = grammar_of(dialect)
    if dialect.line_end is None and len(lines) > _NEAR_BYTES:
        # One ordinary quoted value leaves a reader in the same state, whichever it started in.
        start = lines.rfind(b"\n", 0, max(last - _NEAR_BYTES // 8, 0)) + 1
        near = lines[start : lines.find(b"\n", last) + 1 or None].decode()
        if (state := grammar.ends_in_quotes(near, False)) == grammar.ends_in_quotes(near, True):
            return state
        if not starts_in_quotes and well_formed_escape(lines, dialect) is not None:
            return False
    return grammar.ends_in_quotes(lines.decode(), starts_in_quotes)


def _rest_of_record(lines: bytes, dialect: Dialect) -> bytes | None:
    if dialect.quote.encode() not in lines:
        return None
    rest = grammar_of(dialect).rest_of_record(lines.decode())
    return None if rest is None else rest.encode()


def _whole_records(
    blocks: Iterable[bytes], later: Iterator[bytes], dialect: Dialect, limit: float = float("inf")
) -> Iterator[bytes]:
    """Blocks of lines, cut only between records. The last record may end in the `later` ones."""
    if dialect.multi_line is False:
        yield from blocks
        return
    held: list[bytes] = []

    def hold(lines: bytes) -> bytes | None:
        """Adds what belongs to the open record, and gives the rest if that has ended."""
        rest = _rest_of_record(lines, dialect)
        held.append(lines if rest is None else rest)
        if rest is None and sum(map(len, held[1:])) > limit:
            raise _TooLongError(held[0])
        return None if rest is None else lines[len(rest) :]

    for block in blocks:
        lines = hold(block) if held else block
        if lines is None:
            continue
        if held:
            yield b"".join(held)
            held.clear()
        if _ends_in_quotes(lines, dialect):
            held.append(lines)
        elif lines:
            yield lines
    if held:
        next((block for block in later if hold(block) is not None), None)
        yield b"".join(held)


class _SplitRecords:
    def __init__(self, text: FileText, head: Head, split: FileSplit) -> None:
        self._text, self._head, self._dialect = text, head, head.dialect
        self._start, self._end = self._past_head(split.start), self._past_head(split.end)

    def __iter__(self) -> Iterator[Block]:
        start, size = self._start, self._text.file.size
        if start == self._end or self._head.first is None:
            return
        offset = 0 if start else self._head.size
        blocks = self._lines(start, self._end)
        if start and self._is_in_quotes(start):
            # The first lines end a record of an earlier split.
            for block in blocks:
                rest = _rest_of_record(block, self._dialect)
                offset += len(block if rest is None else rest)
                if rest is not None:
                    blocks = _joined(block[len(rest) :], blocks)
                    break
        later = self._later_lines() if self._end < size else iter(())
        limit = float("inf") if self._dialect.multi_line else MAX_QUOTED_BYTES
        try:
            for data in _whole_records(blocks, later, self._dialect, limit):
                yield Block(data, lambda at, lines, base=offset: self._place(base + at, lines))  # type: ignore[misc]
                offset += len(data)
        except _TooLongError as error:
            raise malformed(
                self._place(offset + self._last_quote(error.args), 0),
                f"a quote near here is not closed within {MAX_QUOTED_BYTES >> 20} MiB. Set "
                "multiLine=true if values are that long, or multiLine=false to end each record "
                "with its line.",
            ) from None

    def _last_quote(self, held: tuple[bytes, ...]) -> int:
        return max(held[0].rfind(self._dialect.quote.encode()), 0) if held else 0

    def _place(self, offset: int, lines: int) -> str:
        return self._text.place(self._start, offset, lines)

    def _past_head(self, cut: int) -> int:
        """A cut near the header is moved to the start. Decoding may have halved the bytes."""
        return 0 if cut < min(2 * self._head.size + 8, self._text.file.size) else cut

    def _lines(self, start: int, end: int) -> Iterator[bytes]:
        unwanted = 0 if start else self._head.size
        for block in self._text.lines(start, end):
            if unwanted < len(block):
                yield block[unwanted:]
            unwanted = max(unwanted - len(block), 0)

    def _later_lines(self) -> Iterator[bytes]:
        """Asked for only if the split ends in quotes, which the next split must know too."""
        if not self._is_in_quotes(self._end):
            raise _TooLongError
        yield from self._text.lines(self._end, self._text.file.size, _PIECE_BYTES)

    def _is_in_quotes(self, cut: int) -> bool:
        """Follows both possible states from some earlier line, until they come to the same."""
        dialect, reach = self._dialect, _NEAR_BYTES
        if not dialect.quote or dialect.multi_line is False:
            return False
        while True:
            start = self._past_head(max(cut - reach, 0))
            outside, inside, has_closed = False, bool(start), False
            for block in self._lines(start, cut):
                outside = _ends_in_quotes(block, dialect, starts_in_quotes=outside)
                has_closed = has_closed or _rest_of_record(block, dialect) is not None
                if start:
                    inside = _ends_in_quotes(block, dialect, starts_in_quotes=inside)
            if not start or inside == outside or (reach > MAX_QUOTED_BYTES and not has_closed):
                return outside
            reach *= 25


def _joined(first: bytes, others: Iterator[bytes]) -> Iterator[bytes]:
    yield first
    yield from others
