"""DuckDB text that turns a file's columns, p0, p1, ..., into those of the table's schema."""

import glob
from collections.abc import Sequence

from .. import types as t
from ..codegen.values import duck_type, quote
from ..context import Context
from ..errors import UnreadableInputError, unsupported
from .parquet_footers import Layout, Stored, Unwrapped
from .schemas import find_field, only_match

# DuckDB gives these a type of its own, which casts exactly to Spark's.
_CAST_FORMS = {"Unsigned", "Enum", "JSON", "UUID", "BSON", "Float16"}
_TIMESTAMPS = t.TimestampType | t.TimestampNTZType
# Before these, in days and in microseconds, Spark's old calendar gives other values.
_GREGORIAN_DAY = "DATE '1582-10-15'"
_YEAR_1900_US = -2_208_988_800_000_000


class Columns:
    """The columns of the files that have one layout."""

    def __init__(self, context: Context, layout: Layout) -> None:
        self._context = context
        self._layout = layout
        self._positions: dict[str, list[int]] = {}
        for position, field in enumerate(layout.fields):
            self._positions.setdefault(context.key(field.name), []).append(position)
        # Aliases spare us the file's names, which may clash with each other or with DuckDB's.
        self._aliases = ", ".join([f"p{n}" for n in range(len(layout.fields))])

    def stored(self, name: str) -> t.DataType | None:
        """How the files hold a column, if they have it."""
        found = self._positions.get(self._context.key(name))
        return self._layout.fields[found[0]].dataType if found else None

    def select(self, values: Sequence[str], paths: Sequence[str], rows: range | None) -> str:
        """A query for some values: of whole files, or of some rows of one."""
        items = ", ".join([f"{value} AS c{n}" for n, value in enumerate(values)])
        text = (
            f"SELECT {items or 'true AS c0'} FROM "
            f"read_parquet([{', '.join(map(_path_text, paths))}], "
            f"can_have_nan = true, hive_partitioning = false) f({self._aliases})"
        )
        return f"{text} WHERE file_row_number BETWEEN {rows[0]} AND {rows[-1]}" if rows else text

    def text(self, field: t.StructField | None) -> str:
        """A column's values, which are null in a file that lacks it. For None, the row numbers."""
        if field is None:
            return "file_row_number"
        position = self._only(self._positions.get(self._context.key(field.name), []), field.name)
        if position is None:
            return _null(field.dataType)
        stored = self._layout.fields[position].dataType
        return self._convert(f"p{position}", stored, t.as_stored(field.dataType), field.name, 0)

    def _only(self, positions: list[int], name: str) -> int | None:
        return only_match(self._layout.path, name, positions)

    def _convert(
        self, value: str, stored: t.DataType, wanted: t.DataType, name: str, depth: int
    ) -> str:
        item = f"e{depth}_"

        def inner(text: str, side: int) -> str:
            kinds = t.inner_types(stored)[side], t.inner_types(wanted)[side]
            return self._convert(text, *kinds, name, depth + 1)

        if isinstance(stored, Stored):
            if converted := _leaf(value, stored, wanted, name):
                return converted
        elif isinstance(stored, t.StructType) and isinstance(wanted, t.StructType):
            return self._struct(value, stored, wanted, name, depth)
        elif isinstance(stored, t.ArrayType) and isinstance(wanted, t.ArrayType):
            element = inner(item, 0)
            return (
                value if element == item else f"list_transform({value}, lambda {item}: {element})"
            )
        elif isinstance(stored, t.MapType) and isinstance(wanted, t.MapType):
            own = [f"struct_extract_at({item}, {side + 1})" for side in (0, 1)]
            entry = [inner(text, side) for side, text in enumerate(own)]
            pair = f"struct_pack(key := {entry[0]}, value := {entry[1]})"
            entries = f"list_transform(map_entries({value}), lambda {item}: {pair})"
            return value if entry == own else f"map_from_entries({entries})"
        raise UnreadableInputError(
            "FAILED_READ_FILE.PARQUET_COLUMN_DATA_TYPE_MISMATCH",
            f"In {self._layout.path}, `{name}` is {stored.simpleString()}, "
            f"which cannot be read as {wanted.simpleString()}.",
        )

    def _struct(
        self, value: str, stored: t.StructType, wanted: t.StructType, name: str, depth: int
    ) -> str:
        parts, is_bare = [], isinstance(stored, Unwrapped)
        for field in wanted:
            path = f"{name}.{field.name}"
            at = self._only(find_field(self._context, stored.fields, field.name), path)
            if at is None:
                parts.append(_null(field.dataType))
            else:
                own = value if is_bare else f"struct_extract_at({value}, {at + 1})"
                parts.append(self._convert(own, stored[at].dataType, field.dataType, path, depth))
        listed = ", ".join(f"f{n} := {part}" for n, part in enumerate(parts or [_null(t.INT)]))
        packed = f"struct_pack({listed})"
        return packed if is_bare else f"CASE WHEN {value} IS NOT NULL THEN {packed} END"


def _null(kind: t.DataType) -> str:
    return f"NULL::{duck_type(kind)}"


def _leaf(value: str, stored: Stored, wanted: t.DataType, name: str) -> str | None:
    """None unless every value of the stored type is one of the wanted type."""
    kind = stored.kind
    if stored.form == "Null" or wanted == t.NULL:
        return _null(wanted)
    if kind is None:
        return None
    if isinstance(kind, _TIMESTAMPS):
        return _timestamp(value, stored, wanted, name)
    if stored.old_calendar:
        value = _guarded(value, f"{value} < {_GREGORIAN_DAY}", _old_calendar(name))
    if stored.form in _CAST_FORMS:
        value = f"CAST({value} AS {duck_type(kind)})"
    return value if kind == wanted else _widened(value, kind, wanted)


def _widened(value: str, kind: t.DataType, wanted: t.DataType) -> str | None:
    cast = f"CAST({value} AS {duck_type(wanted)})"
    match kind, wanted:
        case t.StringType(), t.BinaryType():
            return f"encode({value})"
        case t.BinaryType(), t.StringType():
            return f"decode({value})"
        case (t.IntegerType(), t.YearMonthIntervalType()) | (t.LongType(), t.DayTimeIntervalType()):
            return value
        case t.TimeType(), t.TimeType():
            return value
        case t.IntegerType(), t.DateType():
            return f"(DATE '1970-01-01' + {value})"
        case (t.FloatType(), t.DoubleType()) | (t.DateType(), t.TimestampNTZType()):
            return cast
        case t.IntegralType(), t.IntegralType() | t.DoubleType():
            # Parquet holds all the smaller ones as INT32. A value that does not fit raises.
            return None if kind == t.LONG else cast
        case t.IntegralType(), t.DecimalType(precision=digits, scale=scale):
            return cast if digits - scale >= (20 if kind == t.LONG else 10) else None
        case t.DecimalType(precision=own_digits, scale=own), t.DecimalType(
            precision=digits, scale=scale
        ):
            return cast if scale >= own and digits - scale >= own_digits - own else None
    return None


def _timestamp(value: str, stored: Stored, wanted: t.DataType, name: str) -> str | None:
    if stored.form == "Nanos":
        value = f"CAST({value} AS TIMESTAMP_NS)"
        if wanted == t.LONG:
            return f"epoch_ns({value})"
    if not isinstance(wanted, _TIMESTAMPS):
        return None
    if stored.form == "Timestamp" and stored.kind == wanted and not stored.old_calendar:
        return value
    micros = f"epoch_us({value})"
    if stored.form == "Nanos":
        problem = (
            f"`{name}` has nanoseconds, which a timestamp cannot hold. "
            "Give a schema in which it is BIGINT."
        )
        micros = _guarded(micros, f"epoch_ns({value}) % 1000 <> 0", problem)
    if stored.old_calendar:
        micros = _guarded(micros, f"epoch_us({value}) < {_YEAR_1900_US}", _old_calendar(name))
    return f"make_timestamp{'tz' if wanted == t.TIMESTAMP else ''}({micros})"


def _old_calendar(name: str) -> str:
    return f"`{name}` has an early date in the calendar of Spark 2, which is not supported."


def _guarded(value: str, is_bad: str, problem: str) -> str:
    text = quote(f"@@[FAILED_READ_FILE.NO_HINT] {problem}@@")
    return f"CASE WHEN {is_bad} THEN error({text}) ELSE {value} END"


def _path_text(path: str) -> str:
    pattern = glob.escape(path)
    if pattern != path and "\\" in path:
        # In a pattern, DuckDB takes a backslash for the end of a folder's name.
        raise unsupported(f"a path with both a backslash and one of * ? [, as {path} has")
    return quote(pattern)
