"""A timestamp from text in a datetime pattern: in Python, and with `strptime` for plain cases."""

import datetime as dt
import functools
import itertools
import re
from collections.abc import Sequence

from ..context import Context
from ..errors import DateTimeException, unsupported
from .building import in_template
from .patterns import ERAS, MONTHS, TEXT, Piece, pieces
from .time_text import DAY_US, EPOCH, SECOND_US, wall_to_instant
from .zones import find_zone, from_wall_clock, required_zone

FIELD_RANGES = {
    "M": (1, 12), "d": (1, 31), "D": (1, 366), "H": (0, 23), "k": (1, 24),
    "h": (1, 12), "K": (0, 11), "m": (0, 59), "s": (0, 59),
}  # fmt: skip
_OFFSETS = (
    r"\d\d(?:\d\d)?",
    r"\d{4}",
    r"\d\d:\d\d",
    r"\d{4}(?:\d\d)?",
    r"\d\d:\d\d(?::\d\d)?",
)
_ZONE_ID = r"(?:UTC|GMT|UT)?[+-]\d\d:\d\d(?::\d\d)?|[A-Z]+(?:/[\w+-]+)+|[A-Z]+"
# Java reads an abbreviation as a region, so the date decides whether it is summer there.
_REGIONS = {
    **dict.fromkeys(("EST", "EDT"), "America/New_York"),
    **dict.fromkeys(("CST", "CDT"), "America/Chicago"),
    **dict.fromkeys(("MST", "MDT"), "America/Denver"),
    **dict.fromkeys(("PST", "PDT"), "America/Los_Angeles"),
    **dict.fromkeys(("CET", "CEST"), "Europe/Paris"),
    "JST": "Asia/Tokyo",
}
# The offsets that `plain_reading` takes at the end of a pattern, with what follows their hours.
_LAST_OFFSETS = {"XXX": ":", "xxx": ":", **dict.fromkeys(("X", "XX", "xx", "Z", "ZZ", "ZZZ"), "")}
# A `strptime` code, and text that both it and Spark read in the same way.
_STRPTIME = {
    "yyyy": ("%Y", r"[1-9]\d{3}"),
    "yy": ("%y", r"[0-5]\d"),
    "MM": ("%m", r"\d\d"),
    "M": ("%m", r"\d\d?"),
    "MMM": ("%b", "|".join(name[:3] for name in MONTHS)),
    "MMMM": ("%B", "|".join(MONTHS)),
    "dd": ("%d", r"\d\d"),
    "d": ("%d", r"\d\d?"),
    "HH": ("%H", r"[01]\d|2[0-3]"),
    "H": ("%H", r"[01]?\d|2[0-3]"),
    "hh": ("%I", "0[1-9]|1[0-2]"),
    "h": ("%I", "0?[1-9]|1[0-2]"),
    "mm": ("%M", r"[0-5]\d"),
    "ss": ("%S", r"[0-5]\d"),
    "SSS": ("%g", r"\d{3}"),
    "SSSSSS": ("%f", r"\d{6}"),
    "a": ("%p", "[AP]M"),
}


def _is_number(piece: Piece) -> bool:
    return piece.letter in (*FIELD_RANGES, "y", "S") and not (
        piece.letter == "M" and piece.width > 2
    )


def _digit_counts(piece: Piece) -> tuple[int, int]:
    if piece.letter == "S":
        return 1, piece.width
    if piece.text == "DD":
        return 2, 3
    is_open = piece.width == 1 or (piece.letter == "y" and piece.width > 2)
    return piece.width, 19 if is_open else piece.width


def _number_regex(piece: Piece, following: Sequence[Piece]) -> str:
    """A number takes all the digits but those of the fixed-width numbers right after it."""
    fewest, most = _digit_counts(piece)
    if fewest == most:
        return rf"\d{{{most}}}"
    reserved = 0
    for after in itertools.takewhile(_is_number, () if piece.letter == "S" else following):
        low, high = _digit_counts(after)
        if low != high:
            reserved = reserved if after.letter == "S" else 0
            break
        reserved += low
    sign = "[+-]?" if piece.letter == "y" else ""
    return rf"{sign}\d{{{fewest},{most}}}(?=\d{{{reserved}}})"


def _names(piece: Piece) -> list[str]:
    if piece.letter == "M":
        return [name[: None if piece.width == 4 else 3].upper() for name in MONTHS]
    return ["AM", "PM"] if piece.letter == "a" else [e[piece.width == 4].upper() for e in ERAS]


def _field_regex(piece: Piece, following: Sequence[Piece]) -> str:
    if _is_number(piece):
        return _number_regex(piece, following)
    if piece.letter in "MaG":
        return "|".join(_names(piece))
    if piece.text == "zzzz":
        raise unsupported("reading the full name of a time zone (`zzzz`)")
    if piece.letter in "Vz":
        return _ZONE_ID
    if piece.text in ("O", "OOOO", "ZZZZ"):
        return (
            r"GMT(?:[+-]\d\d?(?::\d\d){0,2})?" if piece.width == 1 else f"GMT(?:[+-]{_OFFSETS[4]})?"
        )
    form = piece.text if piece.letter != "Z" else "XXXXX" if piece.width == 5 else "xx"
    return f"{'Z|' if form[0] == 'X' else ''}[+-]{_OFFSETS[len(form) - 1]}"


@functools.lru_cache(maxsize=256)
def _reader(pattern: str) -> tuple[re.Pattern[str], list[Piece]]:
    """Java never takes back what it has read, so each group is atomic."""
    parts, fields, found = [], [], pieces(pattern, True)
    for position, piece in enumerate(found):
        if piece.letter == TEXT:
            parts.append(re.escape(piece.text))
        elif piece.letter in "[]":
            parts.append("(?>(?:" if piece.letter == "[" else ")?)")
        else:
            parts.append(f"((?>{_field_regex(piece, found[position + 1 :])}))")
            fields.append(piece)
    return re.compile("".join(parts), re.ASCII | re.IGNORECASE), fields


def _year(piece: Piece, text: str) -> int:
    if piece.width == 2:
        return 2000 + int(text)
    needs_plus = piece.width >= 4 and len(text.lstrip("+-")) > piece.width
    if not int(text) if text[0] == "-" else (text[0] == "+") != needs_plus:
        raise ValueError
    return int(text)


def named_zone(piece: Piece, text: str) -> dt.tzinfo:
    """The zone that a field names. Raises ValueError if there is none."""
    name = text if "/" in text else text.upper()
    if piece.letter == "z" and name.isalpha() and name not in ("UTC", "GMT", "UT", "Z"):
        if name not in _REGIONS:
            raise unsupported(f"reading the time zone abbreviation `{text}`")
        name = _REGIONS[name]
    elif piece.letter == "V" and len(name) == 3 and name not in ("UTC", "GMT", "CET", "EET", "WET"):
        raise ValueError
    zone = find_zone(text if name.isalpha() and len(name) > 3 else name)
    if zone is None:
        raise ValueError
    return zone


def _settings(piece: Piece, text: str) -> list[tuple[str, int]]:
    """What a field says, as values for the letters y, G, M, d, D, a, K, m, s and S."""
    letter = piece.letter
    if not text[-1].isdigit():
        return [(letter, _names(piece).index(text.upper()) + (letter == "M"))]
    if letter == "y":
        return [(letter, _year(piece, text))]
    if letter == "S":
        return [(letter, int(text[:6].ljust(6, "0")))]
    value = int(text)
    if not FIELD_RANGES[letter][0] <= value <= FIELD_RANGES[letter][1]:
        raise ValueError
    if letter in "Hk":
        return [("a", value // 12 % 2), ("K", value % 12)]
    return [("K", value % 12) if letter == "h" else (letter, value)]


def day_number(values: dict[str, int]) -> int:
    """Days since 1970, from the values of some letters. Raises ValueError if they are no date."""
    year = values.get("y", 1970)
    if "G" in values and "y" in values:
        if year < 1:
            raise ValueError
        year = year if values["G"] else 1 - year
    cycles, within = divmod(year - 2000, 400)
    if "D" in values:
        day = dt.date(2000 + within, 1, 1) + dt.timedelta(values["D"] - 1)
        if day != dt.date(2000 + within, values.get("M", day.month), values.get("d", day.day)):
            raise ValueError
    else:
        day = dt.date(2000 + within, values.get("M", 1), values.get("d", 1))
    return (day - EPOCH).days + cycles * 146_097


def _read(zone: str | None, text: str, reader: tuple[re.Pattern[str], list[Piece]]) -> int:
    found = reader[0].fullmatch(text)
    if not found:
        raise ValueError
    rules = required_zone(zone or "UTC")
    values: dict[str, int] = {}
    for piece, part in zip(reader[1], found.groups(), strict=True):
        if part is None:
            continue
        if piece.letter in "VzOXxZ":
            rules = named_zone(piece, part)
            continue
        for letter, value in _settings(piece, part):
            if values.setdefault(letter, value) != value:
                raise ValueError
    hour = values.get("a", 0) * 12 + values.get("K", 0)
    seconds = hour * 3600 + values.get("m", 0) * 60 + values.get("s", 0)
    micros = day_number(values) * DAY_US + seconds * SECOND_US + values.get("S", 0)
    if abs(micros) >= 2**63 - DAY_US:
        raise ValueError
    return wall_to_instant(micros, rules) if zone else micros


def read_timestamp(zone: str | None, raises: bool, text: str, pattern: str) -> int | None:
    """Microseconds since 1970. With no `zone` they are on the wall clock, whatever the text's."""
    reader = _reader(pattern)
    try:
        return _read(zone, text, reader)
    except ValueError:
        if not raises:
            return None
    raise not_a_time(text, pattern)


def not_a_time(text: str, pattern: str) -> DateTimeException:
    """The error for text that a pattern cannot read."""
    message = (
        f"'{text}' is not a time in the pattern `{pattern}`. "
        "Use `try_to_timestamp` to get NULL instead."
    )
    return DateTimeException("CANNOT_PARSE_TIMESTAMP", message)


def plain_reading(context: Context, sql: str, pattern: str, *, zoned: bool) -> str | None:
    """A template for Spark's timestamp, or else for null: `read_timestamp` then decides."""
    _reader(pattern)  # Raises what is wrong with it.
    found = pieces(pattern, True)
    if not found or found[-1].letter == TEXT or found[-1].text not in _LAST_OFFSETS:
        clock = _strptime(sql, found)
        return from_wall_clock(context, clock) if clock and zoned else clock
    colon = _LAST_OFFSETS[found[-1].text]
    clock = _strptime(f"left(text_, -{5 + len(colon)})", found[:-1])
    if clock is None or not zoned:
        return None
    if found[-1].letter == "X":
        sql = f"regexp_replace({sql}, 'Z$', '+00{colon}00')"
    offset = f"right(text_, {5 + len(colon)})"
    minutes = f"CAST({offset}[2:3] AS BIGINT) * 60 + CAST(right(text_, 2) AS BIGINT)"
    ahead = f"CASE {offset}[1] WHEN '-' THEN -1 ELSE 1 END * ({minutes}) * {60 * SECOND_US}"
    instant = (
        f"CASE WHEN regexp_full_match({offset}, '[+-](0[0-9]|1[0-7]){colon}[0-5][0-9]') "
        f"THEN make_timestamptz(epoch_us({clock}) - {ahead}) END"
    )
    return f"invoke(lambda text_: {instant}, {sql})"


def _strptime(sql: str, found: Sequence[Piece]) -> str | None:
    letters = [piece.letter for piece in found if piece.letter != TEXT]
    if (
        len(set(letters)) < len(letters)
        or "y" not in letters
        or ("h" in letters) != ("a" in letters)
    ):
        return None
    if {"h", "H"} <= set(letters):
        return None
    codes, shape = [], []
    for piece, after in zip(found, (*found[1:], Piece(TEXT, " ")), strict=True):
        if piece.letter == TEXT and re.fullmatch(r"[ -/:-~]+", piece.text):
            codes.append(piece.text.replace("%", "%%"))
            shape += [rf"\x{ord(character):02x}" for character in piece.text]
            continue
        is_ambiguous = _is_number(after) and 1 in (piece.width, after.width) and _is_number(piece)
        if piece.letter == TEXT or piece.text not in _STRPTIME or is_ambiguous:
            return None
        if after.letter == "S" and _is_number(piece):
            return None
        codes.append(_STRPTIME[piece.text][0])
        shape.append(f"(?:{_STRPTIME[piece.text][1]})")
    return (
        f"CASE WHEN regexp_full_match({sql}, {in_template(''.join(shape))}) "
        f"THEN try_strptime({sql}, {in_template(''.join(codes))}) END"
    )
