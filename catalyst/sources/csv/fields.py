"""Records as columns of text, from the quick path or the exact one."""

import functools
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from .arrays import string, strings
from .blocks import Block, smaller_blocks
from .grammar import Record, grammar_of
from .options import Dialect, Spelling
from .quick import quick_fields


class Fields(NamedTuple):
    """Some rows. A column is missing from `columns` if no row reaches it."""

    length: int
    columns: dict[int, Any]
    # The rows of another width than was expected; those of them that have text in an extra
    # field; and those whose quotes are faulty.
    uneven: Sequence[int]
    overfull: Sequence[int]
    flawed: Sequence[int]
    # These two are slow, and are for faulty rows.
    records: Callable[[], Sequence[Record]]
    place: Callable[[Record], str]
    # The text of the rows, if it has one line for each or more lines than rows.
    lines: bytes = b""

    def raw_texts(self, rows: Collection[int]) -> Any:
        """A column with the whole text of some rows, and nulls for the others."""
        texts: list[str | None] = [None] * self.length
        lines = self.lines.splitlines() if rows else []
        for n in rows:
            texts[n] = lines[n].decode() if len(lines) == self.length else self.records()[n].text
        return strings(texts)

    def texts(self, position: int | None, spelling: Spelling) -> Any:
        """A column, after the options nullValue and emptyValue."""
        nulls = pa.nulls(self.length, pa.string())
        texts = nulls if position is None else self.columns.get(position, nulls)
        if texts.null_count == self.length:
            return texts
        if spelling.empty:
            texts = pc.if_else(pc.equal(texts, string("")), string(spelling.empty), texts)
        is_null = pc.equal(texts, string(spelling.null))
        return pc.if_else(is_null, nulls, texts) if is_null.true_count else texts


class Cutter(NamedTuple):
    """Cuts out the `wanted` fields of records that should have `width` of them."""

    dialect: Dialect
    wanted: Collection[int]
    width: int
    skips_empty: bool = False
    # Whether a line break in a value is a line end of a file that has CRLF for those.
    has_crlf: bool = False

    def of_block(self, block: Block) -> Iterator[Fields]:
        """All the rows of a block."""
        if fields := self.quickly(block):
            yield fields
            return
        for piece in smaller_blocks(block, self.dialect):
            is_smaller = len(piece.data) < len(block.data)
            yield (is_smaller and self.quickly(piece)) or self.exactly(piece)

    def quickly(self, block: Block) -> Fields | None:
        """The rows of a block, if it is a clean one."""
        found = quick_fields(
            self._data(block), self.dialect, self.wanted, self.width, skips_empty=self.skips_empty
        )
        if found is None:
            return None
        width, columns = found
        length = len(columns[0])
        extras = [pc.binary_length(columns[n]) for n in range(self.width, width)]
        overfull = pc.indices_nonzero(pc.max_element_wise(*extras)).to_pylist() if extras else ()
        uneven = range(length if width != self.width else 0)
        records = functools.cache(lambda: self._records(block))
        place = functools.partial(self._place, block)
        lines = b"" if self.dialect.line_end else block.data
        return Fields(length, columns, uneven, overfull, (), records, place, lines)

    def exactly(self, block: Block) -> Fields:
        """The rows of any block."""
        return self.of_records(self._records(block), functools.partial(self._place, block))

    def of_records(self, records: Sequence[Record], place: Callable[[Record], str]) -> Fields:
        """Rows that have been cut already."""
        rows, width = [record.fields for record in records], self.width
        uneven = [n for n, row in enumerate(rows) if len(row) != width]
        overfull = [n for n in uneven if any(rows[n][width:])]
        flawed = [n for n, record in enumerate(records) if record.flaw]
        for n in uneven:
            rows[n] = rows[n] + [None] * (width - len(rows[n]))
        columns = {n: strings([row[n] for row in rows]) for n in self.wanted}
        return Fields(len(rows), columns, uneven, overfull, flawed, lambda: records, place)

    def _data(self, block: Block) -> bytes:
        is_affected = self.has_crlf and self.dialect.quote.encode() in block.data
        return block.data.replace(b"\r\n", b"\n") if is_affected else block.data

    def _records(self, block: Block) -> list[Record]:
        records = grammar_of(self.dialect).records(self._data(block).decode())
        return [each for each in records if not (self.skips_empty and each.is_empty)]

    def _place(self, block: Block, record: Record) -> str:
        before = self._data(block).decode()[: record.start]
        return block.place(block.offset, grammar_of(self.dialect).line_count(before))
