"""Datetime patterns as Spark 2 took them, which `spark.sql.legacy.timeParserPolicy` brings back.

Those are the rules of Java's SimpleDateFormat: a number can have any length, text after the last
field is ignored, `S` counts milliseconds, and weeks have letters.
"""

import datetime as dt
import functools
import re
from collections.abc import Mapping

from ..context import Context
from ..errors import IllegalArgumentException, unsupported
from .pattern_reading import FIELD_RANGES, day_number, named_zone, not_a_time, read_timestamp
from .pattern_writing import moment_at, written
from .patterns import MONTHS, PIECE, TEXT, WEEKDAYS, Piece
from .time_text import EPOCH
from .zones import required_zone

_LETTERS = "GyYMLwWDdFEuaHkKhmsSzZX"
_NAMES = {"M": MONTHS, "E": WEEKDAYS, "a": ("AM", "PM")}
_RANGES = FIELD_RANGES | {"S": (0, 999), "y": (1, 9999)}
_HOURS, _MINUTES = "[+-](?:[01][0-9]|2[0-3])", "[0-5][0-9]"
_OFFSETS = {"X": _HOURS, "XX": _HOURS + _MINUTES, "XXX": f"{_HOURS}:{_MINUTES}"}
_ZONE = rf"{_OFFSETS['XX']}|GMT{_OFFSETS['XXX']}|[A-Z]{{3,4}}"
_UNCHANGED = {"yyyy", "MM", "M", "MMM", "MMMM", "dd", "d", "HH", "H", "hh", "h", "mm", "ss", "a"}
_START = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)


@functools.lru_cache(maxsize=256)
def _pieces(pattern: str) -> tuple[Piece, ...]:
    result = []
    for found in PIECE.finditer(pattern):
        text, quoted, letter = found[0], found[1], found[2]
        if text == "'" or (letter and letter not in _LETTERS) or text.startswith("XXXX"):
            message = f"`{text}` cannot be used in the legacy datetime pattern `{pattern}`."
            raise IllegalArgumentException("INVALID_DATETIME_PATTERN.ILLEGAL_CHARACTER", message)
        if letter:
            result.append(Piece(letter.replace("L", "M"), text.replace("L", "M")))
        else:
            result.append(Piece(TEXT, text if quoted is None else quoted.replace("''", "'") or "'"))
    return tuple(result)


def is_unchanged(pattern: str) -> bool:
    """Whether today's rules write the same text, and give the same time for what they can read."""
    return all(
        piece.text in _UNCHANGED if piece.letter else not set(piece.text) & set("[]#{}")
        for piece in _pieces(pattern)
    )


def _is_number(piece: Piece) -> bool:
    return piece.letter in _RANGES and not (piece.letter == "M" and piece.width > 2)


def _field_regex(piece: Piece, after: Piece) -> str:
    if _is_number(piece):
        return rf"\d{{{piece.width}}}" if _is_number(after) else r"\d+"
    if names := _NAMES.get(piece.letter):
        return f"(?i:{'|'.join([*names, *(name[:3] for name in names)])})"
    if piece.letter in "zZX":
        return f"Z|{_OFFSETS[piece.text]}" if piece.letter == "X" else _ZONE
    raise unsupported(f"reading `{piece.text}` with the legacy time parser")


@functools.lru_cache(maxsize=256)
def _reader(pattern: str) -> tuple[re.Pattern[str], list[Piece]]:
    found = _pieces(pattern)
    parts = [
        rf"[ \t]*((?>{_field_regex(piece, after)}))" if piece.letter else re.escape(piece.text)
        for piece, after in zip(found, (*found[1:], Piece(TEXT, "")), strict=False)
    ]
    return re.compile("".join(parts), re.ASCII), [piece for piece in found if piece.letter]


def _value(piece: Piece, text: str, this_year: int) -> int:
    if not _is_number(piece):
        short = [name[:3].upper() for name in _NAMES[piece.letter]]
        return short.index(text[:3].upper()) + (piece.letter == "M")
    if piece.letter == "y" and piece.width <= 2 and len(text) == 2:
        return this_year - 80 + (int(text) - (this_year - 80)) % 100
    if not _RANGES[piece.letter][0] <= int(text) <= _RANGES[piece.letter][1]:
        raise ValueError
    return int(text)


def _hour(values: dict[str, int]) -> int:
    if "H" not in values and "k" not in values:
        return values.get("a", 0) * 12 + values.get("h", values.get("K", 0)) % 12
    hour = values.get("H", values.get("k", 0)) % 24
    if values.get("a", hour // 12) != hour // 12:
        raise ValueError
    return hour


def _read(zone: str, this_year: int, text: str, pattern: str) -> int:
    regex, fields = _reader(pattern)
    if not (found := regex.match(text)):
        raise ValueError
    rules, values = required_zone(zone), {}
    for piece, part in zip(fields, found.groups(), strict=True):
        if piece.letter in "zZX":
            rules = named_zone(Piece("z", "z"), part)
        else:
            values[piece.letter] = _value(piece, part, this_year)
    day = EPOCH + dt.timedelta(day_number(values))
    if values.get("E", day.weekday()) != day.weekday() and values.keys() & {"d", "D"}:
        raise ValueError
    time = dt.time(_hour(values), values.get("m", 0), values.get("s", 0), values.get("S", 0) * 1000)
    # Of a repeated hour this takes the second, and a skipped one is no time.
    clock = dt.datetime.combine(day, time, rules).replace(fold=1)
    offsets = [clock.replace(fold=fold).utcoffset() or dt.timedelta() for fold in (0, 1)]
    if offsets[0] < offsets[1]:
        raise ValueError
    return (clock - _START) // dt.timedelta(microseconds=1)


def read_legacy(zone: str, raises: bool, this_year: int, text: str, pattern: str) -> int | None:
    """Microseconds since 1970. A year of two digits is at most 80 before this one."""
    _reader(pattern)
    try:
        return _read(zone, this_year, text, pattern)
    except ValueError:
        if raises:
            raise not_a_time(text, pattern) from None
        return None


def _week_field(letter: str, day: dt.date) -> int:
    """Weeks start on Sunday, and the first is the one that has the first day."""
    if letter == "u":
        return day.isoweekday()
    if letter == "F":
        return (day.day - 1) // 7 + 1
    if letter == "W":
        return (day.day - 1 + day.replace(day=1).isoweekday() % 7) // 7 + 1
    saturday = day + dt.timedelta(6 - day.isoweekday() % 7)
    return saturday.year if letter == "Y" else (saturday.timetuple().tm_yday - 1) // 7 + 1


def write_legacy(zone: str, micros: int, pattern: str) -> str:
    """An instant as the clocks of a zone show it."""
    moment, parts = moment_at(micros, zone), []
    for piece in _pieces(pattern):
        letter, width = piece.letter, piece.width
        if letter == "S":
            parts.append(f"{moment.clock.microsecond // 1000:0{width}}")
        elif letter and letter in "uFWwY":
            number = _week_field(letter, moment.clock.date())
            parts.append(f"{number % 100 if piece.text == 'YY' else number:0{width}}")
        else:
            longest = {"M": 4, "E": 4, "z": 4, "G": 1, "Z": 1}.get(letter)
            parts.append(written(Piece(letter, piece.text[:longest]), moment, True))
    return "".join(parts)


def with_legacy_defaults(context: Context, options: Mapping[str, str]) -> Mapping[str, str]:
    """The options of CSV or JSON. A pattern that only the old parser has right is refused."""
    if not context.has_legacy_patterns:
        return options
    for name in ("dateformat", "timestampformat"):
        for piece in _pieces(options.get(name, "")):
            if piece.letter and piece.text not in _UNCHANGED | {"SSS", "Z", "XXX"}:
                raise unsupported(
                    f"`{piece.text}` in the option {name} with the legacy time parser"
                )
    defaults = {"enabledatetimeparsingfallback": "true"}
    if "true" in [options.get(name, "").lower() for name in ("inferschema", "infertimestamp")]:
        defaults["timestampformat"] = "yyyy-MM-dd'T'HH:mm:ss.SSSXXX"
    return {**defaults, **options}


def read_field(zone: str | None, is_legacy: bool, text: str, pattern: str) -> int | None:
    """A value of CSV or JSON. Today's rules go first, since there `S` was always a fraction."""
    micros = read_timestamp(zone, False, text, pattern)
    if micros is None and is_legacy:
        return read_legacy(zone or "UTC", False, EPOCH.year, text, pattern)
    return micros
