"""Strings that each hold one record: those of an RDD, and those that `from_csv` is given."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa

from ... import types as t
from .arrays import strings
from .blocks import Block
from .fields import Cutter, Fields
from .grammar import grammar_of
from .header import Layout
from .inference import Inference
from .options import Dialect, Reading
from .rows import RowReader

_BATCH_LINES = 16_384


def _fields(options: Reading, width: int, lines: Iterable[str], place: str) -> Iterator[Fields]:
    lines = iter(lines)
    while some := list(itertools.islice(lines, _BATCH_LINES)):
        yield _cut(options.dialect, width, some, place)


def _cut(dialect: Dialect, width: int, lines: Sequence[str], place: str) -> Fields:
    cutter = Cutter(dialect._replace(multi_line=False, line_end=None), range(width), width)
    text = "\n".join(lines)
    has_ends = "\r" in text or (dialect.line_end or "\r") in text or text.count("\n") >= len(lines)
    if not has_ends:
        fields = cutter.quickly(Block(text.encode(), 0, lambda offset, lines: place))
        if fields and fields.length == len(lines):
            return fields
    return cutter.of_records(list(map(grammar_of(dialect).record, lines)), lambda record: place)


def types_of_lines(
    options: Reading, names: Sequence[str], lines: Iterable[str]
) -> list[list[t.DataType]]:
    """The types of the columns, as the one result of a task."""
    inference = Inference(options, names)
    for fields in _fields(options, len(names), lines, ""):
        inference.add(fields, Layout(range(len(names)), len(names)), options.spelling)
    return [inference.types]


def batches_of_lines(
    options: Reading, schema: t.StructType, layout: Layout, partition: int, lines: Iterable[str]
) -> Iterator[Any]:
    """The rows of a partition of an RDD."""
    reader = RowReader(options, schema, range(len(schema)))
    for fields in _fields(options, layout.width, lines, f"Partition {partition} of the RDD"):
        yield reader.batch(fields, layout, options.spelling)


def structs_of_lines(options: Reading, schema: t.StructType, lines: Any) -> Any:
    """The kernel of `from_csv`."""
    lines = lines.combine_chunks() if isinstance(lines, pa.ChunkedArray) else lines
    reader = RowReader(options, schema, range(len(schema)))
    width = len(reader.stored)
    fields = _cut(options.dialect, width, lines.drop_null().to_pylist(), "from_csv")
    columns = reader.batch(fields, Layout(range(width), width), options.spelling).columns
    structs = pa.StructArray.from_arrays(columns, [f"f{n}" for n in range(len(columns))])
    if not lines.null_count:
        return structs
    numbers = itertools.count()
    places = [str(next(numbers)) if valid else None for valid in lines.is_valid().to_pylist()]
    return structs.take(strings(places).cast(pa.int32()))
