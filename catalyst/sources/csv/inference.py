"""The types of the columns of some records."""

from collections.abc import Sequence
from typing import Any

from ... import types as t
from ..file_format import FileSplit
from .blocks import Block, record_blocks
from .columns import plain_values
from .fields import Cutter, Fields
from .header import Head, Layout, layout_of, read_head
from .options import Reading, Spelling
from .text import FileText
from .values import TypeRules

_STEP_VALUES = 32


class Inference:
    """The types so far of some columns. Each task has one."""

    def __init__(self, options: Reading, names: Sequence[str]) -> None:
        self._options, self._names = options, names
        self.types: list[t.DataType] = [t.NULL] * len(names)

    def add_split(self, split: FileSplit) -> None:
        """Look at a split, or at the share of its blocks that samplingRatio asks for."""
        text, ratio = FileText(split.file, self._options), self._options.sampling_ratio
        head = read_head(text, len(self._names))
        layout = layout_of(split.file.path, head.first, self._names, self._options)
        for number, block in enumerate(record_blocks(text, head, split)):
            if not (wanted := self.wanted(layout)):
                return
            if number * ratio % 1 < ratio:
                cutter = Cutter(head.dialect, wanted, layout.width)
                for fields in cutter.of_block(self._without_headers(block, head)):
                    self.add(fields, layout, head.spelling)

    def wanted(self, layout: Layout) -> set[int]:
        """The positions of the fields that could still change a type."""
        pairs = zip(layout.positions, self.types, strict=True)
        return {place for place, kind in pairs if place is not None and kind != t.STRING}

    def add(self, fields: Fields, layout: Layout, spelling: Spelling) -> None:
        """Widen the types for some rows."""
        for n, place in enumerate(layout.positions):
            if self.types[n] != t.STRING:
                texts = fields.texts(place, spelling)
                self.types[n] = self._widened(self.types[n], texts, spelling)

    def _without_headers(self, block: Block, head: Head) -> Block:
        """Spark's inference passes over a header that is repeated among the rows."""
        if not (self._options.has_header and head.first and head.dialect.line_end is None):
            return block
        data, end = block.data, b"\r\n" if head.ends_lines_in_crlf else b"\n"
        line = head.first.text.encode() + end
        return block._replace(data=data.removeprefix(line).replace(b"\n" + line, b"\n"))

    def _widened(self, kind: t.DataType, texts: Any, spelling: Spelling) -> t.DataType:
        """The rules see a few values, and the vectorised reader then rules out all that fit."""
        rules = TypeRules(spelling, self._options.prefers_date)
        tried: t.DataType = t.NULL
        texts, step = texts.drop_null(), _STEP_VALUES
        while len(texts) and kind != t.STRING:
            if kind != tried and not isinstance(kind, t.DecimalType):
                values, tried = plain_values(texts, kind, spelling), kind
                if values is not None:
                    texts = texts.filter(values.is_null()) if values.null_count else texts[:0]
            for text in dict.fromkeys(texts[:step].to_pylist()):
                kind = rules.widened(kind, text)
            texts, step = texts[step:], step * 2
        return kind
