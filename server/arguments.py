"""The values of parameters, from PostgreSQL's forms to constants of a query."""

import re
import struct
import uuid
from decimal import Decimal

from ..catalyst import syntax
from ..catalyst import types as t
from ..catalyst.expressions import Literal
from ..sql.literals import literal
from . import pg_types as pg
from . import values
from .pg_types import PgType
from .wire import NOT_SUPPORTED, Body, SqlError, decoded

_CODES = {"int2": "h", "int4": "i", "int8": "q", "oid": "I", "float4": "f", "float8": "d"}
_BOOLEANS = {
    **dict.fromkeys(("t", "true", "y", "yes", "on", "1"), True),
    **dict.fromkeys(("f", "false", "n", "no", "off", "0"), False),
}
_MAX_DIGITS = 38
_ARRAY_ITEM = re.compile(r'\s*+(?:"((?:[^"\\]|\\.)*+)"\s*+|([^"\\{},]++))(?:,(?!\Z)|\Z)', re.DOTALL)
_INTERVAL_PART = re.compile(
    r"\s*+([+-]?)(?:(\d++):(\d++)(?::([\d.]++))?|([\d.]++)\s*+([a-z]+?)s?\b),?\s*+"
)
# Which of months, days and microseconds a unit counts, and how many.
_UNITS = {
    "year": (0, 12),
    **dict.fromkeys(("mon", "month"), (0, 1)),
    "week": (1, 7),
    "day": (1, 1),
    "hour": (2, 3600 * 10**6),
    **dict.fromkeys(("min", "minute"), (2, 60 * 10**6)),
    **dict.fromkeys(("sec", "second"), (2, 10**6)),
    "millisecond": (2, 1000),
    "microsecond": (2, 1),
}


def argument(number: int, kind: PgType, data: bytes | None, binary: bool) -> syntax.Term:
    """The value of `$number`."""
    try:
        if data is None or binary:
            return _from_bytes(kind, data)
        return _from_text(kind, decoded(data))
    except (ValueError, LookupError, ArithmeticError, struct.error):
        message = f"${number} is not a value of the type {kind.title} that Spark can hold."
        raise SqlError("22P03" if binary else "22P02", message) from None


def _null(kind: PgType) -> Literal:
    return Literal(None, kind.spark, text="NULL")


def _number(kind: PgType, value: float) -> Literal:
    code = f"!{_CODES[kind.name]}"
    (held,) = struct.unpack(code, struct.pack(code, value))  # This raises if it does not fit.
    return Literal(held, kind.spark, text=str(value))


def _numeric(value: Decimal) -> syntax.Term:
    exponent = value.as_tuple().exponent
    if not isinstance(exponent, int) or abs(exponent) > _MAX_DIGITS:
        raise ValueError
    return literal(value)


def _moment(kind: PgType, text: str) -> syntax.Term:
    """Spark counts years through zero, and would take BC for a word to ignore."""
    if text.endswith(" BC") or " BC " in text:
        year, _, rest = text.replace(" BC", "").partition("-")
        text = f"-{int(year) - 1:04}-{rest}"
    return syntax.TypedLiteral(text, kind.spark) if kind == pg.TIME else _cast(text, kind)


def _cast(text: str, kind: PgType) -> syntax.Term:
    return syntax.Cast(literal(text), kind.spark)


def _interval(months: int, days: int, micros: int) -> syntax.Term:
    struct.pack("!iq", months, days * pg.DAY_US + micros)  # This raises if it does not fit.
    if not months:
        return Literal(days * pg.DAY_US + micros, t.DayTimeIntervalType(), text="INTERVAL")
    if not days and not micros:
        return Literal(months, t.YearMonthIntervalType(), text="INTERVAL")
    parts = 0, months, 0, days, 0, 0, Decimal(micros).scaleb(-6)
    return syntax.Function("make_interval", tuple(map(literal, parts)))


def _array(kind: PgType, items: list[syntax.Term]) -> syntax.Term:
    array = syntax.Function("array", tuple(items))
    return array if items else syntax.Cast(array, kind.spark)


def _nested_array() -> SqlError:
    return SqlError(NOT_SUPPORTED, "An array that is a parameter must have one dimension.")


def _from_text(kind: PgType, text: str) -> syntax.Term:
    if kind.element:
        return _array(kind, _items(kind.element, text.strip()))
    match kind:
        case pg.BOOL:
            return literal(_BOOLEANS[text.strip().lower()])
        case pg.INT2 | pg.INT4 | pg.INT8 | pg.OID:
            return _number(kind, int(text))
        case pg.FLOAT4 | pg.FLOAT8:
            return _number(kind, float(text))
        case pg.NUMERIC:
            return _numeric(Decimal(text))
        case pg.BYTEA if "\\" in text:  # psycopg doubles the backslash, as if for a literal.
            return literal(bytes.fromhex(re.sub(r"^\\\\?x", "", text)))
        case pg.BYTEA:
            return literal(text.encode())
        case pg.DATE | pg.TIME | pg.TIMESTAMP | pg.TIMESTAMPTZ:
            return _moment(kind, text)
        case pg.INTERVAL:
            return _interval(*_interval_parts(text.strip().lower()))
        case pg.UUID:
            return literal(str(uuid.UUID(text)))
    return literal(text)


def _whole_matches(pattern: re.Pattern[str], text: str) -> list[re.Match[str]]:
    matches, done = [], 0
    while done < len(text):
        if not (found := pattern.match(text, done)):
            raise ValueError
        matches.append(found)
        done = found.end()
    return matches


def _items(element: PgType, text: str) -> list[syntax.Term]:
    if text[0] + text[-1] != "{}":
        raise ValueError
    if text.startswith("{{"):
        raise _nested_array()
    items: list[syntax.Term] = []
    for found in _whole_matches(_ARRAY_ITEM, text[1:-1].strip()):
        if found[2] is None:
            items.append(_from_text(element, re.sub(r"(?s)\\(.)", r"\1", found[1])))
        else:
            bare = found[2].strip()
            items.append(_null(element) if bare.upper() == "NULL" else _from_text(element, bare))
    return items


def _interval_parts(text: str) -> list[int]:
    totals = [0, 0, 0]
    for found in _whole_matches(_INTERVAL_PART, text or "?"):
        sign, hours, minutes, seconds, amount, unit = found.groups()
        clock = {"hour": hours, "min": minutes, "sec": seconds or "0"}
        for name, count in ({unit: amount} if unit else clock).items():
            place, size = _UNITS[name]
            exact = Decimal(sign + count) * size
            if exact % 1:
                raise ValueError
            totals[place] += int(exact)
    return totals


def _from_bytes(kind: PgType, data: bytes | None) -> syntax.Term:
    if data is None:
        return _null(kind)
    if kind.element:
        return _array(kind, _binary_items(kind.element, Body(data)))
    if kind.name in _CODES:
        return _number(kind, *struct.unpack(f"!{_CODES[kind.name]}", data))
    match kind:
        case pg.BOOL:
            return literal(*struct.unpack("!?", data))
        case pg.BYTEA:
            return literal(data)
        case pg.NUMERIC:
            return _numeric(_decimal(data))
        case pg.DATE:
            return _moment(kind, values.date_text(_finite("!i", data) + pg.EPOCH_DAYS))
        case pg.TIME:
            return _moment(kind, values.clock_text(*struct.unpack("!q", data)))
        case pg.TIMESTAMP | pg.TIMESTAMPTZ:
            micros = _finite("!q", data) + pg.EPOCH_DAYS * pg.DAY_US
            struct.pack("!q", micros)  # This raises if it does not fit.
            return Literal(micros, kind.spark, text=values.timestamp_text(micros))
        case pg.INTERVAL:
            return _interval(*reversed(struct.unpack("!qii", data)))
        case pg.UUID:
            return literal(str(uuid.UUID(bytes=data)))
        case pg.JSONB:  # After the version of its form.
            return literal(decoded(data[1:]))
    return literal(decoded(data))


def _finite(code: str, data: bytes) -> int:
    """The least and the greatest number stand for infinity."""
    number: int = struct.unpack(code, data)[0]
    if abs(number) >= (1 << 8 * len(data) - 1) - 1:
        raise ValueError
    return number


def _decimal(data: bytes) -> Decimal:
    count, weight, sign, scale = struct.unpack_from("!HhHH", data)
    if sign not in (0, values.NEGATIVE) or max(count, abs(weight), scale) > _MAX_DIGITS:
        raise ValueError
    digits = "".join(f"{each:04}" for each in struct.unpack(f"!{count}H", data[8:]))
    exact = Decimal(f"{'-' if sign else ''}0{digits}E{4 * (weight + 1 - count)}")
    return Decimal(f"{exact:.{scale}f}")


def _binary_items(element: PgType, body: Body) -> list[syntax.Term]:
    dimensions, _, _ = struct.unpack("!iiI", body.take(12))
    if dimensions > 1:
        raise _nested_array()
    count = struct.unpack("!ii", body.take(8))[0] if dimensions else 0
    return [_from_bytes(element, body.value()) for _ in range(count)]
