"""Arrow batches as DataRow messages, a column at a time."""

import datetime as dt
import functools
import itertools
import struct
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from . import pg_types as pg
from . import values
from .pg_types import Field, PgType
from .wire import BAD_ENCODING, SqlError

_BYTES = pa.large_binary()
# With more digits after the point, Arrow gives small decimals an exponent.
_PLAIN_SCALE = 6
# The years 1 to 9999, counted from 1970.
_ORDINARY_DAYS = range(-719_162, 2_932_897)
_FIXED_WIDTH = {
    pg.BOOL.oid: "?",
    pg.INT2.oid: ">i2",
    pg.INT4.oid: ">i4",
    pg.INT8.oid: ">i8",
    pg.OID.oid: ">u4",
    pg.FLOAT4.oid: ">f4",
    pg.FLOAT8.oid: ">f8",
}


def data_rows(
    batch: pa.RecordBatch, fields: Sequence[Field], binary: Sequence[bool], zone: dt.tzinfo
) -> memoryview:
    """The messages for all the rows of a batch."""
    count = batch.num_rows
    parts, sizes = [], np.full(count, 6 + 4 * len(fields), np.int64)
    for column, field, is_binary in zip(batch.columns, fields, binary, strict=False):
        try:
            cells = _cells(column, field.type, is_binary, zone)
        except struct.error:
            message = f"A value of `{field.name}` is outside the range of {field.type.title}."
            raise SqlError("22008", message) from None
        lengths = pc.binary_length(cells).fill_null(-1).to_numpy()
        sizes += np.maximum(lengths, 0)
        parts += [_packed(lengths, ">i4"), cells.fill_null(b"")]
    header = [_constant(b"D"), _packed(sizes, ">i4"), _constant(len(fields).to_bytes(2))]
    joined = pc.binary_join_element_wise(*header, *parts, _constant(b""))
    return memoryview(joined.buffers()[2])[: int(sizes.sum()) + count]


def _constant(data: bytes) -> pa.Scalar:
    return pa.scalar(data, _BYTES)


def _packed(numbers: Any, form: str) -> pa.Array:
    data = numbers.astype(form)
    buffers = [None, pa.py_buffer(data.tobytes())]
    return pa.Array.from_buffers(pa.binary(data.itemsize), len(data), buffers).cast(_BYTES)


def _cells(column: pa.Array, kind: PgType, binary: bool, zone: dt.tzinfo) -> pa.Array:
    if kind.element:
        return _arrays(column, kind.element, binary, zone)
    if binary and kind.oid in _FIXED_WIDTH:
        numbers = column.fill_null(pa.scalar(0).cast(column.type)).to_numpy(zero_copy_only=False)
        return pc.if_else(column.is_valid(), _packed(numbers, _FIXED_WIDTH[kind.oid]), None)
    match kind:
        case pg.BOOL:
            return pc.if_else(column, _constant(b"t"), _constant(b"f"))
        case pg.INT2 | pg.INT4 | pg.INT8 | pg.OID:
            return column.cast(pa.large_string()).cast(_BYTES)
        case pg.FLOAT4 | pg.FLOAT8:
            texts = pc.replace_substring(column.cast(pa.large_string()), "inf", "Infinity")
            return pc.if_else(pc.is_nan(column), _constant(b"NaN"), texts.cast(_BYTES))
        case pg.BYTEA if binary:
            return column.cast(_BYTES)
        case pg.BYTEA:
            return _each(column, lambda data: f"\\x{data.hex()}")
        case pg.NUMERIC if not binary and column.type.scale <= _PLAIN_SCALE:
            return column.cast(pa.large_string()).cast(_BYTES)
        case pg.DATE if not binary and _is_ordinary(column):
            return column.cast(pa.large_string()).cast(_BYTES)
        case pg.TIMESTAMP if not binary and _is_ordinary(column):
            return _wall_clocks(column, b"")
        case pg.TIMESTAMPTZ if not binary and zone is dt.UTC and _is_ordinary(column):
            return _wall_clocks(column, b"+00")
        case pg.NUMERIC:
            return _each(column, values.numeric_bytes if binary else "{:f}".format)
        case pg.DATE:
            return _each(column.view(pa.int32()), values.date_bytes if binary else values.date_text)
        case pg.TIME:
            write = struct.Struct("!q").pack if binary else values.clock_text
            return _each(column.view(pa.int64()), write)
        case pg.TIMESTAMP | pg.TIMESTAMPTZ if binary:
            return _each(column.view(pa.int64()), values.timestamp_bytes)
        case pg.TIMESTAMP:
            return _each(column.view(pa.int64()), values.timestamp_text)
        case pg.TIMESTAMPTZ:
            return _each(column.view(pa.int64()), functools.partial(values.instant_text, zone))
        case pg.INTERVAL:
            return _intervals(column, values.interval_bytes if binary else values.interval_text)
    return _strings(column.cast(pa.large_string()))


def _is_ordinary(column: pa.Array) -> bool:
    """Whether dates or timestamps are all in the years that Arrow writes as PostgreSQL does."""
    is_date = column.type == pa.date32()
    numbers = column.view(pa.int32() if is_date else pa.int64())
    ends = [end or 0 for end in pc.min_max(numbers).as_py().values()]
    return all((end if is_date else end // pg.DAY_US) in _ORDINARY_DAYS for end in ends)


def _wall_clocks(column: pa.Array, offset: bytes) -> pa.Array:
    texts = column.view(pa.timestamp("us")).cast(pa.large_string())
    short = pc.ascii_rtrim(pc.ascii_rtrim(texts, "0"), ".").cast(_BYTES)
    return pc.binary_join_element_wise(short, _constant(offset), _constant(b""))


def _each(column: pa.Array, write: Callable[[Any], str | bytes]) -> pa.Array:
    return pa.array([None if each is None else write(each) for each in column.to_pylist()], _BYTES)


def _strings(column: pa.Array) -> pa.Array:
    if pc.any(pc.match_substring(column, "\0")).as_py():  # Drivers in C would cut it short.
        message = "PostgreSQL's text cannot hold the character U+0000. Cast the column to BINARY."
        raise SqlError(BAD_ENCODING, message)
    return column.cast(_BYTES)


def _intervals(column: pa.Array, write: Callable[[int, int, int], str | bytes]) -> pa.Array:
    """The layout tells Spark's three kinds apart."""
    if column.type == pa.int32():
        return _each(column, lambda months: write(months, 0, 0))
    if column.type == pa.int64():
        return _each(column, lambda micros: write(0, *values.days_and_rest(micros)))
    return _each(column, lambda parts: write(*parts.values()))


def _arrays(column: pa.Array, element: PgType, binary: bool, zone: dt.tzinfo) -> pa.Array:
    cells = iter(_cells(column.flatten(), element, binary, zone).to_pylist())
    write = _array_bytes if binary else _array_text
    return _each(
        column.value_lengths(), lambda count: write(list(itertools.islice(cells, count)), element)
    )


def _array_bytes(cells: list[bytes | None], element: PgType) -> bytes:
    header = struct.pack("!iiI", bool(cells), None in cells, element.oid)
    bounds = struct.pack("!ii", len(cells), 1) if cells else b""
    items = (b"\xff" * 4 if cell is None else len(cell).to_bytes(4) + cell for cell in cells)
    return header + bounds + b"".join(items)


def _array_text(cells: list[bytes | None], element: PgType) -> bytes:
    def item(cell: bytes | None) -> bytes:
        if cell is None:
            return b"NULL"
        if element.category in "BN" or (cell.isalnum() and cell.upper() != b"NULL"):
            return cell
        return b'"%b"' % cell.replace(b"\\", b"\\\\").replace(b'"', b'\\"')

    return b"{%b}" % b",".join(map(item, cells))
