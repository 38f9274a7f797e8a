"""Blocks of whole records, from any split of a file whose quoted values may span lines."""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ..file_format import FileSplit
from .grammar import grammar_of
from .header import Head
from .options import Dialect
from .quick import well_formed_escape
from .text import MAX_RECORD_BYTES, FileText, malformed

# Without multiLine, this is how far a reader looks for the other quote of a pair.
MAX_QUOTED_BYTES = 4 << 20
_NEAR_BYTES = 8 << 10
_PIECE_BYTES = 128 << 10


class Block(NamedTuple):
    data: bytes
    # Where it is in its split's text; and what names a line, some lines after such an offset.
    offset: int
    place: Callable[[int, int], str]


def record_blocks(text: FileText, head: Head, split: FileSplit) -> Iterator[Block]:
    """The records that start in a split."""
    data = _Data(text, head)
    start, end, size = data.past_head(split.start), data.past_head(split.end), text.file.size
    if start == end or head.first is None:
        return
    offset, blocks = 0 if start else head.size, data.lines(start, end)
    if start and data.is_in_quotes(start):
        # The first lines end a record of an earlier split.
        for block in blocks:
            rest = _rest_of_record(block, head.dialect)
            offset += len(block if rest is None else rest)
            if rest is not None:
                blocks = itertools.chain([block[len(rest) :]], blocks)
                break
    later = text.lines(end, size, _PIECE_BYTES) if end < size else ()
    joiner = _Joiner(head.dialect, offset, functools.partial(text.place, start))
    yield from joiner.whole_records(blocks, later)


def smaller_blocks(block: Block, dialect: Dialect) -> Iterator[Block]:
    """The same records in pieces, so that an odd one slows only its neighbours."""
    data, line_end = block.data, (dialect.line_end or "\n").encode()
    cuts = [0]
    while len(line_end) == 1 and (cut := data.find(line_end, cuts[-1] + _PIECE_BYTES) + 1):
        cuts.append(cut)
    pieces = (data[start:end] for start, end in itertools.pairwise([*cuts, len(data)]))
    joiner = _Joiner(dialect, block.offset, block.place)
    joiner.limit = MAX_RECORD_BYTES
    return joiner.whole_records(pieces, ())


def _ends_in_quotes(lines: bytes, dialect: Dialect, *, starts_in_quotes: bool = False) -> bool:
    last = lines.rfind(dialect.quote.encode())
    if last < 0 or not dialect.quote or dialect.multi_line is False:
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


class _Joiner:
    """Holds back a block of lines that ends in quotes, until its last record is whole."""

    def __init__(self, dialect: Dialect, offset: int, place: Callable[[int, int], str]) -> None:
        self._dialect, self._offset, self._place = dialect, offset, place
        self._held: list[bytes] = []
        self.limit = MAX_RECORD_BYTES if dialect.multi_line else MAX_QUOTED_BYTES

    def whole_records(self, blocks: Iterable[bytes], later: Iterable[bytes]) -> Iterator[Block]:
        """The last record may end in the `later` lines."""
        for block in blocks:
            lines = self._continued(block) if self._held else block
            if lines is None:
                continue
            if self._held:
                yield self._released()
            if lines:
                self._held.append(lines)
                if not _ends_in_quotes(lines, self._dialect):
                    yield self._released()
        if self._held:
            any(self._continued(block) is not None for block in later)
            # Later splits look no further back than the limit for this record's start.
            self._check_length()
            yield self._released()

    def _continued(self, lines: bytes) -> bytes | None:
        """Holds what belongs to the open record. Gives the other lines if it has ended."""
        rest = _rest_of_record(lines, self._dialect)
        self._held.append(lines if rest is None else rest)
        if sum(map(len, self._held[1:])) > self.limit:
            self._check_length()
        return None if rest is None else lines[len(rest) :]

    def _released(self) -> Block:
        block = Block(b"".join(self._held), self._offset, self._place)
        self._held.clear()
        self._offset += len(block.data)
        return block

    def _check_length(self) -> None:
        if (size := sum(map(len, self._held))) <= self.limit:
            return
        start = len(grammar_of(self._dialect).closed_records(self._held[0].decode()).encode())
        if size - start > self.limit:
            longer = "" if self._dialect.multi_line else ", or multiLine=true for longer values"
            raise malformed(
                self._place(self._offset + start, 0),
                f"a quote is not closed within {self.limit >> 20} MiB. Set multiLine=false to end "
                f"each record with its line{longer}.",
            )


class _Data(NamedTuple):
    """The lines of a file below its head."""

    text: FileText
    head: Head

    def past_head(self, cut: int) -> int:
        """A cut near the header is moved to the start. Decoding may have halved the bytes."""
        return 0 if cut < min(2 * self.head.size + 8, self.text.file.size) else cut

    def lines(self, start: int, end: int) -> Iterator[bytes]:
        unwanted = 0 if start else self.head.size
        for block in self.text.lines(start, end):
            if unwanted < len(block):
                yield block[unwanted:]
            unwanted = max(unwanted - len(block), 0)

    def is_in_quotes(self, cut: int) -> bool:
        """Follows both possible states from some earlier line, until they come to the same."""
        dialect, reach = self.head.dialect, _NEAR_BYTES
        if not dialect.quote or dialect.multi_line is False:
            return False
        while True:
            start = self.past_head(max(cut - reach, 0))
            outside, inside, has_closed = False, bool(start), False
            for block in self.lines(start, cut):
                outside = _ends_in_quotes(block, dialect, starts_in_quotes=outside)
                if start:
                    inside = _ends_in_quotes(block, dialect, starts_in_quotes=inside)
                    has_closed = has_closed or _rest_of_record(block, dialect) is not None
            if not start or inside == outside or (reach > MAX_QUOTED_BYTES and not has_closed):
                return outside
            reach *= 25
