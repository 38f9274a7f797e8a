"""`assertDataFrameEqual` and `assertSchemaEqual`, as in `pyspark.testing`."""

import difflib
import itertools
import sys
from collections import deque
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from ..errors import PySparkAssertionError
from ..sql import DataFrame, Row
from ..sql import functions as F
from ..sql.refusals import wrong_type
from ..sql.row import named_row
from ..sql.types import (
    ArrayType,
    DataType,
    DecimalType,
    FractionalType,
    MapType,
    StructField,
    StructType,
)

__all__ = ["assertDataFrameEqual", "assertSchemaEqual"]

_Pair = tuple[Row | None, Row | None]


class _Difference(PySparkAssertionError):
    """`data` has the pairs of rows that differ, if they were asked for."""

    data: list[_Pair] | None = None


def assertSchemaEqual(
    actual: StructType,
    expected: StructType,
    ignoreNullable: bool = True,
    ignoreColumnOrder: bool = False,
    ignoreColumnName: bool = False,
) -> None:
    """Fail unless two schemas are the same. Metadata counts only when nullability does."""
    __tracebackhide__ = True
    for name, schema in (("actual", actual), ("expected", expected)):
        if not isinstance(schema, StructType):
            raise wrong_type(name, "a StructType", schema)
    sides = [actual.fields, expected.fields]
    if ignoreColumnOrder:
        sides = [sorted(fields, key=lambda field: field.name) for fields in sides]
    if ignoreColumnName:
        sides = [
            [StructField(str(n), f.dataType, f.nullable) for n, f in enumerate(fields)]
            for fields in sides
        ]
    ours, theirs = map(StructType, sides)
    if _outline(ours) != _outline(theirs) if ignoreNullable else ours != theirs:
        lines = [[_field_text(f, ignoreNullable) for f in fields] for fields in sides]
        changes = [line for line in difflib.ndiff(lines[0], lines[1]) if line[0] != "?"]
        heading = "[DIFFERENT_SCHEMA] Schemas do not match.\n--- actual\n+++ expected"
        raise _Difference("\n".join([heading, *changes]))


def _outline(kind: DataType) -> object:
    """A type without what it says of nulls."""
    match kind:
        case StructType():
            return [(field.name, _outline(field.dataType)) for field in kind]
        case ArrayType():
            return "array", _outline(kind.elementType)
        case MapType():
            return "map", _outline(kind.keyType), _outline(kind.valueType)
        case DecimalType():
            return kind.simpleString()
    return kind.typeName()


def _field_text(field: StructField, ignore_nullable: bool) -> str:
    if ignore_nullable:
        return f"{field.name}: {field.dataType.simpleString()}"
    return f"{field!r} {field.metadata or ''}".rstrip()


def assertDataFrameEqual(
    actual: Any,
    expected: Any,
    checkRowOrder: bool = False,
    rtol: float = 1e-5,
    atol: float = 1e-8,
    ignoreNullable: bool = True,
    ignoreColumnOrder: bool = False,
    ignoreColumnName: bool = False,
    ignoreColumnType: bool = False,
    maxErrors: int | None = None,
    showOnlyDiff: bool = False,
    includeDiffRows: bool = False,
) -> None:
    """Fail unless two DataFrames, lists of rows or pandas DataFrames have the same rows.

    Floats and decimals may differ by `atol + rtol * abs(expected)`.
    """
    __tracebackhide__ = True
    if actual is None and expected is None:
        return
    sides = [_checked("actual", actual), _checked("expected", expected)]
    if ignoreColumnOrder:
        sides = [_columns_by_name(side) for side in sides]
    if ignoreColumnType:
        sides = [_as_text(side) for side in sides]
    if all(isinstance(side, DataFrame) for side in sides):
        ours, theirs = (side.schema for side in sides)
        assertSchemaEqual(ours, theirs, ignoreNullable, ignoreColumnName=ignoreColumnName)
    elif not (ignoreColumnName or any(isinstance(side, list) for side in sides)):
        ours, theirs = (list(map(str, side.columns)) for side in sides)
        if ours != theirs:
            raise _Difference(f"[DIFFERENT_SCHEMA] The columns are {ours}, and not {theirs}.")
    has_pandas = any(map(_is_pandas, sides))
    rows = [_rows(side, has_pandas) for side in sides]
    if not checkRowOrder:
        rows = [sorted(each, key=_sort_key) for each in rows]
    pairs: list[_Pair] = list(itertools.zip_longest(*rows))
    if not checkRowOrder and len(rows[0]) != len(rows[1]):
        pairs = list(_aligned(deque(rows[0]), deque(rows[1]), rtol, atol))
    wrong = [n for n, pair in enumerate(pairs) if not _is_close(*pair, rtol, atol)]
    if wrong:
        shown = wrong if maxErrors is None else wrong[:maxErrors]
        last = shown[-1] if shown and len(shown) < len(wrong) else len(pairs) - 1
        error = _Difference(_report(pairs, wrong, shown if showOnlyDiff else range(last + 1)))
        error.data = [pairs[n] for n in shown] if includeDiffRows else None
        raise error


def _is_pandas(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("pandas"), "DataFrame", ()))


def _checked(name: str, value: object) -> Any:
    if not isinstance(value, DataFrame | list) and not _is_pandas(value):
        raise _Difference(
            f"[INVALID_TYPE_DF_EQUALITY_ARG] `{name}` must be a DataFrame, a pandas DataFrame or "
            f"a list of rows, not {type(value).__name__}."
        )
    return value


def _columns_by_name(side: Any) -> Any:
    if isinstance(side, list):
        return [Row(**dict(sorted(row.asDict().items()))) for row in side]
    if _is_pandas(side):
        return side.sort_index(axis=1)
    return side.select(*[side[n] for _, n in sorted(zip(side.columns, itertools.count()))])


def _as_text(side: Any) -> Any:
    if not isinstance(side, DataFrame):
        raise wrong_type("each side, with ignoreColumnType,", "a DataFrame", side)
    texts = [column.cast("string") for column in side._columns()]
    for position, field in enumerate(side.schema):
        if isinstance(field.dataType, FractionalType):  # 1.0 is the same as 1.
            texts[position] = F.regexp_replace(texts[position], r"\.0+$", "")
    return side.select(*texts).toDF(*side.columns)


def _rows(side: Any, nan_is_null: bool) -> list[Any]:
    if isinstance(side, DataFrame):
        side = side.toPandas() if nan_is_null else side.collect()
    if isinstance(side, list):
        return side
    names, values = list(map(str, side.columns)), side.astype(object).where(side.notna(), None)
    return [named_row(names, map(_plain, row)) for row in values.itertuples(index=False)]


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else value


def _sort_key(value: Any) -> tuple[Any, ...]:
    """Orders anything. Numbers go by size, so that those which are nearly equal stay together."""
    if isinstance(value, dict):
        return 3, sorted(map(_sort_key, value.items()))
    if isinstance(value, tuple | list):
        return 2, list(map(_sort_key, value))
    if isinstance(value, int | float | Decimal) and value == value:
        return 1, value
    return 0, str(bytes(value) if isinstance(value, bytearray) else value), value is None


def _aligned(actual: deque[Row], expected: deque[Row], rtol: float, atol: float) -> Iterator[_Pair]:
    """Sorted rows in pairs, so that one that is missing does not make all later ones differ."""
    while actual and expected:
        if _is_close(actual[0], expected[0], rtol, atol):
            yield actual.popleft(), expected.popleft()
        elif _sort_key(actual[0]) < _sort_key(expected[0]):
            yield actual.popleft(), None
        else:
            yield None, expected.popleft()
    yield from itertools.zip_longest(actual, expected)


def _is_close(actual: Any, expected: Any, rtol: float, atol: float) -> bool:
    if any(isinstance(actual, kind) and isinstance(expected, kind) for kind in (tuple, list)):
        return len(actual) == len(expected) and all(
            _is_close(*pair, rtol, atol) for pair in zip(actual, expected, strict=True)
        )
    if isinstance(actual, dict) and isinstance(expected, dict):
        return actual.keys() == expected.keys() and all(
            _is_close(value, expected[key], rtol, atol) for key, value in actual.items()
        )
    if actual == expected:
        return True
    if not any(
        isinstance(actual, kind) and isinstance(expected, kind) for kind in (float, Decimal)
    ):
        return False
    if actual != actual and expected != expected:
        return True
    distance = abs(float(actual - expected))
    return distance != float("inf") and distance <= atol + rtol * abs(float(expected))


def _report(pairs: Sequence[_Pair], wrong: Sequence[int], shown: Sequence[int]) -> str:
    share = f"( {100 * len(wrong) / len(pairs):.5f} % )"
    lines = [f"[DIFFERENT_ROWS] Results do not match: {share}", "--- actual", "+++ expected"]
    differing = set(wrong)
    for number in shown:
        marks = "-+" if number in differing else " "
        rows = zip(marks, pairs[number], strict=False)
        lines += [f"{mark} {row!r}" for mark, row in rows if row is not None]
    return "\n".join(lines)
