"""The rules by which a JSON value becomes a number, a time, or another value that has no parts."""

import base64
import functools
import math
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from .. import types as t
from .cast_clocks import parse_time
from .json_options import JsonOptions
from .json_text import Fraction
from .legacy_patterns import read_field
from .numeric import bounds, to_decimal, to_single
from .time_text import DAY_US, SECOND_US, parse_date, parse_interval, parse_timestamp

_NOT_FINITE = {"NaN": math.nan, "Infinity": math.inf, "+Infinity": math.inf, "+INF": math.inf}
_NOT_FINITE |= {"-Infinity": -math.inf, "-INF": -math.inf}
_DECIMAL = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,9})?")
_HAS_ZONE = re.compile(r":.*[A-Za-z+-]")
# Beyond this, the nearest FLOAT is infinite.
_FLOAT_LIMIT = 2.0**128 - 2.0**103

# Gives None for a value that does not fit.
Rule = Callable[[Any], Any]


def atom_rules(kind: t.DataType, options: JsonOptions) -> dict[type, Rule]:
    """A rule for each class of JSON value that can fit a type."""
    match kind:
        case t.BooleanType():
            return {bool: bool}
        case t.IntegralType():
            return {int: functools.partial(_integer, *bounds(kind))}
        case t.DoubleType() | t.FloatType():
            rule = _double if kind == t.DOUBLE else _single
            words = _NOT_FINITE if options.syntax.not_finite else {}
            return {int: rule, Fraction: rule, str: words.get}
        case t.DecimalType():
            return dict.fromkeys((int, Fraction, str), functools.partial(_decimal, kind))
        case t.TimestampType():
            return {str: time_rule(kind, options), int: _from_seconds}
        case t.DatetimeType():
            return {str: time_rule(kind, options)}
        case t.TimeType():
            return {str: functools.partial(_time_of_day, 10 ** max(6 - kind.precision, 0))}
        case t.AnsiIntervalType():
            return {str: functools.partial(parse_interval, kind)}
        case t.BinaryType():
            return {str: _from_base64}
    return {}


def time_pattern(kind: t.DataType, options: JsonOptions) -> str | None:
    """The pattern that the options give to a date or a timestamp."""
    if kind == t.DATE:
        return options.date_pattern
    return options.timestamp_pattern if kind == t.TIMESTAMP else options.wall_clock_pattern


def time_rule(kind: t.DataType, options: JsonOptions) -> Rule:
    """Reads text as days or microseconds since 1970."""
    zone, pattern = options.zone if kind == t.TIMESTAMP else None, time_pattern(kind, options)

    def by_default(text: str) -> int | None:
        if kind == t.DATE:
            return parse_date(text.replace("GMT", ""))
        return parse_timestamp(zone, text) if zone or not _HAS_ZONE.search(text) else None

    def by_pattern(text: str) -> int | None:
        is_legacy = options.has_legacy_patterns and kind != t.TIMESTAMP_NTZ
        micros = read_field(zone, is_legacy, text, pattern or "")
        if micros is None:
            return by_default(text) if options.falls_back and kind != t.TIMESTAMP_NTZ else None
        return micros // DAY_US if kind == t.DATE else micros

    return by_default if pattern is None else by_pattern


def _integer(least: int, most: int, number: int) -> int | None:
    if most == 127 and 128 <= number < 256:  # Spark takes unsigned bytes too.
        return number - 256
    return number if least <= number <= most else None


def _double(number: int | Fraction) -> float:
    return float(str(number))


def _single(number: int | Fraction) -> float:
    value = _double(number)
    return math.copysign(math.inf, value) if abs(value) >= _FLOAT_LIMIT else to_single(value)


def _decimal(kind: t.DecimalType, number: int | str) -> Decimal | None:
    digits = str(number).replace(",", "")
    return to_decimal(kind, Decimal(digits)) if _DECIMAL.fullmatch(digits) else None


def _from_seconds(seconds: int) -> int | None:
    return seconds * SECOND_US if abs(seconds) * SECOND_US < 2**63 - 1 else None


def _time_of_day(unit_us: int, text: str) -> int | None:
    micros = parse_time(text)
    return None if micros is None else micros // unit_us * unit_us


def _from_base64(text: str) -> bytes | None:
    try:
        return base64.b64decode(text, validate=True)
    except ValueError:
        return None
