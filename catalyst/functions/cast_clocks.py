"""Casts to and from TIME, a time of day."""

import re

from ..types import LONG, STRING, DecimalType, TimestampType, TimeType
from .cast_steps import MALFORMED, OUT_OF_RANGE, OVERFLOW, Casting, Recipe
from .numeric import rescaled
from .rowwise import row_kernel
from .time_text import BLANKS, SECOND_US
from .zones import to_wall_clock

_TIME = re.compile(
    r"(?:T|(?=\d\d?:))(\d\d?)(?::(\d\d?)(?::(\d\d?)(?:\.(\d*))?)?)?\s*([AaPp][Mm])?", re.ASCII
)


def micros_of(sql: str) -> str:
    """A template for the microseconds from midnight to a time."""
    return f"epoch_us({sql})"


def time_at(sql: str, precision: int = 6) -> str:
    """The inverse, cut to some places."""
    unit = 10 ** (6 - precision)
    return f"CAST(make_timestamp(CAST({sql} AS BIGINT) // {unit} * {unit}) AS TIME)"


def parse_time(text: str) -> int | None:
    """Microseconds since midnight, or None if the text is not a time."""
    found = _TIME.fullmatch(text.strip(BLANKS))
    if not found:
        return None
    hour, minute, second = (int(part or 0) for part in found.groups()[:3])
    if hour not in (range(1, 13) if found[5] else range(24)) or minute > 59 or second > 59:
        return None
    if found[5]:
        hour = hour % 12 + 12 * (found[5].upper() == "PM")
    return (hour * 3600 + minute * 60 + second) * SECOND_US + int(
        (found[4] or "")[:6].ljust(6, "0")
    )


def to_time(cast: Casting) -> Recipe:
    """From text, a timestamp or another time. Further places are dropped."""
    assert isinstance(cast.target, TimeType)
    if cast.source == STRING:
        sql = cast.checked(time_at("{kernel}({0})", cast.target.precision), MALFORMED)
        return Recipe(sql, None, row_kernel(parse_time, (), (STRING,), LONG))
    clock = to_wall_clock(cast.context, "{0}") if isinstance(cast.source, TimestampType) else "{0}"
    return Recipe(time_at(micros_of(f"CAST({clock} AS TIME)"), cast.target.precision))


def time_to_number(cast: Casting) -> Recipe:
    """Seconds since midnight."""
    if isinstance(cast.target, DecimalType):
        seconds = rescaled(micros_of("{0}"), DecimalType(11, 6))
        return Recipe(cast.checked(cast.attempted(seconds), OUT_OF_RANGE))
    return Recipe(cast.checked(cast.attempted(f"{micros_of('{0}')} // {SECOND_US}"), OVERFLOW))
