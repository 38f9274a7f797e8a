"""The engine's Arrow data as pandas DataFrames, and their columns as Arrow data."""

from __future__ import annotations

import contextlib
import functools
import importlib.util
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from ...catalyst.types import DataType, StructType
from ...errors import PySparkImportError
from . import arrow

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa


def require_pandas(feature: str) -> None:
    """Raise if pandas is not installed."""
    if importlib.util.find_spec("pandas") is None:
        raise PySparkImportError(
            f"[PACKAGE_NOT_INSTALLED] `{feature}` needs pandas: pip install 'minispark[pandas]'"
        )


@functools.cache
def _is_pandas_3() -> bool:
    import pandas as pd

    return int(pd.__version__.partition(".")[0]) >= 3


def _converted(local: pa.Table) -> pd.DataFrame:
    """The dtypes are those of pandas 2 under any version: text is `object`, with None for null."""
    import pandas as pd
    import pyarrow as pa

    apart = {
        n: _objects(column)
        for n, column in enumerate(local.columns)
        if column.type.num_fields or pa.types.is_string(column.type)
    }
    columns = [
        pa.nulls(len(column)) if n in apart else _in_nanoseconds(column)
        for n, column in enumerate(local.columns)
    ]
    plain = pa.table(columns, [f"c{n}" for n in range(len(columns))]) if columns else local
    frame = plain.to_pandas(date_as_object=True)
    for n, values in apart.items():
        frame.isetitem(n, pd.Series(values, dtype=object, copy=False))
    frame.columns = local.schema.names
    return frame


def _objects(column: pa.ChunkedArray) -> Any:
    """Text or nested values. Equal strings are one object, and integers inside stay integers."""
    import numpy as np

    if column.type.num_fields:
        return column.to_pandas(integer_object_nulls=True, maps_as_pydicts="lossy").to_numpy()
    values, start = np.empty(len(column), object), 0
    for chunk in column.chunks:
        coded = chunk.dictionary_encode(null_encoding="encode")
        distinct = coded.dictionary.to_numpy(zero_copy_only=False)
        values[start : start + len(chunk)] = distinct[coded.indices.to_numpy()]
        start += len(chunk)
    return values


def _in_nanoseconds(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Times stay in microseconds if one is out of range, as the year 9999 is."""
    import pyarrow as pa

    with contextlib.suppress(pa.ArrowInvalid):
        if pa.types.is_timestamp(column.type):
            return column.cast(pa.timestamp("ns"))
        if pa.types.is_duration(column.type):
            return column.cast(pa.duration("ns"))
    return column


def to_frame(table: pa.Table, schema: StructType, zone: str) -> pd.DataFrame:
    """A table of the engine's. Timestamps are naive, in `zone`."""
    return _converted(arrow.public_table(table, schema, zone, naive=True))


def to_frames(
    table: pa.Table, schema: StructType, zone: str, spans: Sequence[tuple[int, int]]
) -> Iterator[pd.DataFrame]:
    """What `to_frame` would give for each span of rows, though all are converted at once."""
    import pandas as pd

    local = arrow.public_table(table, schema, zone, naive=True)
    whole = _converted(local)
    if len(spans) == 1 and spans[0] == (0, len(whole)):
        yield whole
        return
    uneven = [n for n, column in enumerate(local.columns) if any(map(_is_uneven, column.chunks))]
    for start, end in spans:
        part = whole.iloc[start:end].copy()
        part.index = pd.RangeIndex(end - start)
        for n in uneven:
            own = local.select([n]).slice(start, end - start)
            if not own.column(0).null_count or own.field(0).type.num_fields:
                part.isetitem(n, _converted(own).iloc[:, 0])
        yield part


def _is_uneven(array: pa.Array) -> bool:
    """Whether a null in some rows changes the dtype of others, as it makes integers floats."""
    import pyarrow as pa

    if pa.types.is_struct(array.type):
        return any(map(_is_uneven, array.flatten()))
    if array.type.num_fields:
        return _is_uneven(array.values)
    is_exact = pa.types.is_integer(array.type) or pa.types.is_boolean(array.type)
    return bool(is_exact and array.null_count)


def detached(frame: pd.DataFrame) -> pd.DataFrame:
    """A DataFrame that later changes of another do not reach."""
    return frame.copy(deep=not _is_pandas_3())


def of_result(series: Any, kind: DataType) -> pa.Array:
    """A column that a function gave. If it is not of the type, it is left to be cast."""
    import pyarrow as pa

    try:
        return arrow.of_series(series, kind)
    except (pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError):
        return arrow.of_series(series, None)
