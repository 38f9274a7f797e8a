"""The engine's Arrow data as pandas DataFrames, and their columns as Arrow data."""

from __future__ import annotations

import contextlib
import functools
import importlib.util
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from ...catalyst.types import DataType, DecimalType, StructType, UserDefinedType, contains
from ...errors import PySparkImportError
from . import arrow
from .to_python import values_of

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa


def require_pandas(feature: str) -> None:
    """Raise if pandas is not installed."""
    if importlib.util.find_spec("pandas") is None:
        raise PySparkImportError(
            f"[PACKAGE_NOT_INSTALLED] `{feature}` needs pandas: pip install pandas"
        )


@functools.cache
def _is_pandas_3() -> bool:
    import pandas as pd

    return int(pd.__version__.partition(".")[0]) >= 3


def _converted(local: pa.Table, exact: bool) -> pd.DataFrame:
    """The dtypes are those of pandas 2 under any version: text is `object`, with None for null."""
    import pandas as pd
    import pyarrow as pa

    apart = {}
    for n, column in enumerate(local.columns):
        if column.type.num_fields:
            apart[n] = column.to_pandas(integer_object_nulls=exact, maps_as_pydicts="lossy")
        elif pa.types.is_string(column.type):
            apart[n] = pd.Series(_strings(column), dtype=object, copy=False)
        elif exact and column.null_count and pa.types.is_integer(column.type):
            nullable = pd.api.types.pandas_dtype(str(column.type).capitalize())
            apart[n] = column.to_pandas(types_mapper={column.type: nullable}.get)
    columns = [  # Booleans are the cheapest way to keep a place.
        column.is_valid() if n in apart else _in_nanoseconds(column)
        for n, column in enumerate(local.columns)
    ]
    plain = pa.table(columns, [f"c{n}" for n in range(len(columns))]) if columns else local
    frame = plain.to_pandas(date_as_object=True)
    for n, values in apart.items():
        frame.isetitem(n, values)
    frame.columns = local.schema.names
    return frame


def _strings(column: pa.ChunkedArray) -> Any:
    """Equal strings are one object, or at least few."""
    import numpy as np

    values, start = np.empty(len(column), object), 0
    for chunk in column.chunks:
        coded = chunk.dictionary_encode(null_encoding="encode")
        distinct = coded.dictionary.to_numpy(zero_copy_only=False)
        distinct.take(coded.indices.to_numpy(), out=values[start : start + len(chunk)], mode="clip")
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


def to_frame(
    table: pa.Table, schema: StructType, zone: str, *, exact: bool = False
) -> pd.DataFrame:
    """A table of the engine's. Timestamps are naive, in `zone`.

    Integers with nulls among them become floats, unless `exact`, as they are for functions.
    """
    return _of_table(table, schema, zone, exact)[1]


def _of_table(
    table: pa.Table, schema: StructType, zone: str, exact: bool
) -> tuple[pa.Table, pd.DataFrame]:
    """The public table and its DataFrame. Only that has the objects of user-defined types."""
    import numpy as np
    import pandas as pd
    import pyarrow as pa

    objects = {}
    local = arrow.public_table(table, schema, zone, naive=True)
    for n, field in enumerate(schema):
        if contains(field.dataType, UserDefinedType):
            values = (v for part in table.column(n).chunks for v in values_of(part, field.dataType))
            objects[n] = pd.Series(np.fromiter(values, object, len(table)), dtype=object)
            local = local.set_column(n, field.name, pa.nulls(len(table)))
    frame = _converted(local, exact)
    for n, column in objects.items():
        frame.isetitem(n, column)
    return local, frame


def to_frames(
    table: pa.Table, schema: StructType, zone: str, spans: Sequence[tuple[int, int]], *, exact: bool
) -> Iterator[pd.DataFrame]:
    """What `to_frame` would give for each span of rows, though all are converted at once."""
    import pandas as pd

    local, whole = _of_table(table, schema, zone, exact)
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
                part.isetitem(n, _converted(own, exact).iloc[:, 0])
        yield part


def _is_uneven(array: pa.Array) -> bool:
    """Whether a null in some rows changes the dtype of others, as it does for integers."""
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

    if contains(kind, UserDefinedType):
        from .from_python import Misfit, column_of

        values = [None if gap else v for v, gap in zip(series, series.isna(), strict=True)]
        return column_of(values, kind, str(series.name or "the result"), Misfit.COERCE)
    if isinstance(kind, DecimalType) and series.dtype.kind in "iu":
        return arrow.of_series(series, DecimalType(38, 0))
    try:
        return arrow.of_series(series, kind)
    except (pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError):
        return arrow.of_series(series, None)
