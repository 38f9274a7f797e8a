"""The types that hold others, and how any type is read back from JSON."""

from collections.abc import Iterator
from typing import Any, overload

from ...errors import PySparkTypeError, PySparkValueError
from .scalar import PLAIN_TYPES, DataType

_BY_JSON_NAME = {kind.typeName(): kind for kind in PLAIN_TYPES}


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
        from .. import linalg_types  # noqa: F401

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


def from_json_value(value: Any) -> DataType:
    """The inverse of `DataType.jsonValue`."""
    if isinstance(value, str):
        from ..parser.type_strings import parse_type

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
