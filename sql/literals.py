"""Python values as constants of a query."""

import datetime as dt
import enum
from decimal import Decimal
from typing import Any

from ..catalyst import syntax, types
from ..catalyst.errors import analysis_error
from ..catalyst.expressions import Literal
from ..catalyst.parser.literals import double_text as double_text

_NUMPY_TYPES: dict[str, types.DataType] = {
    "bool": types.BOOLEAN,
    "int8": types.BYTE,
    "int16": types.SHORT,
    "int32": types.INT,
    "int64": types.LONG,
    "float32": types.FLOAT,
    "float64": types.DOUBLE,
}


def literal(value: Any) -> syntax.Term:
    """A constant, with the type and the column name that Spark gives it."""
    if type(value).__module__ == "numpy":
        return _from_numpy(value)
    match value:
        case None:
            return Literal(None, types.NULL, text="NULL")
        case bool():
            return Literal(value, types.BOOLEAN, text=str(value).lower())
        case int() if -(2**63) <= value < 2**63:
            kind = types.INT if -(2**31) <= value < 2**31 else types.LONG
            return Literal(int(value), kind, text=str(int(value)))
        case float():
            return Literal(float(value), types.DOUBLE, text=double_text(value))
        case str():
            text = str.__str__(value)  # The value, not the name, of an enum's member.
            return Literal(text, types.STRING, text=text)
        case bytes() | bytearray():
            return Literal(bytes(value), types.BINARY, text=f"X'{value.hex().upper()}'")
        case Decimal() if value.is_finite():
            return _decimal(value)
        case dt.datetime():
            instant = dt.datetime.astimezone(value, dt.UTC)
            return syntax.TypedLiteral(dt.datetime.isoformat(instant, " "), types.TIMESTAMP)
        case dt.date():
            return Literal(value, types.DATE, text=f"DATE '{value}'")
        case dt.time():
            return syntax.TypedLiteral(value.replace(tzinfo=None).isoformat(), types.TIME)
        case dt.timedelta():
            return _interval(value)
        case enum.Enum():
            return literal(value.value)
    message = f"{value!r}, a {type(value).__name__}, cannot be a constant of a query."
    raise analysis_error("UNSUPPORTED_FEATURE.LITERAL_TYPE", message)


def _decimal(value: Decimal) -> Literal:
    text = format(value, "f")
    whole, _, fraction = text.lstrip("-").partition(".")
    precision = max(len((whole + fraction).lstrip("0")), len(fraction), 1)
    if precision > 38:
        message = f"{value} has more than the 38 digits that a decimal can have."
        raise analysis_error("DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION", message)
    return Literal(Decimal(text), types.DecimalType(precision, len(fraction)), text=text)


def _interval(value: dt.timedelta) -> Literal:
    size = abs(value)
    clock = (dt.datetime.min + size % dt.timedelta(1)).strftime("%H:%M:%S.%f").rstrip("0")
    text = f"INTERVAL '{'-' * (value.days < 0)}{size.days} {clock.rstrip('.')}' DAY TO SECOND"
    return Literal(value // dt.timedelta(microseconds=1), types.DayTimeIntervalType(), text=text)


def _from_numpy(value: Any) -> syntax.Term:
    if value.ndim:
        return syntax.Function("array", tuple(map(_from_numpy, value)))
    plain = literal(value.item())
    kind = _NUMPY_TYPES.get(value.dtype.name)
    if isinstance(plain, Literal) and kind:
        text = double_text(float(str(value))) if kind == types.FLOAT else plain.text
        return Literal(plain.value, kind, text=text)
    if value.dtype.kind in "Mm":
        return literal(value.astype(f"{value.dtype.kind}8[us]").item())
    return plain
