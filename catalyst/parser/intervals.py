"""The values of interval literals."""

import re
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from ..errors import IllegalArgumentException, ParseException
from ..expressions import Literal
from ..types import AnsiIntervalType, DayTimeIntervalType, YearMonthIntervalType


class _Unit(NamedTuple):
    kind: type[AnsiIntervalType]
    field: int
    # In months or in microseconds.
    size: int


_UNITS = {
    "YEAR": _Unit(YearMonthIntervalType, 0, 12),
    "MONTH": _Unit(YearMonthIntervalType, 1, 1),
    "WEEK": _Unit(DayTimeIntervalType, 0, 604_800_000_000),
    "DAY": _Unit(DayTimeIntervalType, 0, 86_400_000_000),
    "HOUR": _Unit(DayTimeIntervalType, 1, 3_600_000_000),
    "MINUTE": _Unit(DayTimeIntervalType, 2, 60_000_000),
    "SECOND": _Unit(DayTimeIntervalType, 3, 1_000_000),
    "MILLISECOND": _Unit(DayTimeIntervalType, 3, 1000),
    "MICROSECOND": _Unit(DayTimeIntervalType, 3, 1),
}
UNIT_WORDS = frozenset({*_UNITS, *(f"{name}S" for name in _UNITS)})
# What stands before a field that is not the first.
_SEPARATORS = {"MONTH": "-", "HOUR": " ", "MINUTE": ":", "SECOND": ":"}
_AMOUNT = r"[-+]?\s*(?:\d+(?:\.\d{0,9})?|\.\d{1,9})"
_PAIR = rf"({_AMOUNT})\s+([A-Z]+)"


def interval_of_units(amounts: Sequence[tuple[str, str]]) -> Literal:
    """`INTERVAL 1 DAY '2' HOURS`, from each amount and its unit."""
    total, units = 0, []
    for amount, name in amounts:
        name = name.removesuffix("S")
        if not re.fullmatch(_AMOUNT, amount.strip(), re.ASCII):
            message = f"The amount of an interval must be a number, not {amount!r}."
            raise ParseException("_LEGACY_ERROR_TEMP_0026", message)
        number = Fraction("".join(amount.split()))
        if name != "SECOND" and number.denominator != 1:
            message = f"Only seconds can have a fraction, not {name}."
            raise ParseException("INVALID_INTERVAL_FORMAT.INVALID_FRACTION", message)
        units.append(_UNITS[name])
        total += int(number * _UNITS[name].size)
    if len({unit.kind for unit in units}) > 1:
        message = "An interval cannot have both years or months, and days or smaller units."
        raise ParseException("_LEGACY_ERROR_TEMP_0029", message)
    fields = [unit.field for unit in units]
    return _literal(total, units[0].kind(min(fields), max(fields)))


def interval_of_text(text: str) -> Literal:
    """`INTERVAL '1 day 2 hours'`."""
    body = text.strip().upper().removeprefix("INTERVAL ").strip()
    amounts = re.findall(_PAIR, body)
    if not re.fullmatch(rf"(?:{_PAIR}(?:\s+|$))+", body) or any(
        name not in UNIT_WORDS for _, name in amounts
    ):
        message = f"{text!r} is not an interval such as '1 day 2 hours'."
        raise ParseException("INVALID_TYPED_LITERAL", message)
    return interval_of_units(amounts)


def interval_of_range(text: str, first: str, last: str, negated: bool) -> Literal:
    """`INTERVAL '1 02:03' DAY TO MINUTE`."""
    kind = _UNITS[first.removesuffix("S")].kind
    names = [name.upper() for name in kind.field_names]
    if first not in names or last not in names[names.index(first) + 1 :]:
        message = f"An interval cannot run from {first} to {last}."
        raise ParseException("INVALID_INTERVAL_FORMAT.UNSUPPORTED_FROM_TO_EXPRESSION", message)
    data_type = kind(names.index(first), names.index(last))
    names = _field_names(data_type)
    small = r"(\d+)" if last == "MONTH" else r"(\d\d?)"
    pattern = r"([-+]?)(\d+)" + "".join(_SEPARATORS[name] + small for name in names[1:])
    pattern += r"(\.\d{1,9})?" if last == "SECOND" else "()"
    found = re.fullmatch(pattern, text.strip(), re.ASCII)
    if not found:
        condition = "UNMATCHED_FORMAT_STRING" + ("" if last == "MONTH" else "_WITH_NOTICE")
        message = f"{text!r} is not an interval from {first} to {last}."
        raise IllegalArgumentException(f"INVALID_INTERVAL_FORMAT.{condition}", message)
    sign, *amounts, fraction = found.groups()
    total = int(Fraction(fraction or 0) * _UNITS["SECOND"].size)
    for position, name in enumerate(names):
        part = int(amounts[position]) * _UNITS[name].size
        if position and part >= _UNITS[names[position - 1]].size:
            condition = "INVALID_INTERVAL_FORMAT.INTERVAL_PARSING"
            message = f"The {name.lower()} of the interval {text!r} is out of range."
            raise ParseException(
                condition if name == "MONTH" else "_LEGACY_ERROR_TEMP_0063", message
            )
        total += part
    return _literal(-total if (sign == "-") != negated else total, data_type)


def _field_names(data_type: AnsiIntervalType) -> list[str]:
    names = data_type.field_names[data_type.startField : data_type.endField + 1]
    return [name.upper() for name in names]


def _literal(value: int, data_type: AnsiIntervalType) -> Literal:
    limit = 1 << (31 if isinstance(data_type, YearMonthIntervalType) else 63)
    if not -limit <= value < limit:
        message = "The interval is too long."
        raise ParseException("INVALID_INTERVAL_FORMAT.ARITHMETIC_EXCEPTION", message)
    return Literal(value, data_type, text=interval_text(value, data_type))


def interval_text(value: int, data_type: AnsiIntervalType) -> str:
    """An interval as Spark writes it, such as `INTERVAL '1 02' DAY TO HOUR`."""
    text, rest = "", abs(value)
    for name in _field_names(data_type):
        amount, rest = divmod(rest, _UNITS[name].size)
        digits = f"{amount:02}" if name in ("HOUR", "MINUTE", "SECOND") else str(amount)
        text += _SEPARATORS[name] + digits if text else digits
        if name == "SECOND" and rest:
            text += f".{rest:06}".rstrip("0")
    units = data_type.simpleString().upper().removeprefix("INTERVAL ")
    return f"INTERVAL '{'-' if value < 0 else ''}{text}' {units}"
