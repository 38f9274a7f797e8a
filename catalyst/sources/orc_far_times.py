"""Reads the ORC stripes that Arrow cannot, since it holds their timestamps as nanoseconds."""

import itertools
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from ...api.files.opening import open_file
from ...api.files.paths import InputFile
from ..errors import SparkRuntimeException

_BATCH_ROWS = 8 * 1024


class _Micros:
    @staticmethod
    def from_orc(seconds: int, nanoseconds: int, zone: object) -> int:
        return seconds * 1_000_000 + nanoseconds // 1000

    to_orc = None


class _Days:
    from_orc = int
    to_orc = None


def far_batches(
    file: InputFile, stored: Any, names: list[str], stripe: int, skipped: int
) -> Iterator[Any]:
    """Some columns of a stripe, after its first rows. `stored` is Arrow's schema of the file."""
    try:
        import pyorc
    except ImportError:
        raise SparkRuntimeException(
            "UNSUPPORTED_FEATURE",
            f"{file.path} has a timestamp outside the years 1678 to 2261. To read it: "
            "pip install pyorc.",
        ) from None
    kinds = pyorc.TypeKind
    converters: Any = {
        kinds.TIMESTAMP: _Micros,
        kinds.TIMESTAMP_INSTANT: _Micros,
        kinds.DATE: _Days,
    }
    schema = pa.schema([(name, _in_micros(stored.field(name).type)) for name in names])
    with open_file(file) as opened:
        reader: Any = pyorc.Reader(
            opened,
            column_indices=[stored.get_field_index(name) for name in names],
            struct_repr=pyorc.StructRepr.DICT,
            converters=converters,
        )
        rows = itertools.islice(reader.read_stripe(stripe), skipped, None)
        while some := list(itertools.islice(rows, _BATCH_ROWS)):
            yield pa.RecordBatch.from_pylist(some, schema)


def _in_micros(kind: Any) -> Any:
    if pa.types.is_struct(kind):
        return pa.struct([(field.name, _in_micros(field.type)) for field in kind])
    if pa.types.is_map(kind):
        return pa.map_(_in_micros(kind.key_type), _in_micros(kind.item_type))
    if pa.types.is_list(kind):
        return pa.list_(_in_micros(kind.value_type))
    return pa.timestamp("us", kind.tz) if pa.types.is_timestamp(kind) else kind
