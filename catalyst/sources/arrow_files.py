"""What the formats that Arrow encodes have in common."""

import contextlib
import struct
from collections.abc import Callable, Iterator
from typing import Any

import pyarrow as pa

from ...api.files.opening import open_file
from ...api.files.paths import InputFile, is_remote
from .. import types as t
from ..errors import UnreadableInputError
from ..execution.layout import arrow_type, with_fields, with_items
from .file_guards import DamagedFileError

MAX_VALUE_BYTES = 2**31 - 2
# Takes an array that is not nested, and the type that it should get.
_Leaf = Callable[[Any, Any], Any]


@contextlib.contextmanager
def arrow_file(file: InputFile, condition: str = "FAILED_READ_FILE.NO_HINT") -> Iterator[Any]:
    """A file for one of Arrow's readers, whose complaints are taken for damage."""
    with open_file(file) if is_remote(file.path) else pa.OSFile(file.path) as opened:
        try:
            yield opened
        except (OSError, pa.ArrowException, UnicodeDecodeError) as error:
            if isinstance(error, MemoryError) or getattr(error, "errno", None):
                raise
            raise DamagedFileError(
                f"it is damaged, or of another format. {error}", condition
            ) from None


def one_value(data: bytes, file: InputFile) -> Any:
    """An array of one binary value, which is not copied."""
    check_value_size(len(data), file)
    offsets = pa.py_buffer(struct.pack("ii", 0, len(data)))
    return pa.Array.from_buffers(pa.binary(), 1, [None, offsets, pa.py_buffer(data)])


def check_value_size(size: int, file: InputFile) -> None:
    """Raise if a part of a file is too long to be one value."""
    if size > MAX_VALUE_BYTES:
        message = f"{file.path} has a value of more than 2 GiB, which a column cannot hold."
        raise UnreadableInputError("FAILED_READ_FILE.NO_HINT", message)


def named_schema(schema: t.StructType) -> Any:
    """The physical types, with the user's names."""
    return pa.schema([(field.name, _named(t.as_stored(field.dataType))) for field in schema])


def renamed(batch: Any, schema: Any, leaf: _Leaf = lambda array, kind: array) -> Any:
    """A batch in the physical layout, under a file's schema. `leaf` converts the values."""
    columns = [
        _retyped(column, kind, leaf)
        for column, kind in zip(batch.columns, schema.types, strict=False)
    ]
    return pa.RecordBatch.from_arrays(columns, schema=schema)


def _retyped(array: Any, kind: Any, leaf: _Leaf) -> Any:
    if pa.types.is_null(kind):
        return pa.nulls(len(array))
    if pa.types.is_struct(kind):
        parts = [_retyped(array.field(n), field.type, leaf) for n, field in enumerate(kind)]
        return with_fields(array, kind, parts)
    if not kind.num_fields:
        return leaf(array, kind)
    return with_items(array, kind, _retyped(array.values, kind.field(0).type, leaf))


def _named(kind: t.DataType) -> Any:
    """The physical type, with the user's names for the fields of structs."""
    if isinstance(kind, t.StructType):
        return pa.struct([(field.name, _named(field.dataType)) for field in kind])
    if isinstance(kind, t.ArrayType):
        return pa.list_(_named(kind.elementType))
    if isinstance(kind, t.MapType):
        keys = t.INT if kind.keyType == t.NULL else kind.keyType  # Arrow has no keys of void.
        return pa.map_(_named(keys), _named(kind.valueType))
    return pa.null() if kind == t.NULL else arrow_type(kind)
