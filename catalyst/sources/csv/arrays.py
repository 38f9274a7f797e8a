"""Arrow arrays of text. `pyarrow.array` would import pandas, which takes most of a second."""

import array
import itertools
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

_DIGITS = bytes.maketrans(b"\0\1", b"01")


def strings(values: Sequence[str | None]) -> Any:
    """An array of some texts and nulls."""
    parts = [value.encode() if value else b"" for value in values]
    offsets = array.array("i", itertools.accumulate(map(len, parts), initial=0))
    valid = flags([value is not None for value in values]).buffers()[1] if None in values else None
    buffers = [valid, pa.py_buffer(offsets), pa.py_buffer(b"".join(parts))]
    return pa.Array.from_buffers(pa.string(), len(values), buffers)


def flags(values: Sequence[bool]) -> Any:
    """An array of booleans."""
    bits = int(bytes(values).translate(_DIGITS)[::-1] or b"0", 2)
    data = pa.py_buffer(bits.to_bytes((len(values) + 7) // 8, "little"))
    return pa.Array.from_buffers(pa.bool_(), len(values), [None, data])


def string(value: str | None) -> Any:
    """A scalar."""
    return strings([value])[0]


def characters(texts: Any) -> Any:
    """The bytes of all the texts of an array, end to end, as a buffer."""
    _, offsets, data = texts.buffers()
    if data is None or not len(texts):
        return pa.py_buffer(b"")
    ends = memoryview(offsets)[: 4 * (texts.offset + len(texts) + 1)].cast("B").cast("i")
    return data[ends[texts.offset] : ends[-1]]
