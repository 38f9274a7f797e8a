"""Functions of variants: values that carry their own type."""

import functools
import json
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

from .. import types as t
from ..errors import SparkRuntimeException
from ..expressions import Expr, Generator
from .building import call
from .cast_steps import Mode
from .casts import converted, type_sql
from .coercion import expect
from .constants import constant_value
from .generators import struct_columns
from .json_shapes import java_order, wider_number
from .json_text import STANDARD, parse
from .nested import exactly, is_nested, mismatch
from .python_values import python_call
from .registry import Invocation, apply, function
from .variant_casts import fits_variant, variant_cast
from .variant_values import DECIMAL, Scalar, decode, encode, has_part, path_steps, variant_of_json

_PLAIN_TYPES = {type(None): t.NULL, bool: t.BOOLEAN, int: t.LONG, str: t.STRING}
_MEMBER = t.StructType(
    [
        t.StructField("pos", t.INT, False),
        t.StructField("key", t.STRING),
        t.StructField("value", t.VARIANT, False),
    ]
)


def parsed_variant(forgives: bool, text: str | None) -> str | None:
    """The variant of standard JSON."""
    try:
        return None if text is None else variant_of_json(parse(text, STANDARD)[0])
    except (ValueError, RecursionError) as error:
        if forgives:
            return None
        message = f"{text!r:.200} is not JSON: {error}. Use `try_parse_json` to get NULL instead."
        raise SparkRuntimeException(
            "MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION", message
        ) from None


@function("parse_json", "try_parse_json")
def _parse_json(at: Invocation, text: Expr) -> Expr:
    forgives, text = at.name.startswith("try_"), exactly(at, text, t.STRING)
    nullable = forgives or text.nullable
    return python_call(at, parsed_variant, [text], t.VARIANT, forgives, nullable=nullable)


@function("is_variant_null")
def _is_variant_null(at: Invocation, value: Expr) -> Expr:
    sql = "{0} IS NOT DISTINCT FROM 'null'"
    return call(at, sql, [exactly(at, value, t.VARIANT)], t.BOOLEAN, nullable=False)


@function("is_valid_variant")
def _is_valid_variant(at: Invocation, value: Expr) -> Expr:
    """No variant here comes from bytes that could be damaged."""
    sql = "CASE WHEN {0} IS NOT NULL THEN true END"
    return call(at, sql, [exactly(at, value, t.VARIANT)], t.BOOLEAN)


@function("to_variant_object")
def _to_variant_object(at: Invocation, value: Expr) -> Expr:
    if not (is_nested(value.type) and fits_variant(value.type)):
        raise mismatch(at, "CAST_WITHOUT_SUGGESTION", f"cannot take {type_sql(value.type)}")
    return variant_cast(at.context, value, t.VARIANT, Mode.ANSI, at.origin)


def _at_path(variant: str | None, path: str | None) -> str | None:
    if variant is None or path is None:
        return None
    if (steps := path_steps(path)) is None:
        message = f"`{path}` is not a path into a variant, such as `$.a[0]` or `$['a.b']`."
        raise SparkRuntimeException("INVALID_VARIANT_GET_PATH", message)
    value = decode(variant)
    for step in steps:
        if not has_part(value, step):
            return None
        value = value[step]
    return encode(value)


def _get_text(at: Invocation, args: Sequence[Expr]) -> str:
    return f"{at.name}({args[0].text}, {args[1].text})"


@function("variant_get", "try_variant_get", text=_get_text)
def _variant_get(at: Invocation, value: Expr, path: Expr, name: Expr | None = None) -> Expr:
    from ..parser.type_strings import parse_schema_or_type

    args = [exactly(at, value, t.VARIANT), expect(at, path, t.STRING)]
    part = python_call(at, _at_path, args, t.VARIANT)
    if name is None:
        return part
    kind = t.as_nullable(parse_schema_or_type(str(constant_value(name, "The name of a type"))))
    if not fits_variant(kind):
        raise mismatch(at, "CAST_WITHOUT_SUGGESTION", f"cannot give {type_sql(kind)}")
    mode = Mode.TRY if at.name.startswith("try_") else Mode.ANSI
    return converted(at.context, part, kind, mode, at.origin)


@function(":", text="{2}")
def _colon(at: Invocation, value: Expr, path: Expr, name: Expr) -> Expr:
    """`value:a.b`, whose column has the name of its last field."""
    return apply(at.context, "variant_get", value, path, origin=at.origin)


def _members(variant: str | None) -> list[dict[str, Any]]:
    value = decode(variant or "null")
    pairs: Iterable[tuple[str | None, Any]] = ()
    if isinstance(value, dict | list):
        pairs = value.items() if isinstance(value, dict) else ((None, each) for each in value)
    return [{"f0": n, "f1": key, "f2": encode(part)} for n, (key, part) in enumerate(pairs)]


@function("variant_explode", "variant_explode_outer")
def _variant_explode(at: Invocation, value: Expr) -> Expr:
    members = python_call(
        at, _members, [exactly(at, value, t.VARIANT)], t.ArrayType(_MEMBER, False)
    )
    return Generator(members, struct_columns, at.name.endswith("_outer"), origin=at.origin)


def _type_of(value: Any) -> t.DataType:
    if isinstance(value, dict):
        return t.StructType([t.StructField(key, _type_of(part)) for key, part in value.items()])
    if isinstance(value, list):
        return t.ArrayType(_common_type(map(_type_of, value)))
    if not isinstance(value, Scalar):
        return _PLAIN_TYPES[type(value)]
    if value.kind != DECIMAL:
        return value.kind
    _, digits, exponent = Decimal(value.text).as_tuple()
    return t.DecimalType(max(len(digits), -int(exponent)), -int(exponent))


def _common_type(kinds: Iterable[t.DataType]) -> t.DataType:
    known = [kind for kind in kinds if kind != t.NULL] or [t.NULL]
    if all(isinstance(kind, t.StructType) for kind in known):
        fields: dict[str, list[t.DataType]] = {}
        for kind in known:
            assert isinstance(kind, t.StructType)
            for field in kind:
                fields.setdefault(field.name, []).append(field.dataType)
        names = sorted(fields, key=java_order)
        return t.StructType([t.StructField(name, _common_type(fields[name])) for name in names])
    if all(isinstance(kind, t.ArrayType) for kind in known):
        return t.ArrayType(_common_type(t.inner_types(kind)[0] for kind in known))
    distinct = list(dict.fromkeys(known))
    if len(distinct) == 1 or all(isinstance(kind, t.NumericType) for kind in distinct):
        return functools.reduce(wider_number, distinct)
    if all(isinstance(kind, t.DatetimeType) for kind in distinct):
        return t.TIMESTAMP if t.TIMESTAMP in distinct else t.TIMESTAMP_NTZ
    return t.VARIANT


def _printed(kind: t.DataType) -> str:
    if isinstance(kind, t.StructType):
        names = [n if n.isidentifier() else f"`{n.replace('`', '``')}`" for n in kind.names]
        fields = [f"{n}: {_printed(f.dataType)}" for n, f in zip(names, kind, strict=True)]
        return f"OBJECT<{', '.join(fields)}>"
    return (
        f"ARRAY<{_printed(kind.elementType)}>" if isinstance(kind, t.ArrayType) else type_sql(kind)
    )


def _schema_text(variant: str | None) -> str | None:
    return None if variant is None else _printed(_type_of(decode(variant)))


@function("schema_of_variant")
def _schema_of_variant(at: Invocation, value: Expr) -> Expr:
    value = exactly(at, value, t.VARIANT)
    return python_call(at, _schema_text, [value], t.STRING, nullable=value.nullable)


def _type_json(variant: str | None) -> str | None:
    return None if variant is None else _type_of(decode(variant)).json()


def _common_schema_text(types: list[str]) -> str:
    return _printed(_common_type(t.from_json_value(json.loads(each)) for each in types))


@function("schema_of_variant_agg")
def _schema_of_variant_agg(at: Invocation, value: Expr) -> Expr:
    kind = python_call(at, _type_json, [exactly(at, value, t.VARIANT)], t.STRING)
    kinds = apply(at.context, "collect_set", kind, origin=at.origin)
    return python_call(at, _common_schema_text, [kinds], t.STRING, nullable=False)
