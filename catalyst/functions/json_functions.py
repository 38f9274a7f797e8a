"""Functions that read or write JSON text."""

import dataclasses
import json
from collections.abc import Callable, Collection

from ..errors import analysis_error, unsupported
from ..expressions import Call, Expr, Generator, Lambda, Literal, Variable
from ..types import (
    INT,
    NULL,
    STRING,
    TIMESTAMP,
    AnsiIntervalType,
    ArrayType,
    BinaryType,
    BooleanType,
    DataType,
    DatetimeType,
    DateType,
    DoubleType,
    FloatType,
    MapType,
    NullType,
    NumericType,
    StringType,
    StructField,
    StructType,
    TimestampNTZType,
    TimestampType,
    as_nullable,
    contains,
    from_json_value,
    inner_types,
)
from .access import field_at
from .arrays import make_array
from .building import call, in_template
from .cast_steps import Mode
from .casts import converted, type_sql
from .coercion import coerce, expect
from .constants import constant_value
from .generators import struct_columns
from .json_records import RecordReader, type_of
from .json_text import MALFORMED, as_text, at_path, parse, written
from .nested import UNUSED_DEPTH, is_nested, mismatch, slots, unless_null
from .python_values import python_call
from .registry import Invocation, apply, function
from .zones import find_zone

# The option that has each type's pattern, and its default for writing.
_PATTERNS: dict[type[DataType], tuple[str, str]] = {
    DateType: ("dateformat", "yyyy-MM-dd"),
    TimestampType: ("timestampformat", "yyyy-MM-dd'T'HH:mm:ss.SSSXXX"),
    TimestampNTZType: ("timestampntzformat", "yyyy-MM-dd'T'HH:mm:ss.SSS"),
}
_TIME_OPTIONS = (*[option for option, _ in _PATTERNS.values()], "timezone")


def _options(at: Invocation, given: Expr | None, known: Collection[str]) -> dict[str, str]:
    """The options, by their names in lower case."""
    if given is None:
        return {}
    if not (isinstance(given, Call) and given.operator == "map"):
        message = f"The options of `{at.name}` must be written as `map(name, value, ...)`."
        raise analysis_error("INVALID_OPTIONS.NON_MAP_FUNCTION", message)
    if not set(inner_types(given.type)) <= {STRING, NULL}:
        message = f"The names and values of the options of `{at.name}` must be strings."
        raise analysis_error("INVALID_OPTIONS.NON_STRING_TYPE", message)
    options = dict(zip(*[constant_value(part, "An option") for part in given.args], strict=True))
    for name, value in options.items():
        if value is None or str(name).lower() not in known:
            raise unsupported(f"the option {name}={value} of `{at.name}`", at.origin)
    return {name.lower(): value for name, value in options.items()}


def _is_on(options: dict[str, str], name: str) -> bool:
    """An option that is on by default."""
    value = options.get(name, "true").lower()
    if value not in ("true", "false"):
        raise analysis_error("INVALID_OPTIONS", f"The option {name} must be true or false.")
    return value == "true"


def _zone(at: Invocation, options: dict[str, str]) -> str:
    zone = options.get("timezone", at.context.zone)
    if find_zone(zone) is None:
        raise analysis_error("INVALID_TIMEZONE", f"There is no time zone {zone}.")
    return zone


@function("get_json_object")
def _get_json_object(at: Invocation, text: Expr, path: Expr) -> Expr:
    return python_call(at, at_path, [expect(at, text, STRING), expect(at, path, STRING)], STRING)


def _array_length(text: str | None) -> int | None:
    return len(value) if isinstance(value := parse(text or ""), list) else None


@function("json_array_length")
def _json_array_length(at: Invocation, text: Expr) -> Expr:
    return python_call(at, _array_length, [expect(at, text, STRING)], INT)


def _object_keys(text: str | None) -> list[str] | None:
    value = parse(text or "")
    return [as_text(key) for key, _ in value] if isinstance(value, tuple) else None


@function("json_object_keys")
def _json_object_keys(at: Invocation, text: Expr) -> Expr:
    return python_call(at, _object_keys, [expect(at, text, STRING)], ArrayType(STRING))


def _named_values(text: str | None, *names: str | None) -> dict[str, str]:
    value = parse(text or "")
    pairs = value if isinstance(value, tuple) else ()
    known = {key: part for key, part in pairs if part is not None}
    return {f"f{n}": as_text(known[name]) for n, name in enumerate(names) if name in known}


@function("json_tuple")
def _json_tuple(at: Invocation, text: Expr, name: Expr, *more: Expr) -> Expr:
    args = (text, name, *more)
    if any(arg.type != STRING for arg in args):
        raise mismatch(at, "NON_STRING_TYPE", "takes only strings")
    kind = StructType([StructField(f"c{n}", STRING) for n in range(len(args) - 1)])
    row = python_call(at, _named_values, args, kind)
    return Generator(make_array(at, [row]), struct_columns, origin=at.origin)


@function("schema_of_json", text="schema_of_json({0})")
def _schema_of_json(at: Invocation, text: Expr, options: Expr | None = None) -> Expr:
    _options(at, options, ())
    sample = constant_value(expect(at, text, STRING), "The JSON of `schema_of_json`")
    if sample is None:
        raise mismatch(at, "UNEXPECTED_NULL", "needs JSON text, not NULL")
    value = parse(sample, for_records=True) if sample.strip() else None
    if value is MALFORMED:
        raise analysis_error("INVALID_JSON_ROOT_FIELD", f"{text.text} is not JSON.")
    return Literal(type_sql(type_of(value)), STRING)


def _has_other_keys(kind: DataType) -> bool:
    if isinstance(kind, MapType) and kind.keyType != STRING:
        return True
    return any(map(_has_other_keys, inner_types(kind)))


def _schema(at: Invocation, schema: Expr) -> DataType:
    from ..parser.type_strings import parse_schema_or_type

    is_text = schema.is_constant and schema.type == STRING
    text = constant_value(schema, "A schema") if is_text else None
    if text is None:
        message = (
            f"The schema of `from_json` must be a constant string, and `{schema.text}` is not."
        )
        raise analysis_error("INVALID_SCHEMA.NON_STRING_LITERAL", message)
    is_json = text.lstrip().startswith("{")
    kind = from_json_value(json.loads(text)) if is_json else parse_schema_or_type(text)
    if not is_nested(kind):
        raise mismatch(at, "INVALID_JSON_SCHEMA", "needs a struct, an array or a map as its schema")
    if _has_other_keys(kind):
        raise mismatch(at, "INVALID_JSON_MAP_KEY_TYPE", "can read only strings as keys of a map")
    if contains(kind, AnsiIntervalType):
        raise unsupported("intervals in `from_json`", at.origin)
    return as_nullable(kind)


@function("from_json", text="from_json({0})")
def _from_json(at: Invocation, text: Expr, schema: Expr, given: Expr | None = None) -> Expr:
    kind = _schema(at, schema)
    known = ("mode", "allowsinglequotes", "columnnameofcorruptrecord", *_TIME_OPTIONS)
    options = _options(at, given, known)
    mode = options.get("mode", "PERMISSIVE").upper()
    if mode == "DROPMALFORMED":
        raise analysis_error("PARSE_MODE_UNSUPPORTED", "`from_json` cannot drop a record.")
    corrupt, position = options.get("columnnameofcorruptrecord", "_corrupt_record"), None
    if isinstance(kind, StructType) and corrupt in kind.names:
        position = kind.names.index(corrupt)
        if kind.fields[position].dataType != STRING:
            raise analysis_error("INVALID_CORRUPT_RECORD_TYPE", f"`{corrupt}` must be a STRING.")
    quotes = _is_on(options, "allowsinglequotes")
    patterns = tuple(
        (each(), options[name]) for each, (name, _) in _PATTERNS.items() if name in options
    )
    reader = RecordReader(kind, _zone(at, options), patterns, quotes, mode == "FAILFAST", position)
    return python_call(at, reader, [expect(at, text, STRING)], kind)


@dataclasses.dataclass(frozen=True)
class _Writer:
    """Makes the expression for the JSON of a value. It is null for a null."""

    at: Invocation
    options: dict[str, str]

    def value(self, value: Expr) -> Expr:
        match value.type:
            case StructType():
                return self._struct(value, value.type)
            case ArrayType():
                return self._joined("[]", value, self._element)
            case MapType():
                return self._joined("{}", apply(self.at.context, "map_entries", value), self._entry)
            case FloatType() | DoubleType():
                sql = "CASE WHEN isfinite({0}) THEN {1} ELSE '\"' || {1} || '\"' END"
                return self._text(sql, value, self._plain(value))
            case NumericType() | BooleanType() | NullType():
                return self._plain(value)
            case BinaryType():
                return self._quoted(self._text("base64({0})", value))
            case DatetimeType():
                return self._quoted(self._time(value))
        return self._quoted(self._plain(value))

    def _text(self, sql: str, *args: Expr) -> Expr:
        return call(self.at, sql, args, STRING, nullable=True)

    def _plain(self, value: Expr) -> Expr:
        return converted(self.at.context, value, STRING, Mode.LEGACY)

    def _quoted(self, text: Expr) -> Expr:
        return self._text("to_json({0})", text)

    def _time(self, value: Expr) -> Expr:
        zone = _zone(self.at, self.options) if value.type == TIMESTAMP else "UTC"
        context = dataclasses.replace(self.at.context, zone=zone)
        pattern = Literal(self.options.get(*_PATTERNS[type(value.type)]), STRING)
        instant = coerce(context, value, TIMESTAMP)
        return apply(context, "date_format", instant, pattern, origin=self.at.origin)

    def _element(self, value: Expr) -> Expr:
        return self._text("coalesce({0}, 'null')", self.value(value))

    def _entry(self, entry: Expr) -> Expr:
        key = field_at(entry, 0)
        if not isinstance(key.type, StringType | NumericType | BooleanType | NullType):
            raise unsupported(f"`to_json` of a map with {type_sql(key.type)} keys", self.at.origin)
        name = self._quoted(self._plain(key))
        return self._text("{0} || ':' || {1}", name, self._element(field_at(entry, 1)))

    def _joined(self, brackets: str, array: Expr, write: Callable[[Expr], Expr]) -> Expr:
        assert isinstance(array.type, ArrayType)
        element = Variable(UNUSED_DEPTH, 0, array.type.elementType)
        inside = "coalesce(list_aggregate(list_transform({0}, {1}), 'string_agg', ','), '')"
        sql = f"{in_template(brackets[0])} || {inside} || {in_template(brackets[1])}"
        return self._text(unless_null([array], sql), array, Lambda((element,), write(element)))

    def _struct(self, struct: Expr, kind: StructType) -> Expr:
        write = self.value if _is_on(self.options, "ignorenullfields") else self._element
        row = Variable(UNUSED_DEPTH, 0, kind)
        members = [
            f"{in_template(written(name) + ':')} || {place}"
            for name, place in zip(kind.names, slots(len(kind)), strict=True)
        ]
        sql = f"'{{{{' || concat_ws(',', {', '.join(members) or 'NULL'}) || '}}}}'"
        body = self._text(sql, *[write(field_at(row, n)) for n in range(len(kind))])
        return self._text(unless_null([struct], "invoke({1}, {0})"), struct, Lambda((row,), body))


@function("to_json", text="to_json({0})")
def _to_json(at: Invocation, value: Expr, given: Expr | None = None) -> Expr:
    if not is_nested(value.type):
        raise mismatch(at, "INVALID_JSON_SCHEMA", "needs a struct, an array or a map")
    return _Writer(at, _options(at, given, ("ignorenullfields", *_TIME_OPTIONS))).value(value)
