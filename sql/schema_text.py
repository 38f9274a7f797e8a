"""A schema as a tree, and as the column list of a CREATE TABLE."""

from collections.abc import Iterator

from ..catalyst.table_text import escaped
from ..catalyst.types import (
    AnsiIntervalType,
    ArrayType,
    DataType,
    DecimalType,
    MapType,
    SizedStringType,
    StringType,
    StructField,
    StructType,
    TimeType,
    UserDefinedType,
)
from .terms import quoted


def treeString(self: StructType, maxDepth: int = 2**31 - 1) -> str:
    """The fields as `printSchema` prints them, to some depth."""
    return "root\n" + "".join(_branches(self, " |", maxDepth if maxDepth > 0 else 2**31))


def _branches(kind: DataType, prefix: str, depth: int) -> Iterator[str]:
    parts: list[tuple[str, DataType, str]] = []
    match kind:
        case StructType():
            parts = [(f.name, f.dataType, _flag("nullable", f.nullable)) for f in kind]
        case ArrayType():
            parts = [("element", kind.elementType, _flag("containsNull", kind.containsNull))]
        case MapType():
            flag = _flag("valueContainsNull", kind.valueContainsNull)
            parts = [("key", kind.keyType, ""), ("value", kind.valueType, flag)]
    for name, inner, flag in parts if depth else ():
        has_parameters = isinstance(inner, DecimalType | TimeType | AnsiIntervalType)
        label = inner.simpleString() if has_parameters else inner.typeName()
        if isinstance(inner, UserDefinedType):
            label = inner.simpleString() if inner.scalaUDT() else "pythonuserdefined"
        yield f"{prefix}-- {escaped(name)}: {label}{flag}\n"
        yield from _branches(inner, prefix + "    |", depth - 1)


def _flag(name: str, value: bool) -> str:
    return f" ({name} = {str(value).lower()})"


def toDDL(self: StructType) -> str:
    """The fields as text that `fromDDL` reads."""
    return ",".join(_field_ddl(field, " ") for field in self)


def _field_ddl(field: StructField, separator: str, after_strings: str = "") -> str:
    name = field.name if field.name.isascii() and field.name.isidentifier() else quoted(field.name)
    text = f"{name}{separator}{ddl(field.dataType, after_strings)}"
    text += "" if field.nullable else " NOT NULL"
    if comment := field.metadata.get("comment"):
        text += " COMMENT '" + comment.replace("'", "\\'") + "'"
    return text


def ddl(kind: DataType, after_strings: str = "") -> str:
    """A type as text that the parser reads back."""
    match kind:
        case StructType():
            return f"STRUCT<{', '.join(_field_ddl(field, ': ', after_strings) for field in kind)}>"
        case ArrayType():
            return f"ARRAY<{ddl(kind.elementType, after_strings)}>"
        case MapType():
            return f"MAP<{ddl(kind.keyType, after_strings)}, {ddl(kind.valueType, after_strings)}>"
        case UserDefinedType():
            return ddl(kind.sqlType(), after_strings)
        case StringType() | SizedStringType():
            return kind.simpleString().upper() + after_strings
    return kind.simpleString().upper()
