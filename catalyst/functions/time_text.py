"""Dates, timestamps and intervals from text, in the grammar of Spark's CAST. None means invalid."""

import datetime as dt
import re

from ..types import AnsiIntervalType, YearMonthIntervalType
from .zones import find_zone

SECOND_US = 1_000_000
DAY_US = 86_400 * SECOND_US
EPOCH = dt.date(1970, 1, 1)
# What Spark strips from both ends of text that it casts.
BLANKS = "".join(map(chr, range(33))) + "\x7f"

_DAYS_IN_400_YEARS = 146_097
_DATE = re.compile(r"([+-]?\d{4,7})(?:-(\d\d?)(?:-(\d\d?)(?:[ T].*)?)?)?", re.ASCII | re.DOTALL)
_TIME = r"(\d\d?)(?::(\d\d?)(?::(\d\d?)(?:\.(\d*))?(\D.*)?)?)?"
_TIMESTAMP = re.compile(
    rf"([+-]?\d{{4,6}})(?:-(\d\d?)(?:-(\d\d?)(?:[ T]{_TIME})?)?)?", re.ASCII | re.DOTALL
)
_TIME_ALONE = re.compile(rf"(?:T|(?=\d\d?:)){_TIME}", re.ASCII | re.DOTALL)
_INTERVAL = re.compile(r"INTERVAL\s+([+-]?)'(.*)'\s+(\w+(?:\s+TO\s+\w+)?)", re.IGNORECASE)


def _days(year: str, month: str | None, day: str | None) -> int | None:
    # The calendar repeats every 400 years, which reaches the years that Python has no dates for.
    cycles, within = divmod(int(year) - 2000, 400)
    try:
        date = dt.date(2000 + within, int(month or 1), int(day or 1))
    except ValueError:
        return None
    return (date - EPOCH).days + cycles * _DAYS_IN_400_YEARS


def parse_date(text: str) -> int | None:
    """Days since 1970."""
    found = _DATE.fullmatch(text.strip(BLANKS))
    days = _days(*found.groups()) if found else None
    return days if days is not None and abs(days) < 2**31 - 1 else None


def wall_to_instant(wall_us: int, zone: dt.tzinfo) -> int:
    """The first instant at which the clocks of a zone show a time, or have passed it."""
    within_range = min(max(wall_us, -700_000 * DAY_US), 2_900_000 * DAY_US)
    offset = zone.utcoffset(dt.datetime(1970, 1, 1) + dt.timedelta(microseconds=within_range))
    return wall_us - (offset or dt.timedelta()) // dt.timedelta(microseconds=1)


def parse_timestamp(zone: str | None, text: str) -> int | None:
    """Microseconds since 1970. With no `zone` they are on the wall clock, whatever the text's."""
    text = text.strip(BLANKS)
    if found := _TIMESTAMP.fullmatch(text):
        days = _days(*found.groups()[:3])
    elif zone and (found := _TIME_ALONE.fullmatch(text)):
        days = 0
    else:
        return None
    *clock, fraction, own_zone = found.groups()[-5:]
    hour, minute, second = (int(part or 0) for part in clock)
    rules = find_zone(own_zone.strip() if own_zone else zone or "UTC")
    if days is None or rules is None or hour > 23 or minute > 59 or second > 59:
        return None
    if found.re is _TIME_ALONE:
        days = (dt.datetime.now(rules).date() - EPOCH).days
    micros = days * DAY_US + (hour * 3600 + minute * 60 + second) * SECOND_US
    micros += int((fraction or "")[:6].ljust(6, "0"))
    if zone:
        micros = wall_to_instant(micros, rules)
    return micros if abs(micros) < 2**63 - 1 else None


def field_units(kind: AnsiIntervalType) -> tuple[int, ...]:
    """The months or microseconds in one of each field of an interval's family."""
    if isinstance(kind, YearMonthIntervalType):
        return 12, 1
    return DAY_US, 3600 * SECOND_US, 60 * SECOND_US, SECOND_US


def field_separators(kind: AnsiIntervalType) -> tuple[str, ...]:
    """What stands before each field, unless it is the first."""
    return ("", "-") if isinstance(kind, YearMonthIntervalType) else ("", " ", ":", ":")


def parse_interval(kind: AnsiIntervalType, text: str) -> int | None:
    """Months or microseconds, from `1 02:03` or `INTERVAL '1 02:03' DAY TO MINUTE`."""
    text, negative = text.strip(BLANKS), False
    if literal := _INTERVAL.fullmatch(text):
        if ["interval", *literal[3].lower().split()] != kind.simpleString().split():
            return None
        text, negative = literal[2], literal[1] == "-"
    fields = range(kind.startField, kind.endField + 1)
    units, separators = field_units(kind), field_separators(kind)
    pattern = r"([+-]?)(\d{1,13})" + "".join(rf"{separators[f]}(\d\d?)" for f in fields[1:])
    pattern += r"(?:\.(\d{1,9}))?" if units[kind.endField] == SECOND_US else "()"
    found = re.fullmatch(pattern, text, re.ASCII)
    if not found:
        return None
    sign, *numbers, fraction = found.groups()
    parts = [int(number) * units[field] for field, number in zip(fields, numbers, strict=True)]
    if any(part >= units[field - 1] for field, part in zip(fields[1:], parts[1:], strict=True)):
        return None
    total = sum(parts) + int((fraction or "")[:6].ljust(6, "0"))
    total = -total if negative != (sign == "-") else total
    limit = 2**31 if isinstance(kind, YearMonthIntervalType) else 2**63
    return total if -limit <= total < limit else None
