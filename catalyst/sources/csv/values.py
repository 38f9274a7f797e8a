"""The exact rules by which one field becomes a value, and by which its type is inferred."""

import functools
import re
from collections.abc import Callable
from decimal import Decimal

from ... import types as t
from ...functions.legacy_patterns import read_field
from ...functions.numeric import MAX_PRECISION, as_decimal, bounds, to_decimal
from ...functions.time_text import DAY_US, parse_date, parse_interval, parse_timestamp
from .grammar import BLANKS
from .options import Spelling

# Gives a number, or text that Arrow casts to the type; or None for text that does not fit.
Parser = Callable[[str], int | str | None]

PLAIN_NUMBER = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)"
NUMBER = rf"{PLAIN_NUMBER}(?:[eE][+-]?[0-9]+)?"
# Java reads the digits of every script in integers and decimals.
_INTEGER = re.compile(r"[+-]?0*(\d{1,19})")
_WHOLE_DECIMAL = re.compile(rf"[+-]?0*(\d{{1,{MAX_PRECISION}}})\.?")
_DECIMAL = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,9})?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?:,\d\d\d?)*,\d{3}(?:\.\d*)?")
_FLOAT = re.compile(rf"({NUMBER})[dDfF]?|[+-]?(?:NaN|Infinity)")
_SWAP_MARKS = str.maketrans(",.", ".,")
_HAS_ZONE = re.compile(r":.*[A-Za-z+-]")
# A spreadsheet's count of days, or a year and a month. Spark takes it for a year.
_SERIAL_NUMBER = re.compile(r"\s*\d{5,}\s*")
_ISO_DATE = "yyyy-MM-dd"
_NUMBERS: tuple[t.DataType, ...] = (t.INT, t.LONG, t.DecimalType(), t.DOUBLE)


def parser_of(kind: t.DataType, spelling: Spelling) -> Parser:
    """The rule for a type other than strings and bytes."""
    match kind:
        case t.IntegralType():
            return functools.partial(_integer, *bounds(kind))
        case t.FloatType() | t.DoubleType():
            words = {spelling.infinity: "inf", spelling.minus_infinity: "-inf", spelling.nan: "nan"}
            return lambda text: words.get(text) or _float(spelling, text)
        case t.DecimalType():
            return functools.partial(_decimal, kind, spelling)
        case t.BooleanType():
            return lambda text: text if text.lower() in ("true", "false") else None
        case t.DatetimeType():
            return functools.partial(_moment, kind, spelling.pattern(kind), spelling)
        case t.AnsiIntervalType():
            return functools.partial(parse_interval, kind)
    return lambda text: None


def _integer(least: int, most: int, text: str) -> int | None:
    found = _INTEGER.fullmatch(text)
    if not found:
        return None
    value = -int(found[1]) if text[0] == "-" else int(found[1])
    return value if least <= value <= most else None


def doubtful_numbers(spelling: Spelling) -> str | None:
    """A pattern for numbers such as 1.234, in a file where they could mean two things."""
    marks = spelling.doubtful_marks
    return rf"^ *[+-]?[1-9][0-9]{{0,2}}[{marks}][0-9]{{3}} *$" if marks else None


def _is_doubtful(spelling: Spelling, text: str) -> bool:
    pattern = doubtful_numbers(spelling)
    return pattern is not None and re.match(pattern, text) is not None


def _float(spelling: Spelling, text: str) -> str | None:
    found = _FLOAT.fullmatch(text.strip(BLANKS))
    if not found or _is_doubtful(spelling, text):
        return None
    return (found[1] or found[0]).removeprefix("+")


def _decimal(kind: t.DecimalType, spelling: Spelling, text: str) -> str | None:
    """Spark drops every comma, and so reads 3,20 as 320."""
    if _is_doubtful(spelling, text):
        return None
    text = text.translate(_SWAP_MARKS) if spelling.has_decimal_comma else text
    if _GROUPED.fullmatch(text):
        text = text.replace(",", "")
    value = to_decimal(kind, Decimal(text)) if _DECIMAL.fullmatch(text) else None
    return None if value is None else format(value, "f")


def _moment(kind: t.DataType, pattern: str | None, spelling: Spelling, text: str) -> int | None:
    zone = spelling.zone if kind == t.TIMESTAMP else None
    if pattern is not None:
        is_legacy = spelling.has_legacy_patterns and kind != t.TIMESTAMP_NTZ
        micros = read_field(zone, is_legacy, text, pattern)
        if micros is not None:
            return micros // DAY_US if kind == t.DATE else micros
        if not spelling.falls_back or kind == t.TIMESTAMP_NTZ:
            return None
    if _SERIAL_NUMBER.fullmatch(text):
        return None
    if kind == t.DATE:
        return parse_date(text)
    return parse_timestamp(zone, text) if zone or not _HAS_ZONE.search(text) else None


class TypeRules:
    """Spark's inference: a field gets the first type that reads it, from the column's so far."""

    def __init__(self, spelling: Spelling, prefers_date: bool) -> None:
        self._date_pattern = spelling.pattern(t.DATE) or _ISO_DATE
        exact = spelling._replace(falls_back=False)
        dates = [t.DATE] * prefers_date
        self._ladder = [*_NUMBERS, *dates, t.TIMESTAMP, t.BOOLEAN]
        self._parsers = {kind: parser_of(kind, exact) for kind in self._ladder}
        if prefers_date:
            self._parsers[t.DATE] = functools.partial(_moment, t.DATE, self._date_pattern, exact)
        is_iso = self._date_pattern == _ISO_DATE and spelling.pattern(t.TIMESTAMP) is None
        self._dates_are_timestamps = is_iso

    def widened(self, so_far: t.DataType, text: str) -> t.DataType:
        """A column's type after one more field."""
        if so_far == t.STRING:
            return so_far
        rung = _NUMBERS[2] if isinstance(so_far, t.DecimalType) else so_far
        for kind in self._ladder[0 if so_far == t.NULL else self._ladder.index(rung) :]:
            if not isinstance(kind, t.DecimalType):
                if self._parsers[kind](text) is not None:
                    return self.merged(so_far, kind)
            elif found := _WHOLE_DECIMAL.fullmatch(text):
                return self.merged(so_far, t.DecimalType(len(found[1]), 0))
        return t.STRING

    def merged(self, left: t.DataType, right: t.DataType) -> t.DataType:
        """The type of a column that has values of two types."""
        both = {left, right} - {t.NULL}
        if len(both) < 2:
            return right if left == t.NULL else left
        if both == {t.DATE, t.TIMESTAMP} and self._dates_are_timestamps:
            return t.TIMESTAMP
        if not all(isinstance(kind, t.NumericType) for kind in both):
            return t.STRING
        if t.DOUBLE in both or both == {t.INT, t.LONG}:
            return t.DOUBLE if t.DOUBLE in both else t.LONG
        return t.DecimalType(max(as_decimal(kind).precision for kind in both), 0)
