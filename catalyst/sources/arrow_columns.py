"""Turns the columns that Arrow has read from a file into those of the table's schema."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from .. import types as t
from ..context import Context
from ..errors import UnreadableInputError
from ..execution.layout import arrow_type, with_fields, with_items
from .schemas import only_match

_TEXTS = t.StringType | t.BinaryType
_MOMENTS = t.TimestampType | t.TimestampNTZType


class ArrowColumns:
    """Fields are matched by name, and are null where the file lacks them."""

    def __init__(self, context: Context, path: str) -> None:
        self._context = context
        self._path = path

    def find(self, names: Sequence[str], name: str) -> int | None:
        """The position of the one name that matches."""
        key = self._context.key
        found = [n for n, each in enumerate(names) if key(each) == key(name)]
        return only_match(self._path, name, found)

    def converted(self, array: Any, wanted: t.DataType, name: str) -> Any:
        """An array in the physical layout."""
        array = self._prepared(array, wanted)
        own, target = array.type, arrow_type(wanted)
        if own == target and not own.num_fields:
            return array
        if pa.types.is_null(own) or wanted == t.NULL:
            return pa.nulls(len(array), target)
        if isinstance(wanted, t.StructType) and pa.types.is_struct(own):
            parts = [self._field(array, field, f"{name}.{field.name}") for field in wanted]
            return with_fields(array, target, parts)
        if isinstance(wanted, t.ArrayType) and pa.types.is_list(own):
            return with_items(array, target, self.converted(array.values, wanted.elementType, name))
        if isinstance(wanted, t.MapType) and pa.types.is_map(own):
            sides = [
                self.converted(array.values.field(side), kind, name)
                for side, kind in enumerate(t.inner_types(wanted))
            ]
            entries = pa.StructArray.from_arrays(sides, fields=list(target.field(0).type))
            return with_items(array, target, entries)
        return self._leaf(array, wanted, name)

    def _prepared(self, array: Any, wanted: t.DataType) -> Any:
        """The values that a format means by those which Arrow gives."""
        return array

    def _field(self, struct: Any, field: t.StructField, name: str) -> Any:
        at = self.find([each.name for each in struct.type], field.name)
        part = pa.nulls(len(struct)) if at is None else struct.field(at)
        return self.converted(part, field.dataType, name)

    def _leaf(self, array: Any, wanted: t.DataType, name: str) -> Any:
        reason = ""
        if _may_cast(array.type, wanted):
            try:
                return array.cast(arrow_type(wanted))
            except pa.ArrowException as error:
                reason = f" {error}."
        raise UnreadableInputError(
            "FAILED_READ_FILE.NO_HINT",
            f"In {self._path}, `{name}` is {array.type}, "
            f"which cannot be read as {wanted.simpleString()}.{reason}",
        )


def _may_cast(own: Any, wanted: t.DataType) -> bool:
    """Arrow's cast then raises for a value that does not fit."""
    kinds = pa.types
    if kinds.is_integer(own):
        counts = t.DayTimeIntervalType | t.YearMonthIntervalType
        return isinstance(wanted, t.NumericType | t.StringType | counts)
    if kinds.is_decimal(own):
        return isinstance(wanted, t.DecimalType | t.DoubleType)
    if kinds.is_floating(own):
        return isinstance(wanted, t.FloatType | t.DoubleType)
    if kinds.is_timestamp(own):
        return isinstance(wanted, _MOMENTS)
    if kinds.is_date(own):
        return isinstance(wanted, t.TimestampNTZType | t.StringType)
    is_text = kinds.is_string(own) or kinds.is_binary(own) or kinds.is_fixed_size_binary(own)
    return is_text and isinstance(wanted, _TEXTS)
