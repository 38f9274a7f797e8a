"""Single values in PostgreSQL's text and binary forms, over the whole range of Spark's."""

import datetime as dt
import struct
from decimal import Decimal

from .pg_types import DAY_US, EPOCH_DAYS

_SECOND_US = 1_000_000
_EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)
# The calendar repeats every 400 years, and so do a zone's last rules.
_CYCLE_DAYS = 146_097
_CYCLE_US = _CYCLE_DAYS * DAY_US
_FIRST_DAY = 1 - _EPOCH.toordinal()
NEGATIVE = 0x4000


def _date_and_era(days: int) -> tuple[str, str]:
    cycles, rest = divmod(days - _FIRST_DAY, _CYCLE_DAYS)
    date = dt.date.fromordinal(rest + 1)
    year = date.year + 400 * cycles
    shown, era = (year, "") if year > 0 else (1 - year, " BC")
    return f"{shown:04}-{date.month:02}-{date.day:02}", era


def date_text(days: int) -> str:
    """A number of days since 1970."""
    return "".join(_date_and_era(days))


def clock_text(micros: int) -> str:
    """Hours, minutes and seconds."""
    seconds, fraction = divmod(micros, _SECOND_US)
    whole = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return f"{whole}.{fraction:06}".rstrip("0") if fraction else whole


def timestamp_text(micros: int, offset: str = "") -> str:
    """Microseconds since 1970 on a wall clock."""
    days, rest = divmod(micros, DAY_US)
    date, era = _date_and_era(days)
    return f"{date} {clock_text(rest)}{offset}{era}"


def instant_text(zone: dt.tzinfo, micros: int) -> str:
    """Microseconds since 1970 in UTC, on a zone's clock and with its offset."""
    near = max(micros, -_CYCLE_US) if micros < _CYCLE_US else micros % _CYCLE_US + _CYCLE_US
    ahead = (_EPOCH + dt.timedelta(microseconds=near)).astimezone(zone).utcoffset()
    offset = (ahead or dt.timedelta()) // dt.timedelta(microseconds=1)
    size = clock_text(abs(offset)).removesuffix(":00").removesuffix(":00")
    return timestamp_text(micros + offset, f"{'-' if offset < 0 else '+'}{size}")


def interval_text(months: int, days: int, micros: int) -> str:
    """In the style `postgres`. After a negative part, a positive one has its sign."""
    years = int(months / 12)
    parts, plus = [], ""
    for count, unit in ((years, "year"), (months - 12 * years, "mon"), (days, "day")):
        if count:
            parts.append(f"{plus * (count > 0)}{count} {unit}{'s' * (count != 1)}")
            plus = "+" * (count < 0)
    if micros or not parts:
        parts.append(("-" if micros < 0 else plus) + clock_text(abs(micros)))
    return " ".join(parts)


def interval_bytes(months: int, days: int, micros: int) -> bytes:
    """The binary form."""
    return struct.pack("!qii", micros, days, months)


def days_and_rest(micros: int) -> tuple[int, int]:
    """Whole days and what is left, both with the sign of the whole."""
    days, rest = divmod(abs(micros), DAY_US)
    return (-days, -rest) if micros < 0 else (days, rest)


def date_bytes(days: int) -> bytes:
    """The binary form."""
    return struct.pack("!i", days - EPOCH_DAYS)


def timestamp_bytes(micros: int) -> bytes:
    """The binary form, with a zone or without."""
    return struct.pack("!q", micros - EPOCH_DAYS * DAY_US)


def numeric_bytes(value: Decimal) -> bytes:
    """The binary form: digits in base 10,000, and the weight of the first."""
    whole, _, fraction = format(value, "f").lstrip("-").partition(".")
    before, after = -(-len(whole) // 4), -(-len(fraction) // 4)
    text = whole.zfill(4 * before) + fraction.ljust(4 * after, "0")
    digits = [int(text[start : start + 4]) for start in range(0, len(text), 4)]
    while digits and not digits[-1]:
        digits.pop()
    while digits and not digits[0]:
        digits, before = digits[1:], before - 1
    header = len(digits), before - 1 if digits else 0, NEGATIVE * (value < 0), len(fraction)
    return struct.pack(f"!hhHh{len(digits)}h", *header, *digits)
