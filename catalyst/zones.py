"""The session's time zone: the spellings that Spark takes, and the machine's own."""

import contextlib
import datetime as dt
import functools
import os
import re
import time

from .errors import IllegalArgumentException

_UTC_NAMES = {"Z", "UT", "UTC", "GMT", "Etc/UTC", "Etc/GMT"}
_OFFSET = re.compile(r"(?:UTC?|GMT)?([+-])(\d\d?)(?::(\d\d?)|(\d\d))?(?::00)?")
# Java's abbreviations.
# fmt: off
_SHORT = {
    "ACT": "Australia/Darwin", "AET": "Australia/Sydney", "AGT": "America/Argentina/Buenos_Aires",
    "ART": "Africa/Cairo", "AST": "America/Anchorage", "BET": "America/Sao_Paulo",
    "BST": "Asia/Dhaka", "CAT": "Africa/Harare", "CNT": "America/St_Johns",
    "CST": "America/Chicago", "CTT": "Asia/Shanghai", "EAT": "Africa/Addis_Ababa",
    "ECT": "Europe/Paris", "EST": "-05:00", "HST": "-10:00", "IET": "America/Indiana/Indianapolis",
    "IST": "Asia/Kolkata", "JST": "Asia/Tokyo", "MIT": "Pacific/Apia", "MST": "-07:00",
    "NET": "Asia/Yerevan", "NST": "Pacific/Auckland", "PLT": "Asia/Karachi",
    "PNT": "America/Phoenix", "PRT": "America/Puerto_Rico", "PST": "America/Los_Angeles",
    "SST": "Pacific/Guadalcanal", "VST": "Asia/Ho_Chi_Minh",
}
# fmt: on


@functools.lru_cache(maxsize=64)
def canonical_zone(name: str) -> str:
    """A zone as `UTC`, an IANA name or an offset such as `+05:30`."""
    name = _SHORT.get(name, name)
    if name in _UTC_NAMES:
        return "UTC"
    if match := _OFFSET.fullmatch(name):
        hours, minutes = int(match[2]), int(match[3] or match[4] or 0)
        if minutes < 60 and hours * 60 + minutes <= 18 * 60:
            return f"{match[1]}{hours:02}:{minutes:02}" if hours or minutes else "UTC"
    import zoneinfo

    try:
        return zoneinfo.ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        message = f"{name!r} is not a time zone, such as Europe/Paris or +05:30."
        raise IllegalArgumentException("INVALID_CONF_VALUE.TIME_ZONE", message) from None


def tzinfo_of(zone: str) -> dt.tzinfo:
    """The Python object for a canonical zone."""
    if zone == "UTC":
        return dt.UTC
    if zone[0] in "+-":
        return dt.datetime.strptime(zone, "%z").tzinfo or dt.UTC
    import zoneinfo

    return zoneinfo.ZoneInfo(zone)


def machine_zone() -> str:
    """The name of this process's zone, or its present offset if it has none."""
    given = os.environ.get("TZ", "").removeprefix(":") or "/etc/localtime"
    name = os.path.realpath(given).rpartition("zoneinfo/")[2] if given[0] == "/" else given
    # In TZ, `UTC+3` is three hours behind.
    if not _OFFSET.fullmatch(name):
        with contextlib.suppress(IllegalArgumentException):
            canonical_zone(name)
            return name
    return canonical_zone(time.strftime("%z"))
