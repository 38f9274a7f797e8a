"""Spark's data types. They are the public classes of `minispark.sql.types` too."""

import json
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, overload

from ..errors import PySparkTypeError, PySparkValueError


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
        from .parser.type_strings import parse_schema_or_type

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


class ArrayType(DataType):
    """A list of values of one type."""

    def __init__(self, elementType: DataType, containsNull: bool = True) -> None:
        self.elementType = _checked(elementType)
        self.containsNull = containsNull

    def __repr__(self) -> str:
        return f"ArrayType({self.elementType!r}, {self.containsNull})"

    def simpleString(self) -> str:
        return f"array<{self.elementType.simpleString()}>"

    def jsonValue(self) -> Any:
        return {
            "type": "array",
            "elementType": self.elementType.jsonValue(),
            "containsNull": self.containsNull,
        }

    @classmethod
    def fromJson(cls, json: dict[str, Any]) -> "ArrayType":
        """The inverse of `jsonValue`."""
        return cls(from_json_value(json["elementType"]), json["containsNull"])


class MapType(DataType):
    """Keys of one type, never null, with values of another."""

    def __init__(
        self, keyType: DataType, valueType: DataType, valueContainsNull: bool = True
    ) -> None:
        self.keyType = _checked(keyType)
        self.valueType = _checked(valueType)
        self.valueContainsNull = valueContainsNull

    def __repr__(self) -> str:
        return f"MapType({self.keyType!r}, {self.valueType!r}, {self.valueContainsNull})"

    def simpleString(self) -> str:
        return f"map<{self.keyType.simpleString()},{self.valueType.simpleString()}>"

    def jsonValue(self) -> Any:
        types = {"keyType": self.keyType.jsonValue(), "valueType": self.valueType.jsonValue()}
        return {"type": "map", **types, "valueContainsNull": self.valueContainsNull}

    @classmethod
    def fromJson(cls, json: dict[str, Any]) -> "MapType":
        """The inverse of `jsonValue`."""
        return cls(
            from_json_value(json["keyType"]),
            from_json_value(json["valueType"]),
            json["valueContainsNull"],
        )


class StructField(DataType):
    """A named part of a struct."""

    def __init__(
        self,
        name: str,
        dataType: DataType,
        nullable: bool = True,
        metadata: dict[str, Any] | None = None,
    ) -> None:
        self.name = name
        self.dataType = _checked(dataType)
        self.nullable = nullable
        self.metadata = metadata or {}

    def __repr__(self) -> str:
        return f"StructField('{self.name}', {self.dataType!r}, {self.nullable})"

    def simpleString(self) -> str:
        return f"{self.name}:{self.dataType.simpleString()}"

    def jsonValue(self) -> Any:
        kind = self.dataType.jsonValue()
        return {
            "name": self.name,
            "type": kind,
            "nullable": self.nullable,
            "metadata": self.metadata,
        }

    @classmethod
    def fromJson(cls, json: dict[str, Any]) -> "StructField":
        """The inverse of `jsonValue`."""
        return cls(
            json["name"],
            from_json_value(json["type"]),
            json.get("nullable", True),
            json.get("metadata"),
        )


class StructType(DataType):
    """Named fields in order: the type of a row."""

    def __init__(self, fields: list[StructField] | None = None) -> None:
        self.fields = list(fields or ())
        if not all(isinstance(field, StructField) for field in self.fields):
            raise PySparkTypeError("The fields of a StructType must be StructFields.")

    def __repr__(self) -> str:
        return f"StructType({self.fields!r})"

    def __iter__(self) -> Iterator[StructField]:
        return iter(self.fields)

    def __len__(self) -> int:
        return len(self.fields)

    @overload
    def __getitem__(self, key: str | int) -> StructField: ...

    @overload
    def __getitem__(self, key: slice) -> "StructType": ...

    def __getitem__(self, key: str | int | slice) -> "StructField | StructType":
        if isinstance(key, str):
            if key not in self.names:
                raise KeyError(f"There is no field named {key}")
            key = self.names.index(key)
        return StructType(self.fields[key]) if isinstance(key, slice) else self.fields[key]

    @property
    def names(self) -> list[str]:
        """The names of the fields."""
        return [field.name for field in self.fields]

    def fieldNames(self) -> list[str]:
        """The names of the fields."""
        return self.names

    def add(
        self,
        field: str | StructField,
        data_type: str | DataType | None = None,
        nullable: bool = True,
        metadata: dict[str, Any] | None = None,
    ) -> "StructType":
        """Append a field, and return this type."""
        if isinstance(field, str):
            if data_type is None:
                raise PySparkValueError("A field that is added by name needs a type.")
            kind = from_json_value(data_type) if isinstance(data_type, str) else data_type
            field = StructField(field, kind, nullable, metadata)
        self.fields.append(field)
        return self

    def simpleString(self) -> str:
        return f"struct<{','.join(field.simpleString() for field in self.fields)}>"

    def jsonValue(self) -> Any:
        return {"type": "struct", "fields": [field.jsonValue() for field in self.fields]}

    @classmethod
    def fromJson(cls, json: dict[str, Any]) -> "StructType":
        """The inverse of `jsonValue`."""
        return cls([StructField.fromJson(field) for field in json["fields"]])


class UserDefinedType(DataType):
    """A Python class as the type of a column. Its objects name an instance as their `__UDT__`.

    The engine holds the values as `sqlType`, and to a query they have no parts.
    """

    @classmethod
    def typeName(cls) -> str:
        return cls.__name__.lower()

    @classmethod
    def sqlType(cls) -> DataType:
        """The type in which values are stored."""
        raise NotImplementedError(f"{cls.__name__} must define sqlType().")

    @classmethod
    def module(cls) -> str:
        """The module by which stored schemas name this class."""
        return cls.__module__

    @classmethod
    def scalaUDT(cls) -> str:
        """The class of the JVM that Spark reads the values with, if there is one."""
        return ""

    def serialize(self, obj: Any) -> Any:
        """An object as a value of `sqlType`."""
        raise NotImplementedError(f"{type(self).__name__} must define serialize().")

    def deserialize(self, datum: Any) -> Any:
        """The inverse of `serialize`."""
        raise NotImplementedError(f"{type(self).__name__} must define deserialize().")

    def simpleString(self) -> str:
        return "udt"

    def jsonValue(self) -> Any:
        name, stored = f"{self.module()}.{type(self).__name__}", self.sqlType().jsonValue()
        if self.scalaUDT():
            return {"type": "udt", "class": self.scalaUDT(), "pyClass": name, "sqlType": stored}
        # Spark wants the key, and unpickles its value only if it cannot import the class.
        return {"type": "udt", "pyClass": name, "serializedClass": "", "sqlType": stored}

    @classmethod
    def fromJson(cls, json: dict[str, Any]) -> "UserDefinedType":
        """The inverse of `jsonValue`. A schema is data: it makes nothing be imported or run."""
        from . import linalg_types  # noqa: F401

        known = UserDefinedType.__subclasses__()
        for each in known:
            known += each.__subclasses__()
        for each in reversed(known):
            if f"{each.module()}.{each.__name__}" == json.get("pyClass"):
                return each()
        name = json.get("pyClass") or json.get("class")
        raise PySparkValueError(f"The user-defined type {name} is not known. Import its class.")


def _checked(data_type: DataType) -> DataType:
    if not isinstance(data_type, DataType):
        raise PySparkTypeError(f"{data_type!r} is not a data type, such as StringType().")
    return data_type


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

_PLAIN = (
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
_BY_JSON_NAME = {kind.typeName(): kind for kind in _PLAIN}


def from_json_value(value: Any) -> DataType:
    """The inverse of `DataType.jsonValue`."""
    if isinstance(value, str):
        from .parser.type_strings import parse_type

        return _BY_JSON_NAME.get(value) or parse_type(value, lengths=True)
    nested: dict[str, Any] = {
        "array": ArrayType,
        "map": MapType,
        "struct": StructType,
        "udt": UserDefinedType,
    }
    if value["type"] not in nested:
        raise PySparkValueError(f"The type {value['type']!r} is not supported.")
    return nested[value["type"]].fromJson(value)  # type: ignore[no-any-return]


def inner_types(data_type: DataType) -> list[DataType]:
    """The types directly inside an array, a map or a struct."""
    if isinstance(data_type, ArrayType):
        return [data_type.elementType]
    if isinstance(data_type, MapType):
        return [data_type.keyType, data_type.valueType]
    return (
        [field.dataType for field in data_type.fields] if isinstance(data_type, StructType) else []
    )


def contains(data_type: DataType, kind: type | tuple[type, ...]) -> bool:
    """Whether a type is of some class, or has such a type anywhere inside it."""
    if isinstance(data_type, kind):
        return True
    if isinstance(data_type, UserDefinedType):
        return contains(data_type.sqlType(), kind)
    return any(contains(inner, kind) for inner in inner_types(data_type))


def _with_inner(change: Callable[[DataType], DataType], data_type: DataType) -> DataType:
    match data_type:
        case ArrayType(elementType=element):
            return ArrayType(change(element), data_type.containsNull)
        case MapType(keyType=key, valueType=value):
            return MapType(change(key), change(value), data_type.valueContainsNull)
        case StructType():
            return StructType(
                [StructField(f.name, change(f.dataType), f.nullable, f.metadata) for f in data_type]
            )
    return data_type


def without_lengths(data_type: DataType) -> DataType:
    """The same type, with a string for each CHAR and VARCHAR."""
    if isinstance(data_type, SizedStringType):
        return STRING
    return _with_inner(without_lengths, data_type)


@overload
def as_stored(data_type: StructType) -> StructType: ...


@overload
def as_stored(data_type: DataType) -> DataType: ...


def as_stored(data_type: DataType) -> DataType:
    """The same type, with each user-defined type as the one in which its values are held."""
    if isinstance(data_type, UserDefinedType):
        return as_stored(data_type.sqlType())
    return _with_inner(as_stored, data_type)


def as_nullable(data_type: DataType) -> DataType:
    """The same type, with nulls allowed everywhere inside it."""
    if isinstance(data_type, ArrayType):
        return ArrayType(as_nullable(data_type.elementType))
    if isinstance(data_type, MapType):
        return MapType(as_nullable(data_type.keyType), as_nullable(data_type.valueType))
    if isinstance(data_type, StructType):
        return StructType(
            [
                StructField(f.name, as_nullable(f.dataType), True, f.metadata)
                for f in data_type.fields
            ]
        )
    return data_type
