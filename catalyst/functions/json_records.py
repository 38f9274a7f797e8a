"""From JSON values to values of a type, and from JSON values to a type."""

import base64
import functools
import math
import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from ..errors import SparkRuntimeException
from ..types import (
    BOOLEAN,
    DOUBLE,
    LONG,
    NULL,
    STRING,
    ArrayType,
    BinaryType,
    BooleanType,
    ByteType,
    DataType,
    DateType,
    DecimalType,
    DoubleType,
    FloatType,
    IntegralType,
    MapType,
    NullType,
    NumericType,
    StringType,
    StructField,
    StructType,
    TimestampNTZType,
    TimestampType,
)
from .json_text import BLANKS, MALFORMED, as_text, parse
from .numeric import MAX_PRECISION, as_decimal, bounds, to_decimal, to_single
from .pattern_reading import read_timestamp
from .time_text import DAY_US, SECOND_US, parse_date, parse_timestamp

_NOT_FINITE = {"NaN": math.nan, "Infinity": math.inf, "+Infinity": math.inf, "+INF": math.inf}
_NOT_FINITE |= {"-Infinity": -math.inf, "-INF": -math.inf}
_DECIMAL = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,9})?")


class _UnfitError(Exception):
    """A value is not of its type. The nearest field around it becomes null."""


@dataclass(frozen=True)
class RecordReader:
    """What `from_json` does to one text."""

    kind: DataType
    zone: str
    # The pattern of each type of date or timestamp that has been given one.
    patterns: tuple[tuple[DataType, str], ...]
    single_quotes: bool
    fails_fast: bool
    # The position of the field that gets the text of a faulty record.
    corrupt_field: int | None

    def __call__(self, text: str | None) -> Any:
        if text is None or not text.strip(BLANKS):
            return None
        value = parse(text, for_records=True, single_quotes=self.single_quotes)
        kind, faults = self.kind, list[_UnfitError]()
        of_structs = isinstance(kind, ArrayType) and isinstance(kind.elementType, StructType)
        try:
            if value is None or value is MALFORMED:
                raise _UnfitError
            result = self._read(
                [value] if of_structs and type(value) is tuple else value, kind, faults
            )
        except _UnfitError as fault:
            faults.append(fault)
            result = {} if isinstance(kind, StructType) else None
        if faults and self.fails_fast:
            message = f"`from_json` cannot read {text[:200]} as {kind.simpleString()}."
            raise SparkRuntimeException("MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION", message)
        if self.corrupt_field is not None:
            result[f"f{self.corrupt_field}"] = text if faults else None
        return result

    def _read(self, value: Any, kind: DataType, faults: list[_UnfitError]) -> Any:
        match kind, value:
            case _, None:
                return None
            case StructType(), tuple():
                return self._fields(value, kind, faults)
            case ArrayType(), list():
                return [self._read(each, kind.elementType, faults) for each in value]
            case MapType(), tuple():
                return {as_text(k): self._read(v, kind.valueType, faults) for k, v in value}
        result = self._atom(value, kind)
        if result is None:
            raise _UnfitError
        return result

    def _fields(self, pairs: Any, kind: StructType, faults: list[_UnfitError]) -> dict[str, Any]:
        positions = {field.name: n for n, field in enumerate(kind.fields)}
        row = {}
        for key, value in pairs:
            if (n := positions.get(key)) is not None:
                try:
                    row[f"f{n}"] = self._read(value, kind.fields[n].dataType, faults)
                except _UnfitError as fault:
                    faults.append(fault)
        return row

    def _atom(self, value: Any, kind: DataType) -> Any:
        if isinstance(kind, StringType):
            return as_text(value)
        if isinstance(value, bool):
            return value if isinstance(kind, BooleanType) else None
        if isinstance(value, str):
            return self._from_string(value, kind)
        return _from_number(value, kind) if isinstance(value, int | float | Decimal) else None

    def _by_pattern(self, text: str, kind: DataType, pattern: str) -> int | None:
        zone = self.zone if isinstance(kind, TimestampType) else None
        micros = read_timestamp(zone, False, text, pattern)
        return micros // DAY_US if micros is not None and isinstance(kind, DateType) else micros

    def _from_string(self, text: str, kind: DataType) -> Any:
        for each, pattern in self.patterns:
            if each == kind:
                return self._by_pattern(text, kind, pattern)
        match kind:
            case FloatType() | DoubleType():
                return _NOT_FINITE.get(text)
            case DecimalType() if _DECIMAL.fullmatch(digits := text.replace(",", "")):
                return to_decimal(kind, Decimal(digits))
            case DateType():
                return parse_date(text)
            case TimestampType():
                return parse_timestamp(self.zone, text)
            case TimestampNTZType() if not re.search(r":.*[A-Za-z+-]", text):  # It has no zone.
                return parse_timestamp(None, text)
            case BinaryType():
                try:
                    return base64.b64decode(text, validate=True)
                except ValueError:
                    return None
        return None


def _from_number(number: int | float | Decimal, kind: DataType) -> Any:
    match kind, number:
        case ByteType(), int() if 128 <= number < 256:
            return int(number) - 256
        case IntegralType(), int():
            least, most = bounds(kind)
            return number if least <= number <= most else None
        case DoubleType(), _:
            return float(Decimal(number))
        case FloatType(), _:
            return to_single(float(Decimal(number)))
        case DecimalType(), int() | Decimal():
            return to_decimal(kind, Decimal(number))
        case TimestampType(), int() if abs(number) * SECOND_US < 2**63 - 1:
            return number * SECOND_US
    return None


def _inferred(value: Any) -> DataType:
    match value:
        case None | "":
            return NULL
        case bool():
            return BOOLEAN
        case int() if -(2**63) <= value < 2**63:
            return LONG
        case int() if (digits := len(str(abs(value)))) <= MAX_PRECISION:
            return DecimalType(digits, 0)
        case str():
            return STRING
        case list():
            types: list[DataType] = [NULL, *map(_inferred, value)]
            return ArrayType(functools.reduce(_merged, types))
        case tuple():
            return _struct_of([StructField(key, _inferred(part)) for key, part in value])
    return DOUBLE


def _struct_of(fields: list[StructField]) -> StructType:
    types: dict[str, DataType] = {}
    for field in fields:
        types[field.name] = _merged(types.get(field.name, NULL), field.dataType)
    return StructType([StructField(name, types[name]) for name in sorted(types)])


def _merged(left: DataType, right: DataType) -> DataType:
    if left == right or NULL in (left, right):
        return right if left == NULL else left
    if isinstance(left, StructType) and isinstance(right, StructType):
        return _struct_of(left.fields + right.fields)
    if isinstance(left, ArrayType) and isinstance(right, ArrayType):
        return ArrayType(_merged(left.elementType, right.elementType))
    if not (isinstance(left, NumericType) and isinstance(right, NumericType)):
        return STRING
    if DOUBLE in (left, right):
        return DOUBLE
    return DecimalType(max(as_decimal(left).precision, as_decimal(right).precision), 0)


def _without_unknowns(kind: DataType) -> DataType | None:
    """What had only nulls is a string, and what had only empty objects is left out."""
    if isinstance(kind, ArrayType):
        element = _without_unknowns(kind.elementType)
        return None if element is None else ArrayType(element)
    if isinstance(kind, StructType):
        parts = [(field.name, _without_unknowns(field.dataType)) for field in kind]
        fields = [StructField(name, part) for name, part in parts if part is not None]
        return StructType(fields) if fields else None
    return STRING if isinstance(kind, NullType) else kind


def type_of(value: Any) -> DataType:
    """The type that `schema_of_json` finds."""
    kind = _inferred(value)
    empty = ArrayType(StructType()) if isinstance(kind, ArrayType) else StructType()
    known = _without_unknowns(kind)
    return empty if known is None else known
