"""Time zones: their names, and the way between an instant and a wall clock."""

import datetime as dt
import functools
import re

from ..context import Context
from ..errors import DateTimeException
from .building import in_template

_DAY_US = 86_400_000_000
_UTC_NAMES = {"UTC", "GMT", "UT", "Z", "Etc/UTC", "Etc/GMT"}
_OFFSET = re.compile(
    r"(?:UTC|GMT|UT)?([+-])(?:(\d\d?)(?::(\d\d?)(?::(\d\d))?)?|(\d\d)(\d\d)(\d\d)?)", re.ASCII
)
# The three-letter names that Java knows.
_SHORT_NAMES = {
    "ACT": "Australia/Darwin", "AET": "Australia/Sydney", "AGT": "America/Argentina/Buenos_Aires",
    "ART": "Africa/Cairo", "AST": "America/Anchorage", "BET": "America/Sao_Paulo",
    "BST": "Asia/Dhaka", "CAT": "Africa/Harare", "CNT": "America/St_Johns",
    "CST": "America/Chicago", "CTT": "Asia/Shanghai", "EAT": "Africa/Addis_Ababa",
    "ECT": "Europe/Paris", "IET": "America/Indiana/Indianapolis", "IST": "Asia/Kolkata",
    "JST": "Asia/Tokyo", "MIT": "Pacific/Apia", "NET": "Asia/Yerevan", "NST": "Pacific/Auckland",
    "PLT": "Asia/Karachi", "PNT": "America/Phoenix", "PRT": "America/Puerto_Rico",
    "PST": "America/Los_Angeles", "SST": "Pacific/Guadalcanal", "VST": "Asia/Ho_Chi_Minh",
    "EST": "-05:00", "MST": "-07:00", "HST": "-10:00",
}  # fmt: skip


def fixed_offset_us(zone: str) -> int | None:
    """How far a zone is ahead of UTC, or None if its name does not say."""
    if zone in _UTC_NAMES:
        return 0
    found = _OFFSET.fullmatch(_SHORT_NAMES.get(zone, zone))
    if not found:
        return None
    hours, minutes, seconds = (int(found[n] or found[n + 3] or 0) for n in (2, 3, 4))
    total = hours * 3600 + minutes * 60 + seconds
    if minutes > 59 or seconds > 59 or total > 18 * 3600:
        return None
    return total * (-1_000_000 if found[1] == "-" else 1_000_000)


@functools.lru_cache(maxsize=1024)
def find_zone(zone: str) -> dt.tzinfo | None:
    """The zone with any name that Spark takes, or None if there is none."""
    offset = fixed_offset_us(zone)
    if offset is not None:
        return dt.timezone(dt.timedelta(microseconds=offset))
    import zoneinfo

    try:
        return zoneinfo.ZoneInfo(_SHORT_NAMES.get(zone, zone))
    except (KeyError, ValueError, OSError):
        return None


def required_zone(zone: str) -> dt.tzinfo:
    """The same, but an unknown name is an error."""
    rules = find_zone(zone)
    if rules is None:
        message = f"'{zone}' is not a time zone, such as 'Europe/Paris' or '+01:00'."
        raise DateTimeException("INVALID_TIMEZONE", message)
    return rules


def to_wall_clock(context: Context, sql: str, zone: str | None = None) -> str:
    """A template for the TIMESTAMP that clocks show at a TIMESTAMPTZ, by default the session's."""
    zone = zone or context.zone
    offset = fixed_offset_us(zone)
    if offset is None:
        return f"timezone({in_template(_SHORT_NAMES.get(zone, zone))}, {sql})"
    return f"make_timestamp(epoch_us({sql}){f' + ({offset})' if offset else ''})"


def from_wall_clock(context: Context, sql: str, zone: str | None = None) -> str:
    """The inverse. A skipped time moves forward, and a repeated one is its first occurrence."""
    zone = zone or context.zone
    offset = fixed_offset_us(zone)
    if offset is not None:
        return f"make_timestamptz(epoch_us({sql}){f' - ({offset})' if offset else ''})"
    name = in_template(_SHORT_NAMES.get(zone, zone))
    # DuckDB takes the second occurrence, so the offset of the day before is tried first.
    day_before = f"timezone({name}, make_timestamp(epoch_us(wall_) - {_DAY_US}))"
    early = f"make_timestamptz(epoch_us({day_before}) + {_DAY_US})"
    choice = f"CASE WHEN timezone({name}, early_) = wall_ THEN early_ "
    choice += f"ELSE timezone({name}, wall_) END"
    return f"invoke(lambda wall_: invoke(lambda early_: {choice}, {early}), {sql})"
