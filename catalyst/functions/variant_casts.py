"""Casts to and from variants."""

import base64
import math
from decimal import Decimal
from typing import Any

from .. import types as t
from ..context import Context
from ..errors import Origin, SparkRuntimeException
from ..expressions import Call, Expr
from .building import call, fail
from .cast_steps import Mode
from .casts import converted, type_sql
from .json_text import java_double
from .numeric import to_single
from .pattern_writing import write_timestamp
from .python_values import python_call
from .registry import Invocation
from .time_text import DAY_US, SECOND_US, parse_timestamp
from .variant_values import Scalar, decimal_scalar, decode, encode

_ATOMS = (
    t.NumericType,
    t.BooleanType,
    t.StringType,
    t.BinaryType,
    t.DatetimeType,
    t.VariantType,
)


def fits_variant(kind: t.DataType, *, objects: bool = True) -> bool:
    """Whether a variant can hold a type. A plain cast makes no `objects`."""
    if isinstance(kind, t.MapType) and kind.keyType != t.STRING:
        return False
    if isinstance(kind, t.ArrayType) or (objects and isinstance(kind, t.MapType | t.StructType)):
        return all(fits_variant(each, objects=objects) for each in t.inner_types(kind))
    return isinstance(kind, _ATOMS)


def is_variant_cast(source: t.DataType, target: t.DataType) -> bool:
    """Whether a cast that has a variant on one side is allowed."""
    return fits_variant(target) if source == t.VARIANT else fits_variant(source, objects=False)


def variant_cast(
    context: Context, value: Expr, target: t.DataType, mode: Mode, origin: Origin | None
) -> Call:
    """A cast that `is_variant_cast` allows. Only TRY_CAST forgives, even with ANSI mode off."""
    at = Invocation("convert", context, origin)
    if target == t.VARIANT:
        constants = context.zone, value.type
        return python_call(at, _to_variant, [value], target, *constants, nullable=value.nullable)
    forgives = mode is Mode.TRY
    if t.inner_types(target) or isinstance(target, t.StructType):
        opened = _with_variant_parts(target)
        parts = python_call(at, _parts, [value], opened, target, forgives)
        return converted(context, parts, t.as_nullable(target), mode, origin)
    if target == t.BINARY:
        return python_call(at, _bytes, [value], target, forgives)
    text = python_call(at, _castable_text, [value], t.STRING, context.zone, target, forgives)
    if target == t.STRING:
        return text
    result = converted(context, text, target, Mode.TRY, origin)
    if forgives:
        return result
    failure = fail("INVALID_VARIANT_CAST", _complaint("%s", target), "{1}")
    sql = f"coalesce({{0}}, CASE WHEN {{1}} IS NOT NULL THEN {failure} END)"
    return call(at, sql, [result, text], target, nullable=True, exact=True)


def _time_text(zone: str, micros: int, offset: str = "") -> str:
    clock = write_timestamp(zone, micros, "yyyy-MM-dd HH:mm:ss.SSSSSS").rstrip("0").rstrip(".")
    return clock + write_timestamp(zone, micros, offset)


def _shortest_single(value: float) -> float:
    candidates = (float(f"{value:.{digits}e}") for digits in range(9))
    return next((each for each in candidates if to_single(each) == value), value)


def _held(zone: str, kind: t.DataType, value: Any) -> Any:
    match kind:
        case _ if value is None:
            return None
        case t.VariantType():
            return decode(value)
        case t.ArrayType():
            return [_held(zone, kind.elementType, each) for each in value]
        case t.MapType():
            return {key: _held(zone, kind.valueType, each) for key, each in value}
        case t.StructType():
            return {f.name: _held(zone, f.dataType, value[f"f{n}"]) for n, f in enumerate(kind)}
        case t.DecimalType():
            return decimal_scalar(value)
        case t.DoubleType() | t.FloatType():
            return Scalar(kind, java_double(value if kind == t.DOUBLE else _shortest_single(value)))
        case t.BinaryType():
            return Scalar(kind, base64.b64encode(value).decode())
        case t.DateType():
            return Scalar(kind, write_timestamp("UTC", value * DAY_US, "yyyy-MM-dd"))
        case t.TimestampType():
            return Scalar(kind, _time_text(zone, value, "xxxxx"))
        case t.TimestampNTZType():
            return Scalar(kind, _time_text("UTC", value))
    return value


def _to_variant(zone: str, kind: t.DataType, value: Any) -> str | None:
    return None if value is None else encode(_held(zone, kind, value))


def _complaint(text: str, target: t.DataType) -> str:
    return (
        f'The variant {text} cannot be cast to "{type_sql(target)}". '
        "Use `try_variant_get` or `try_cast` to get NULL instead."
    )


def _refused(variant: str, target: t.DataType, forgives: bool) -> Any:
    if forgives:
        return None
    text = variant.partition("\n")[0][:200]
    raise SparkRuntimeException("INVALID_VARIANT_CAST", _complaint(text, target))


def _with_variant_parts(kind: t.DataType) -> t.DataType:
    if isinstance(kind, t.StructType):
        return t.StructType([t.StructField(name, t.VARIANT) for name in kind.names])
    return t.MapType(t.STRING, t.VARIANT) if isinstance(kind, t.MapType) else t.ArrayType(t.VARIANT)


def _parts(target: t.DataType, forgives: bool, variant: str | None) -> Any:
    if variant is None or (value := decode(variant)) is None:
        return None
    if not isinstance(value, list if isinstance(target, t.ArrayType) else dict):
        return _refused(variant, target, forgives)
    if isinstance(target, t.StructType) and isinstance(value, dict):
        return {
            f"f{n}": encode(value[name]) for n, name in enumerate(target.names) if name in value
        }
    if isinstance(value, dict):
        return {key: encode(part) for key, part in value.items()}
    return list(map(encode, value))


def _bytes(forgives: bool, variant: str | None) -> Any:
    if variant is None or (value := decode(variant)) is None:
        return None
    if isinstance(value, Scalar) and value.kind == t.BINARY:
        return base64.b64decode(value.text)
    return value.encode() if isinstance(value, str) else _refused(variant, t.BINARY, forgives)


def _castable_text(zone: str, target: t.DataType, forgives: bool, variant: str | None) -> Any:
    """Text that a cast from a string turns into the right value, or refuses."""
    if variant is None or (value := decode(variant)) is None:
        return None
    if isinstance(value, str):
        return value
    text: str | None = None
    if isinstance(value, Scalar) and not isinstance(value.kind, t.NumericType):
        text = _from_time_or_bytes(zone, value, target)
    elif target == t.STRING:
        text = value.text if isinstance(value, Scalar) else variant.partition("\n")[0]
    elif isinstance(value, bool):
        text = None if isinstance(target, t.DatetimeType) else str(int(value))
    elif isinstance(value, int):
        text = _from_number(Decimal(value), target)
    elif isinstance(value, Scalar):
        is_single = value.kind == t.FLOAT
        text = _from_number(
            Decimal(str(to_single(float(value.text))) if is_single else value.text), target
        )
    return _refused(variant, target, forgives) if text is None else text


def _from_number(number: Decimal, target: t.DataType) -> str | None:
    if target == t.BOOLEAN:
        return str(number != 0)
    if isinstance(target, t.FractionalType):
        return str(number)
    if not number.is_finite():
        return None
    if target == t.TIMESTAMP and abs(micros := int(number * SECOND_US)) < 2**63:
        return _time_text("UTC", micros, "X")
    return str(math.trunc(number)) if isinstance(target, t.IntegralType) else None


def _from_time_or_bytes(zone: str, value: Scalar, target: t.DataType) -> str | None:
    kind, text, _ = value
    if kind == t.BINARY:
        return base64.b64decode(text).decode(errors="replace") if target == t.STRING else None
    if kind == t.TIMESTAMP and target != t.TIMESTAMP:
        micros = parse_timestamp(zone, text)
        assert micros is not None
        if isinstance(target, t.IntegralType):
            return str(micros // SECOND_US)
        text = _time_text(zone, micros)
        if isinstance(target, t.NumericType):
            return str(Decimal(micros).scaleb(-6))
    return text if isinstance(target, t.StringType | t.DatetimeType) else None
