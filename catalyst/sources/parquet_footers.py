"""What a Parquet file says of itself: its row groups, its columns, and their types for Spark."""

import contextlib
import functools
import json
from collections import deque
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from ...api.files.paths import InputFile
from ...configs import sql_table as sql
from ...errors import PySparkException
from .. import types as t
from ..context import Context
from ..errors import analysis_error
from .arrow_files import arrow_file

SPARK_SCHEMA = b"org.apache.spark.sql.parquet.row.metadata"
SPARK_VERSION = b"org.apache.spark.version"
_OLD_CALENDAR = b"org.apache.spark.legacyDateTime"
_OLD_CALENDAR_INT96 = b"org.apache.spark.legacyINT96"

_PLAIN = {
    "BOOLEAN": t.BOOLEAN,
    "INT32": t.INT,
    "INT64": t.LONG,
    "INT96": t.TIMESTAMP,
    "FLOAT": t.FLOAT,
    "DOUBLE": t.DOUBLE,
    "BYTE_ARRAY": t.BINARY,
    "FIXED_LEN_BYTE_ARRAY": t.BINARY,
}
_ANNOTATED = {
    "String": t.STRING,
    "Enum": t.STRING,
    "JSON": t.STRING,
    "UUID": t.STRING,
    "BSON": t.BINARY,
    "Date": t.DATE,
    "Float16": t.FLOAT,
    "Null": t.INT,
}
_SIGNED = {8: t.BYTE, 16: t.SHORT, 32: t.INT, 64: t.LONG}
_UNSIGNED = {8: t.SHORT, 16: t.INT, 32: t.LONG, 64: t.DecimalType(20, 0)}
_MAX_DIGITS = 38


class Stored(t.DataType):
    """A leaf of a file's schema. `kind` is its type for Spark, or None if it has none."""

    def __init__(self, kind: t.DataType | None, form: str, leaf: int, old_calendar: bool) -> None:
        self.kind = kind
        # Parquet's name for the type, or `Unsigned` or `Nanos`.
        self.form = form
        # Its number among the file's leaves.
        self.leaf = leaf
        self.old_calendar = old_calendar

    def simpleString(self) -> str:
        return self.kind.simpleString() if self.kind else self.form


class Unwrapped(t.StructType):
    """A repeated struct of one field in an old-style list. DuckDB gives just that field."""


class Layout:
    """The columns of a file. Files that have the same share one, and are scanned together."""

    def __init__(self, context: Context, metadata: Any, path: str) -> None:
        # The first file that had it, for messages.
        self.path = path
        self._notes = metadata.metadata or {}
        old = _old_calendar(context, self._notes)
        columns = map(metadata.schema.column, range(metadata.num_columns))
        leaves = deque((each.path, _stored(each, n, old)) for n, each in enumerate(columns))
        self.fields = [
            t.StructField(field.name, _tree(field, leaves))
            for field in metadata.schema.to_arrow_schema()
        ]

    @functools.cached_property
    def schema(self) -> t.StructType:
        """Spark's own note of the schema, or else what the Parquet types mean."""
        if SPARK_SCHEMA in self._notes:
            text = self._notes[SPARK_SCHEMA]
            if b'"type":"variant"' in text or b'"__COLLATIONS"' in text:
                raise self._illegal("a column", "a variant or a collation")
            with contextlib.suppress(PySparkException, ValueError, KeyError, TypeError):
                noted = t.StructType.fromJson(json.loads(text))
                # Other tools copy the note along with columns that they have changed.
                if noted.names == [field.name for field in self.fields]:
                    return noted
        return t.StructType(
            [t.StructField(f.name, self._meaning(f.dataType, f.name)) for f in self.fields]
        )

    def _meaning(self, stored: t.DataType, name: str) -> t.DataType:
        if isinstance(stored, Stored):
            if stored.kind is None:
                raise self._illegal(f"the column `{name}`", f"the type {stored.form}")
            return stored.kind
        if isinstance(stored, t.StructType):
            return t.StructType(
                [
                    t.StructField(f.name, self._meaning(f.dataType, f"{name}.{f.name}"))
                    for f in stored
                ]
            )
        inner = [self._meaning(each, name) for each in t.inner_types(stored)]
        return t.ArrayType(inner[0]) if len(inner) == 1 else t.MapType(inner[0], inner[1])

    def _illegal(self, column: str, what: str) -> Exception:
        return analysis_error(
            "PARQUET_TYPE_ILLEGAL",
            f"In {self.path}, {column} has {what}, which minispark does not support. "
            "Give a schema without it to read the other columns.",
        )


class Footer(NamedTuple):
    layout: Layout
    # The rows of each row group, and its share of the file's bytes.
    groups: list[tuple[int, float]]


class Footers:
    """Reads each file's footer once, when it is first needed."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._footers: dict[InputFile, Footer] = {}
        self._layouts: dict[tuple[object, ...], list[tuple[Any, Layout]]] = {}

    def __contains__(self, file: InputFile) -> bool:
        return file in self._footers

    def of(self, file: InputFile, metadata: Any = None) -> Footer:
        """A file's footer, from its metadata if that is at hand."""
        if file not in self._footers:
            metadata = metadata or read_metadata(file)
            groups = [metadata.row_group(n) for n in range(metadata.num_row_groups)]
            weights = [max(group.total_byte_size, 1) for group in groups]
            scale = file.size / max(sum(weights), 1)
            self._footers[file] = Footer(
                self._layout(metadata, file.path),
                [(g.num_rows, w * scale) for g, w in zip(groups, weights, strict=True)],
            )
        return self._footers[file]

    def _layout(self, metadata: Any, path: str) -> Layout:
        notes, schema = metadata.metadata or {}, metadata.schema
        key = (metadata.num_columns, notes.get(SPARK_SCHEMA), _old_calendar(self._context, notes))
        similar = self._layouts.setdefault(key, [])
        for known, layout in similar:
            if known.equals(schema):
                return layout
        similar.append((schema, Layout(self._context, metadata, path)))
        return similar[-1][1]


def read_metadata(file: InputFile) -> Any:
    """A file's footer as pyarrow gives it. Call it inside `FileGuard.reading`."""
    with arrow_file(file, "FAILED_READ_FILE.CANNOT_READ_FILE_FOOTER") as opened:
        reader = pq.ParquetReader()
        reader.open(opened)
        return reader.metadata


def _old_calendar(context: Context, notes: dict[bytes, bytes]) -> tuple[bool, bool]:
    """Whether Spark wrote Julian days: in dates and timestamps, and in INT96."""
    if (version := notes.get(SPARK_VERSION)) is None:
        modes = context.settings[sql.PARQUET_REBASE], context.settings[sql.PARQUET_INT96_REBASE]
        return modes[0] != "CORRECTED", modes[1] != "CORRECTED"
    return (
        version < b"3" or _OLD_CALENDAR in notes,
        version < b"3.1" or _OLD_CALENDAR_INT96 in notes,
    )


def _stored(column: Any, leaf: int, old_calendar: tuple[bool, bool]) -> Stored:
    logical = json.loads(column.logical_type.to_json())
    form = logical["Type"]
    kind: t.DataType | None = _ANNOTATED.get(form)
    if form == "None":
        form, kind = column.physical_type, _PLAIN[column.physical_type]
    elif form == "Int":
        kind = (_SIGNED if logical["isSigned"] else _UNSIGNED)[logical["bitWidth"]]
        form = form if logical["isSigned"] else "Unsigned"
    elif form == "Decimal":
        digits, scale = logical["precision"], logical["scale"]
        kind = t.DecimalType(digits, scale) if digits <= _MAX_DIGITS else None
        form = f"decimal({digits},{scale})"
    elif form == "Time" and logical["timeUnit"] != "nanoseconds":
        kind = None if logical["isAdjustedToUTC"] else t.TIME
    elif form == "Timestamp":
        instant = logical["isAdjustedToUTC"] or logical.get("is_from_converted_type")
        kind = t.TIMESTAMP if instant else t.TIMESTAMP_NTZ
        form = "Nanos" if logical["timeUnit"] == "nanoseconds" else form
    is_old = isinstance(kind, t.DateType | t.TimestampType) and old_calendar[form == "INT96"]
    return Stored(kind, form, leaf, is_old)


def _tree(field: Any, leaves: deque[tuple[str, Stored]]) -> t.DataType:
    """Arrow gives the nesting. The leaves are Parquet's: Spark ignores Arrow's notes on them."""
    kind = getattr(field.type, "storage_type", field.type)
    if pa.types.is_map(kind):
        return t.MapType(_tree(kind.key_field, leaves), _tree(kind.item_field, leaves))
    if pa.types.is_struct(kind):
        return t.StructType([t.StructField(each.name, _tree(each, leaves)) for each in kind])
    if not kind.num_fields:
        return leaves.popleft()[1]
    item, path = kind.value_field, leaves[0][0]
    element = _tree(item, leaves)
    if isinstance(element, t.StructType) and len(element) == 1 and not item.nullable:
        is_two_level = f"{field.name}.{item.name}.{element[0].name}" in path
        if is_two_level or item.name == field.name:
            element = Unwrapped(element.fields)
    return t.ArrayType(element)
