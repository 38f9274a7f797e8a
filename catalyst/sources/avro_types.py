"""Avro's schemas as Spark's types, and the reverse."""

import json
import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from fastavro.schema import parse_schema

from .. import types as t
from ..errors import analysis_error, unsupported
from ..parser.type_strings import parse_schema_or_type
from .schemas import unfit_column

# Spark notes here the types that Avro has no word for.
_SPARK_TYPE = "spark.sql.catalyst.type"
_NAME = re.compile(r"[^\W\d]\w*")
_NAMED = ("record", "enum", "fixed")
_PLAIN: dict[str, t.DataType] = {
    "null": t.NULL,
    "boolean": t.BOOLEAN,
    "int": t.INT,
    "long": t.LONG,
    "float": t.FLOAT,
    "double": t.DOUBLE,
    "string": t.STRING,
    "bytes": t.BINARY,
    "enum": t.STRING,
    "fixed": t.BINARY,
}
_LOGICAL: dict[tuple[str, str], t.DataType] = {
    ("int", "date"): t.DATE,
    ("long", "timestamp-millis"): t.TIMESTAMP,
    ("long", "timestamp-micros"): t.TIMESTAMP,
    ("long", "local-timestamp-millis"): t.TIMESTAMP_NTZ,
    ("long", "local-timestamp-micros"): t.TIMESTAMP_NTZ,
}
# What fastavro gives for the unnamed members of a union.
_CLASSES: dict[str, type] = {
    "boolean": bool,
    "int": int,
    "long": int,
    "float": float,
    "double": float,
    "string": str,
    "bytes": bytes,
    "array": list,
    "map": dict,
}

Convert = Callable[[Any], Any]


class Meaning(NamedTuple):
    """`convert` makes what fastavro gives, unless that is None, fit for Arrow."""

    kind: t.DataType
    convert: Convert | None = None


class AvroMeaning:
    """The columns of a schema, for a reader of its `plain_schema` with `is_tagged` unions."""

    def __init__(self, schema: Any) -> None:
        self._named: dict[str, Any] = {}
        self._open: list[str] = []
        self._has_choices = self.is_tagged = False
        parsed = parse_schema(schema, self._named)
        kind, self.convert = self._of(parsed)
        if self._has_choices:
            self.is_tagged = True
            kind, self.convert = self._of(parsed)
        if not isinstance(kind, t.StructType):
            raise unsupported(f"Avro files of {kind.simpleString()}, which is not a record")
        self.schema = kind

    def _defined(self, schema: Any) -> dict[str, Any]:
        found: dict[str, Any] = (
            self._named.get(schema, {"type": schema}) if isinstance(schema, str) else schema
        )
        return found

    def _of(self, schema: Any) -> Meaning:
        if isinstance(schema, list):
            return self._union([self._defined(each) for each in schema if each != "null"])
        schema = self._defined(schema)
        if schema["type"] == "record":
            return self._record(schema)
        if schema["type"] == "array":
            kind, item = self._of(schema["items"])
            return Meaning(t.ArrayType(kind), item and (lambda values: _each(item, values)))
        if schema["type"] == "map":
            kind, value = self._of(schema["values"])
            return Meaning(
                t.MapType(t.STRING, kind),
                value
                and (lambda pairs: dict(zip(pairs, _each(value, pairs.values()), strict=True))),
            )
        return _leaf(schema)

    def _record(self, schema: dict[str, Any]) -> Meaning:
        if schema["name"] in self._open:
            raise unsupported(f"the Avro record {schema['name']}, which contains itself")
        self._open.append(schema["name"])
        fields = {field["name"]: self._of(field["type"]) for field in schema["fields"]}
        self._open.pop()
        changed = [(name, each.convert) for name, each in fields.items() if each.convert]

        def convert(record: dict[str, Any]) -> dict[str, Any]:
            return record | {
                name: f(record[name]) for name, f in changed if record[name] is not None
            }

        kind = t.StructType([t.StructField(name, each.kind) for name, each in fields.items()])
        return Meaning(kind, convert if changed else None)

    def _union(self, members: list[dict[str, Any]]) -> Meaning:
        """Without its null."""
        meanings = [self._of(each) for each in members]
        kinds = {each.kind for each in meanings}
        if len(members) == 2 and kinds in ({t.INT, t.LONG}, {t.FLOAT, t.DOUBLE}):
            return Meaning(t.LONG if t.LONG in kinds else t.DOUBLE)
        if len(members) > 1:
            self._has_choices = True
            return _choice(members, meanings)
        kind, inner = meanings[0] if meanings else Meaning(t.NULL)
        if not (self.is_tagged and members and members[0]["type"] in _NAMED):
            return Meaning(kind, inner)
        return Meaning(kind, lambda value: (inner or _same)(_untagged(value)))


def plain_schema(text: str) -> Any:
    """A schema in which times are numbers. As Python objects they would double a read's time."""

    def plain(node: dict[str, Any]) -> dict[str, Any]:
        return {key: v for key, v in node.items() if key != "logicalType" or v == "decimal"}

    return json.loads(text, object_hook=plain)


def _same(value: Any) -> Any:
    return value


def _untagged(value: Any) -> Any:
    return value[1] if isinstance(value, tuple) else value


def _each(convert: Convert, values: Any) -> list[Any]:
    return [None if value is None else convert(value) for value in values]


def _leaf(schema: dict[str, Any]) -> Meaning:
    base, logical = schema["type"], schema.get("logicalType", "")
    if logical == "decimal" and base in ("bytes", "fixed"):
        return Meaning(t.DecimalType(schema["precision"], schema.get("scale", 0)))
    if base in ("int", "long") and _SPARK_TYPE in schema:
        return Meaning(parse_schema_or_type(schema[_SPARK_TYPE]))
    if (base, logical) not in _LOGICAL:
        return Meaning(_PLAIN[base])
    to_micros = (lambda millis: millis * 1000) if logical.endswith("millis") else None
    return Meaning(_LOGICAL[base, logical], to_micros)


def _choice(members: list[dict[str, Any]], meanings: list[Meaning]) -> Meaning:
    """A struct with a field for each member, of which one is not null."""
    places = {_mark(*pair): n for n, pair in enumerate(zip(members, meanings, strict=True))}
    if len(places) < len(members):
        listed = ", ".join(each["type"] for each in members)
        raise unsupported(f"the Avro union of {listed}, whose members it cannot tell apart")

    def convert(value: Any) -> dict[str, Any]:
        n = places[value[0] if isinstance(value, tuple) else type(value).__name__]
        return {f"member{n}": (meanings[n].convert or _same)(_untagged(value))}

    fields = [t.StructField(f"member{n}", each.kind) for n, each in enumerate(meanings)]
    return Meaning(t.StructType(fields), convert)


def _mark(member: dict[str, Any], meaning: Meaning) -> str:
    """The name of a named type, or else of the class of its values."""
    if member["type"] in _NAMED:
        return str(member["name"])
    if isinstance(meaning.kind, t.DecimalType):
        return "Decimal"
    return _CLASSES[member["type"]].__name__


def avro_record(kind: t.StructType, name: str, namespace: str) -> dict[str, Any]:
    """The schema that Spark writes for a struct."""
    inside = f"{namespace}.{name}".lstrip(".")
    fields = []
    for field in kind:
        if not _NAME.fullmatch(field.name):
            message = f"Avro cannot have a column named `{field.name}`. Give it an alias."
            raise analysis_error("INVALID_COLUMN_NAME_AS_PATH", message)
        own = _avro_type(field.dataType, field.nullable, field.name, inside)
        fields.append({"name": field.name, "type": own})
    return {"type": "record", "name": inside, "fields": fields}


def _avro_type(kind: t.DataType, nullable: bool, name: str, namespace: str) -> Any:
    if nullable and kind != t.NULL:
        return [_avro_type(kind, False, name, namespace), "null"]
    match kind:
        case t.StructType():
            return avro_record(kind, name, namespace)
        case t.ArrayType():
            items = _avro_type(kind.elementType, kind.containsNull, name, namespace)
            return {"type": "array", "items": items}
        case t.MapType() if kind.keyType == t.STRING:
            values = _avro_type(kind.valueType, kind.valueContainsNull, name, namespace)
            return {"type": "map", "values": values}
        case t.DecimalType(precision=digits, scale=scale):
            size = math.ceil((digits * math.log2(10) + 1) / 8)
            fixed = {"type": "fixed", "name": f"{namespace}.{name}.fixed", "size": size}
            return fixed | {"logicalType": "decimal", "precision": digits, "scale": scale}
        case t.DayTimeIntervalType() | t.YearMonthIntervalType():
            base = "long" if isinstance(kind, t.DayTimeIntervalType) else "int"
            return {"type": base, _SPARK_TYPE: kind.simpleString()}
        case t.ByteType() | t.ShortType():
            return "int"
    for (base, logical), own in reversed(_LOGICAL.items()):
        if own == kind:
            return {"type": base, "logicalType": logical}
    for base, own in _PLAIN.items():
        if own == kind:
            return base
    raise unfit_column("Avro", name, kind)


def check_fits(kind: t.DataType, target: t.DataType, name: str) -> None:
    """Raise unless all that a column holds has a place in the type of the option avroSchema."""
    if isinstance(kind, t.StructType) and isinstance(target, t.StructType):
        for field in kind:
            path = f"{name}.{field.name}".lstrip(".")
            if field.name not in target.names:
                raise analysis_error("INCOMPATIBLE_SCHEMA", f"avroSchema has no field `{path}`.")
            check_fits(field.dataType, target[field.name].dataType, path)
    elif type(kind) is type(target) and t.inner_types(kind):
        for own, wanted in zip(t.inner_types(kind), t.inner_types(target), strict=True):
            check_fits(own, wanted, name)
    elif kind not in (target, t.NULL) and not (kind in (t.BYTE, t.SHORT) and target == t.INT):
        message = f"`{name}` is {kind.simpleString()}, but {target.simpleString()} in avroSchema."
        raise analysis_error("INCOMPATIBLE_SCHEMA", message)
