"""A timestamp as text in a datetime pattern: in Python, and with `strftime` for plain cases."""

import datetime as dt
import functools
from typing import NamedTuple

from ..errors import unsupported
from .building import in_template
from .patterns import ERAS, MONTHS, TEXT, WEEKDAYS, Piece, pieces
from .time_text import DAY_US
from .zones import fixed_offset_us, required_zone

_CYCLE_US = 146_097 * DAY_US
_EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)
_QUARTERS = ("1st", "2nd", "3rd", "4th")
_STRFTIME = {
    "yyyy": "%Y", "yy": "%y", "M": "%-m", "MM": "%m", "MMM": "%b", "MMMM": "%B",
    "d": "%-d", "dd": "%d", "D": "%-j", "DDD": "%j", "H": "%-H", "HH": "%H", "h": "%-I", "hh": "%I",
    "m": "%-M", "mm": "%M", "s": "%-S", "ss": "%S", "SSS": "%g", "SSSSSS": "%f", "a": "%p",
    "E": "%a", "EE": "%a", "EEE": "%a", "EEEE": "%A", "[": "", "]": "",
}  # fmt: skip
# The abbreviations on which Java and the IANA database agree.
_SHORT_ZONE_NAMES = {
    "UTC", "GMT", "BST", "WET", "WEST", "CET", "CEST", "EET", "EEST", "MSK", "IST", "JST", "KST",
    "HKT", "AEST", "AEDT", "NZST", "NZDT", "HST", "AKST", "AKDT",
    "EST", "EDT", "CST", "CDT", "MST", "MDT", "PST", "PDT",
}  # fmt: skip
_LONG_ZONE_NAMES = {
    "UTC": "Coordinated Universal Time",
    "CET": "Central European Standard Time",
    "CEST": "Central European Summer Time",
    "EST": "Eastern Standard Time",
    "EDT": "Eastern Daylight Time",
    "PST": "Pacific Standard Time",
    "PDT": "Pacific Daylight Time",
}


class _Moment(NamedTuple):
    # In a year with the same calendar, if Python has no such year.
    clock: dt.datetime
    year: int
    zone: str


def moment_at(micros: int, zone: str) -> _Moment:
    """An instant on the clocks of a zone."""
    cycles = micros // _CYCLE_US
    cycles -= min(max(cycles, -4), 19)
    instant = _EPOCH + dt.timedelta(microseconds=micros - cycles * _CYCLE_US)
    clock = instant.astimezone(required_zone(zone))
    return _Moment(clock, clock.year + 400 * cycles, zone)


def _offset(piece: Piece, clock: dt.datetime) -> str:
    total = int((clock.utcoffset() or dt.timedelta()).total_seconds())
    sign, size = "-" if total < 0 else "+", abs(total)
    parts = [f"{size // 3600:02}", f"{size // 60 % 60:02}", f"{size % 60:02}"]
    form = {"Z": "xx", "ZZ": "xx", "ZZZ": "xx", "ZZZZ": "OOOO", "ZZZZZ": "XXXXX"}.get(
        piece.text, piece.text
    )
    if parts[2] == "00" or (form != "O" and len(form) < 4):
        parts.pop()
    if len(form) == 1 and parts[1:] == ["00"]:
        parts.pop()
    if form == "O":
        parts[0] = str(int(parts[0]))
    if form[0] == "O":
        return f"GMT{sign}{':'.join(parts)}" if total else "GMT"
    if form[0] == "X" and not total:
        return "Z"
    return sign + (":" if len(form) in (3, 5) else "").join(parts)


def _zone_name(piece: Piece, moment: _Moment) -> str:
    if piece.letter == "V" or moment.zone[0] in "+-":
        return moment.zone
    name = moment.clock.tzname() or ""
    # Java has only today's names, and around 1970 Britain kept BST as its standard time.
    if moment.zone in ("GMT", "Etc/GMT") or (name == "BST" and not moment.clock.dst()):
        name = "GMT"
    if piece.width < 4 and name in _SHORT_ZONE_NAMES:
        return name
    if piece.width == 4 and name in _LONG_ZONE_NAMES:
        return _LONG_ZONE_NAMES[name]
    raise unsupported(f"`{piece.text}` in a datetime pattern for {moment.zone}. Use `VV` or `XXX`")


def _year(year: int, width: int) -> str:
    if width == 2:
        return f"{abs(year) % 100:02}"
    sign = "-" if year < 0 else "+" if width >= 4 and year >= 10**width else ""
    return f"{sign}{abs(year):0{width}}"


def _number(letter: str, clock: dt.datetime) -> int:
    match letter:
        case "D":
            return clock.timetuple().tm_yday
        case "F":
            return (clock.day - 1) % 7 + 1
        case "Q":
            return (clock.month + 2) // 3
        case "h":
            return clock.hour % 12 or 12
        case "K":
            return clock.hour % 12
        case "k":
            return clock.hour or 24
    return (clock.month, clock.day, clock.hour, clock.minute, clock.second)["MdHms".index(letter)]


def written(piece: Piece, moment: _Moment, has_era: bool) -> str:
    """The text of one piece of a pattern."""
    clock, year, width = moment.clock, moment.year, piece.width
    match piece.letter:
        case "":
            return piece.text
        case "[" | "]":
            return ""
        case "y":
            return _year(1 - year if has_era and year < 1 else year, width)
        case "G":
            return ERAS[year > 0][width == 4]
        case "M" if width > 2:
            return MONTHS[clock.month - 1][: None if width == 4 else 3]
        case "E":
            return WEEKDAYS[clock.weekday()][: None if width == 4 else 3]
        case "Q" if width > 2:
            quarter = _number("Q", clock)
            return f"Q{quarter}" if width == 3 else f"{_QUARTERS[quarter - 1]} quarter"
        case "a":
            return "AM" if clock.hour < 12 else "PM"
        case "S":
            return f"{clock.microsecond:06}000"[:width]
        case "X" | "x" | "Z" | "O":
            return _offset(piece, clock)
        case "V" | "z":
            return _zone_name(piece, moment)
    return f"{_number(piece.letter, clock):0{width}}"


@functools.lru_cache(maxsize=256)
def _has_era(pattern: str) -> bool:
    return any(piece.letter == "G" for piece in pieces(pattern, False))


def write_timestamp(zone: str, micros: int, pattern: str) -> str:
    """An instant as the clocks of a zone show it."""
    moment, has_era = moment_at(micros, zone), _has_era(pattern)
    return "".join([written(piece, moment, has_era) for piece in pieces(pattern, False)])


def strftime_format(zone: str, pattern: str) -> str | None:
    """A constant for a template. It is right for the years 1 to 9999."""
    parts = []
    for piece in pieces(pattern, False):
        is_fixed = piece.letter in "XxZO" and fixed_offset_us(zone) is not None
        if piece.letter in (TEXT, "V") or is_fixed:
            parts.append(written(piece, moment_at(0, zone), False).replace("%", "%%"))
        elif piece.text in _STRFTIME:
            parts.append(_STRFTIME[piece.text])
        else:
            return None
    return in_template("".join(parts)) if any(parts) else None
