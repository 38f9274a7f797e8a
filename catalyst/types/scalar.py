"""What every type offers, and the types that hold no others."""

import json
from typing import Any, ClassVar

from ...errors import PySparkValueError


class DataType:
    """Types are equal when their classes and their fields are."""

    _simple: ClassVar[str] = ""

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"

    def __eq__(self, other: object) -> bool:
        return self is other or (type(other) is type(self) and vars(self) == vars(other))

    def __hash__(self) -> int:
        return hash(type(self))

    @classmethod
    def typeName(cls) -> str:
        """The type's name in JSON and in `printSchema`."""
        return cls.__name__.removesuffix("Type").lower()

    def simpleString(self) -> str:
        """The type as SQL writes it."""
        return self._simple or self.typeName()

    def jsonValue(self) -> Any:
        """The type as a value that `json.dumps` takes."""
        return self.typeName()

    def json(self) -> str:
        """The type as JSON text."""
        return json.dumps(self.jsonValue(), separators=(",", ":"), sort_keys=True)

    @classmethod
    def fromDDL(cls, ddl: str) -> "DataType":
        """The type that a string such as `a INT, b ARRAY<STRING>` describes."""
        from ..parser.type_strings import parse_schema_or_type

        return parse_schema_or_type(ddl)


class NullType(DataType):
    """The type of a NULL that has no other."""

    @classmethod
    def typeName(cls) -> str:
        return "void"


class AtomicType(DataType):
    """Not an array, a map or a struct."""


class NumericType(AtomicType):
    """Any number."""


class IntegralType(NumericType):
    """A signed whole number of `bits` bits."""

    bits: ClassVar[int]


class FractionalType(NumericType):
    """A float or a decimal."""


class DatetimeType(AtomicType):
    """A date or a timestamp."""


class StringType(AtomicType):
    """Unicode text, compared by code point."""


class SizedStringType(AtomicType):
    """Only a table's column has such a type. To a query it is a string."""

    def __init__(self, length: int) -> None:
        self.length = length

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.length})"

    def simpleString(self) -> str:
        return f"{self.typeName()}({self.length})"

    jsonValue = simpleString


class CharType(SizedStringType):
    """Text that is padded with spaces to `length` characters."""


class VarcharType(SizedStringType):
    """Text of at most `length` characters."""


class BinaryType(AtomicType):
    """Bytes."""


class VariantType(AtomicType):
    """A value that carries its own type: a scalar, or an object or an array of variants."""


class BooleanType(AtomicType):
    """True or false."""


class ByteType(IntegralType):
    """8 bits."""

    _simple, bits = "tinyint", 8


class ShortType(IntegralType):
    """16 bits."""

    _simple, bits = "smallint", 16


class IntegerType(IntegralType):
    """32 bits."""

    _simple, bits = "int", 32


class LongType(IntegralType):
    """64 bits."""

    _simple, bits = "bigint", 64


class FloatType(FractionalType):
    """Single precision."""


class DoubleType(FractionalType):
    """Double precision."""


class DecimalType(FractionalType):
    """`precision` digits, `scale` of them after the point."""

    def __init__(self, precision: int = 10, scale: int = 0) -> None:
        self.precision = precision
        self.scale = scale

    def __repr__(self) -> str:
        return f"DecimalType({self.precision},{self.scale})"

    def simpleString(self) -> str:
        return f"decimal({self.precision},{self.scale})"

    jsonValue = simpleString


class DateType(DatetimeType):
    """A day."""


class TimestampType(DatetimeType):
    """An instant, shown in the session's time zone."""


class TimestampNTZType(DatetimeType):
    """A date and a time of day, in no time zone."""

    @classmethod
    def typeName(cls) -> str:
        return "timestamp_ntz"


class TimeType(AtomicType):
    """A time of day, with `precision` places after the seconds."""

    def __init__(self, precision: int = 6) -> None:
        self.precision = precision

    def __repr__(self) -> str:
        return f"TimeType({self.precision})"

    def simpleString(self) -> str:
        return f"time({self.precision})"

    jsonValue = simpleString


class AnsiIntervalType(AtomicType):
    """An interval whose fields run from `startField` to `endField`."""

    field_names: ClassVar[tuple[str, ...]]

    def __init__(self, startField: int | None = None, endField: int | None = None) -> None:
        last = len(self.field_names) - 1
        self.startField = startField or 0
        self.endField = (
            endField if endField is not None else last if startField is None else startField
        )
        if not 0 <= self.startField <= self.endField <= last:
            raise PySparkValueError(
                f"{startField} to {endField} is not a range of interval fields."
            )

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.startField}, {self.endField})"

    def simpleString(self) -> str:
        ends = dict.fromkeys((self.startField, self.endField))
        return "interval " + " to ".join(self.field_names[field] for field in ends)

    jsonValue = simpleString


class DayTimeIntervalType(AnsiIntervalType):
    """A number of microseconds."""

    DAY, HOUR, MINUTE, SECOND = range(4)
    field_names = ("day", "hour", "minute", "second")


class YearMonthIntervalType(AnsiIntervalType):
    """A number of months."""

    YEAR, MONTH = range(2)
    field_names = ("year", "month")


class CalendarIntervalType(DataType):
    """Months, days and microseconds, which cannot be converted into each other."""

    @classmethod
    def typeName(cls) -> str:
        return "interval"


NULL = NullType()
STRING = StringType()
BINARY = BinaryType()
BOOLEAN = BooleanType()
BYTE = ByteType()
SHORT = ShortType()
INT = IntegerType()
LONG = LongType()
FLOAT = FloatType()
DOUBLE = DoubleType()
DATE = DateType()
TIMESTAMP = TimestampType()
TIMESTAMP_NTZ = TimestampNTZType()
TIME = TimeType()
VARIANT = VariantType()

PLAIN_TYPES = (
    NULL,
    STRING,
    BINARY,
    BOOLEAN,
    BYTE,
    SHORT,
    INT,
    LONG,
    FLOAT,
    DOUBLE,
    DATE,
    TIMESTAMP,
    TIMESTAMP_NTZ,
    VARIANT,
)
