"""Rows from JSON texts, under a parse mode."""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import msgspec

from ... import types as t
from ...functions.json_batches import BatchReader
from ...functions.json_options import DROP_MALFORMED, PERMISSIVE, JsonOptions
from ...functions.json_records import Fault, Misfit, RecordReader
from ..file_format import FileSplit
from .complaints import described, malformed, second_value
from .texts import BLOCK_BYTES, TextForm

_BATCH_TEXTS = 8192


class _FaultyElementError(Exception):
    """What becomes of a faulty element is decided for its whole document."""


def in_batches(texts: Iterator[Any]) -> Iterator[list[Any]]:
    """Texts, as many at a time as are best decoded together."""
    return iter(lambda: list(itertools.islice(texts, _BATCH_TEXTS)), [])


def is_long_array(line: bytes) -> bool:
    """Whether a line is worth taking apart. Only the first of a block can be."""
    return len(line) > BLOCK_BYTES and line.startswith(b"[")


def elements(document: bytes) -> list[Any] | None:
    """The texts in a document that is an array in standard JSON. They share its memory."""
    try:
        return msgspec.json.decode(document, type=list[msgspec.Raw])
    except (msgspec.DecodeError, RecursionError):
        return None


class Reading(NamedTuple):
    """Goes to tasks. With no mode, what Spark would lose is an error."""

    # A struct of the columns that are read, or VARIANT for each record as one value.
    kind: t.DataType
    # Which of them are wanted, if not all.
    wanted: Sequence[int] | None
    options: JsonOptions
    # Whether JSON that is read as a string keeps its own spaces and digits.
    spelled: bool

    def split_batches(self, form: TextForm, split: FileSplit) -> Iterator[Any]:
        """The batches of a part of a file."""
        reader, before = self._reader(), 0

        def line(position: int) -> str:
            return f"{split.file.path}, line {form.lines_before(split) + before + position + 1}"

        for texts in form.blocks(split):
            if form.is_one_document:
                yield from self._document(reader, texts[0], lambda: split.file.path)
                continue
            if texts and is_long_array(texts[0]):
                yield from self._document(reader, texts.pop(0), functools.partial(line, 0))
                before += 1
            yield self._batch(reader, texts, line)
            before += len(texts)

    def rdd_batches(self, partition: int, given: Iterable[bytes]) -> Iterator[Any]:
        """The batches of a partition of texts."""
        reader, before = self._reader(), 0

        def record(position: int) -> str:
            return f"record {before + position + 1} of the RDD's partition {partition}"

        for texts in in_batches(iter(given)):
            yield self._batch(reader, texts, record)
            before += len(texts)

    def _reader(self) -> BatchReader:
        return BatchReader(
            RecordReader(self.kind, self.options, as_rows=True, spelled=self.spelled)
        )

    def _batch(self, reader: BatchReader, texts: list[bytes], place: Callable[[int], str]) -> Any:
        def exactly(position: int) -> list[Any]:
            text = texts[position].decode().removesuffix("\n")
            return self._rows(reader, text, functools.partial(place, position), is_document=False)

        return self._as_batch(reader.read(texts, exactly))

    def _document(
        self, reader: BatchReader, document: bytes, place: Callable[[], str]
    ) -> list[Any]:
        def element(texts: list[Any], position: int) -> list[Any]:
            rows, faults, _ = reader.records.read(f"[{bytes(texts[position]).decode()}]")
            if faults:
                raise _FaultyElementError
            return rows

        def whole(_: int) -> list[Any]:
            return self._rows(reader, document.decode(), place, is_document=True)

        if self.kind != t.VARIANT and (parts := elements(document)):
            try:
                return [
                    self._as_batch(reader.read(texts, functools.partial(element, texts)))
                    for texts in in_batches(iter(parts))
                ]
            except _FaultyElementError:
                pass
        return [self._as_batch(reader.read([document], whole))]

    def _rows(
        self, reader: BatchReader, text: str, place: Callable[[], str], *, is_document: bool
    ) -> list[Any]:
        rows, faults, rest = reader.records.read(text)
        mode = self.options.mode
        if mode is None:
            faults = list(filter(_loses_data, faults))
            if not faults and rest.lstrip(", \t\r\n").startswith(("{", "[")):
                raise malformed(place(), second_value(rest, is_document=is_document))
        if not faults or mode == PERMISSIVE:
            return rows
        if mode == DROP_MALFORMED:
            return []
        raise malformed(place(), described(faults[0], text, is_document=is_document))

    def _as_batch(self, records: Any) -> Any:
        import pyarrow as pa

        columns = [records] if self.kind == t.VARIANT else records.flatten()
        if self.wanted is not None:
            columns = [columns[position] for position in self.wanted]
        return pa.RecordBatch.from_arrays(columns, [f"c{n}" for n in range(len(columns))])


def _loses_data(fault: Fault) -> bool:
    """An empty string in the place of a column's value is only another way to write null."""
    return not (isinstance(fault, Misfit) and fault.is_alone and fault.value == "")
