"""The form in which a table is cached or sent: each column of each batch encoded by itself.

A partition has a token that is new each time it is encoded. A slot keeps the columns that
it has decoded, within a share of its memory, and the token says whether they are still the block's.
"""

import os
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from ...api.engine.evaluation import Evaluation
from ..types import DataType

# Of the executor's memory, for all its slots together.
_DECODED_SHARE = 0.2
_MIN_COMPRESSED_BYTES = 4096
_FIRST_ROWS = 16 * 1024
# A column of strings gets a dictionary if, in a sample of this many, most are repeats.
_SAMPLED_ROWS = 4096
_MAX_DISTINCT_SHARE = 0.1


def encode_columns(types: Sequence[DataType], batches: Iterator[Any]) -> Iterator[Any]:
    """For each batch: the token, its length, and the bytes of each column."""
    import pyarrow as pa

    from .layout import arrow_schema, conformed

    schema, token = arrow_schema(types), os.urandom(16)
    for batch in _with_short_first(batches):
        exact, columns = conformed(batch, schema), []
        for position in range(len(types)):
            column = pa.RecordBatch.from_arrays([_compact(exact.column(position))], ["c0"])
            sink = pa.BufferOutputStream()
            codec = "lz4" if column.nbytes >= _MIN_COMPRESSED_BYTES else None
            options = pa.ipc.IpcWriteOptions(compression=codec, use_threads=False)
            with pa.ipc.new_stream(sink, column.schema, options=options) as writer:
                writer.write_batch(column)
            columns.append(sink.getvalue().to_pybytes())
        yield token, batch.num_rows, columns


def _compact(array: Any) -> Any:
    """DuckDB groups and filters repeated strings faster through a dictionary, as in Parquet."""
    if len(array) < _SAMPLED_ROWS or array.type != "string":
        return array
    distinct = len(array.slice(0, _SAMPLED_ROWS).unique())
    return array.dictionary_encode() if distinct <= _MAX_DISTINCT_SHARE * _SAMPLED_ROWS else array


def _with_short_first(batches: Iterator[Any]) -> Iterator[Any]:
    """A reader that has the columns already reads just the first batch, for the token."""
    for first in batches:
        yield first.slice(0, _FIRST_ROWS)
        if first.num_rows > _FIRST_ROWS:
            yield first.slice(_FIRST_ROWS)
        yield from batches


def plain(types: Sequence[DataType], batches: Iterator[Any]) -> Iterator[Any]:
    """Batches without dictionaries, which only statements take."""
    from .layout import arrow_schema, conformed

    schema = arrow_schema(types)
    return (conformed(batch, schema) for batch in batches)


def row_count(rows: Iterator[Any]) -> list[int]:
    """The rows of one encoded partition."""
    return [sum(length for _, length, _ in rows)]


class _Decoded:
    """Columns by token and position, least recently used first."""

    def __init__(self) -> None:
        self._columns: OrderedDict[tuple[bytes, int], list[Any]] = OrderedDict()
        self._bytes = 0

    def get(self, key: tuple[bytes, int]) -> list[Any] | None:
        if key in self._columns:
            self._columns.move_to_end(key)
        return self._columns.get(key)

    def put(self, key: tuple[bytes, int], arrays: list[Any], limit: float) -> None:
        if key not in self._columns:
            self._columns[key] = arrays
            self._bytes += _size(arrays)
        while self._bytes > limit:
            self._bytes -= _size(self._columns.popitem(last=False)[1])


def _size(arrays: Sequence[Any]) -> int:
    return sum(array.get_total_buffer_size() + 200 for array in arrays)


_decoded = _Decoded()
# The position of the column of nulls that stands in when no column is wanted.
_NONE = -1


def decode_columns(
    types: Sequence[DataType],
    positions: Sequence[int],
    _: int,
    rows: Iterator[Any],
    evaluation: Evaluation,
) -> Iterator[Any]:
    """Batches of the columns at some positions, which have `types`, or dictionaries of them."""
    import pyarrow as pa

    from .layout import arrow_schema

    if (first := next(rows, None)) is None:
        return
    names, token, wanted = arrow_schema(types).names, first[0], positions or [_NONE]
    known = {
        position: arrays
        for position in wanted
        if (arrays := _decoded.get((token, position))) is not None
    }
    if len(known) == len(set(wanted)):
        for columns in zip(*[known[position] for position in wanted], strict=True):
            yield pa.RecordBatch.from_arrays(list(columns), names)
        return
    allotment = evaluation.env.spec.allotment
    room = limit = _DECODED_SHARE * allotment.memory / allotment.cores
    fresh: dict[int, list[Any]] = {position: [] for position in wanted if position not in known}
    options = pa.ipc.IpcReadOptions(use_threads=False)
    for number, (_token, length, encoded) in enumerate(chain([first], rows)):
        current = {position: arrays[number] for position, arrays in known.items()}
        for position, arrays in fresh.items():
            if position == _NONE:
                current[position] = pa.nulls(length, pa.bool_())
            else:
                current[position] = (
                    pa.ipc.open_stream(encoded[position], options=options)
                    .read_next_batch()
                    .column(0)
                )
            room -= _size([current[position]])
            if room >= 0:
                arrays.append(current[position])
            else:
                arrays.clear()
        yield pa.RecordBatch.from_arrays([current[position] for position in wanted], names)
    for position, arrays in fresh.items() if room >= 0 else ():
        _decoded.put((token, position), arrays, limit)
