"""JSON as Spark reads and rewrites it.

An object is a tuple of pairs, since keys may repeat. A number with a fraction stays text, until
its column says whether it is a double or a decimal.
"""

import functools
import json
import math
import re
from collections.abc import Callable
from decimal import Decimal
from json.scanner import py_make_scanner  # type: ignore[attr-defined]
from typing import Any, NamedTuple

BLANKS = " \t\r\n"
# What `parse_or_malformed` gives for text that is not JSON.
MALFORMED = object()
_TOKEN = re.compile(
    r"""(?P<string> "(?:[^"\\]|\\.)*+"? | '(?:[^'\\]|\\.)*+'? )
    | (?P<comment> /\*.*?(?:\*/|\Z) | //[^\r\n]* )
    | (?P<word> [\w$@\#*+.-]++ ) (?P<colon> (?=\s*:) )?""",
    re.VERBOSE | re.DOTALL,
)
_IN_QUOTES = re.compile(r'\\(.)|"', re.DOTALL)
_LEADING_ZEROS = re.compile(r"^(-?)0+(?=\d)")
_INFINITIES = {"+INF": "Infinity", "+Infinity": "Infinity", "-INF": "-Infinity"}
_ESCAPE = re.compile(r"\\(?:u00(..)|.)")


class Syntax(NamedTuple):
    """What is allowed beyond standard JSON."""

    single_quotes: bool = True
    control_characters: bool = False
    not_finite: bool = True
    comments: bool = False
    bare_names: bool = False
    leading_zeros: bool = False
    any_escape: bool = False


STANDARD = Syntax(single_quotes=False, not_finite=False)
# Of the functions that take no options.
_OF_FUNCTIONS = Syntax(control_characters=True, not_finite=False)


class Fraction(str):
    """A number with a point or an exponent, NaN or an infinity, as it was written."""

    __slots__ = ()


class SpelledObject(tuple[Any, ...]):
    spelling: str


class SpelledArray(list[Any]):
    spelling: str


def _refuse(word: str) -> None:
    raise ValueError(f"{word} is not a number")


def _spelling(read: Callable[..., Any], kind: type[Any]) -> Callable[..., Any]:
    def read_and_keep(place: tuple[str, int], *rest: Any) -> Any:
        value, end = read(place, *rest)
        value = kind(value)
        value.spelling = place[0][place[1] - 1 : end]
        return value, end

    return read_and_keep


@functools.cache
def _decoder(syntax: Syntax, spelled: bool) -> Any:
    decoder: Any = json.JSONDecoder(
        object_pairs_hook=tuple,
        parse_float=Fraction,
        parse_constant=Fraction if syntax.not_finite else _refuse,
        strict=not syntax.control_characters,
    )
    if spelled:
        decoder.parse_object = _spelling(decoder.parse_object, SpelledObject)
        decoder.parse_array = _spelling(decoder.parse_array, SpelledArray)
        decoder.scan_once = py_make_scanner(decoder)
    return decoder


def _standard_string(syntax: Syntax, text: str) -> str:
    def standard(found: re.Match[str]) -> str:
        if found[1] is None:
            return '\\"'
        is_needless = found[1] not in '"\\/bfnrtu' and syntax.any_escape
        return found[1] if is_needless or (found[1] == "'" and syntax.single_quotes) else found[0]

    if len(text) < 2 or text[-1] != text[0] or (text[0] == "'" and not syntax.single_quotes):
        return text
    return f'"{_IN_QUOTES.sub(standard, text[1:-1])}"'


def _standard_token(syntax: Syntax, found: re.Match[str]) -> str:
    text = found[0]
    if found["string"]:
        return _standard_string(syntax, text)
    if found["comment"]:
        return " " + "\n" * text.count("\n") if syntax.comments else text
    if found["colon"] is not None:
        return f'"{text}"' if syntax.bare_names and "." not in text else text
    return _INFINITIES.get(text, _LEADING_ZEROS.sub(r"\1", text) if syntax.leading_zeros else text)


def parse(text: str, syntax: Syntax, *, spelled: bool = False) -> tuple[Any, str]:
    """The first value in a text, and what follows it. Raises a ValueError if there is none.

    If `spelled`, objects and arrays keep their text, which is slower.
    """
    decoder = _decoder(syntax, spelled)
    try:
        try:
            value, end = decoder.raw_decode(text, len(text) - len(text.lstrip(BLANKS)))
        except json.JSONDecodeError:
            text = _TOKEN.sub(functools.partial(_standard_token, syntax), text)
            value, end = decoder.raw_decode(text, len(text) - len(text.lstrip(BLANKS)))
    except RecursionError:
        raise ValueError("It is nested too deeply") from None
    if (
        not isinstance(value, tuple | list)
        and type(value) is not str
        and text[end : end + 1].strip()
    ):
        raise json.JSONDecodeError("Invalid value", text, end)
    return value, text[end:]


def is_blank(text: str, syntax: Syntax) -> bool:
    """Whether a text has no value in it."""
    if syntax.comments and "/" in text:
        text = _TOKEN.sub(functools.partial(_standard_token, syntax), text)
    return not text.strip(BLANKS)


def parse_or_malformed(text: str) -> Any:
    """The first value in a text, for the functions that take no options."""
    try:
        return parse(text, _OF_FUNCTIONS)[0]
    except ValueError:
        return MALFORMED


def java_double(value: float) -> str:
    """A number as Java prints it."""
    if not math.isfinite(value):
        return json.dumps(value)
    if value == 0 or 1e-3 <= abs(value) < 1e7:
        return repr(value)
    digits, exponent = format(Decimal(repr(value)).normalize(), "e").split("e")
    return f"{digits}{'' if '.' in digits else '.0'}E{int(exponent)}"


def written(value: Any) -> str:
    """A value as compact JSON."""
    match value:
        case tuple():
            return "{" + ",".join(f"{written(key)}:{written(part)}" for key, part in value) + "}"
        case list():
            return f"[{','.join(map(written, value))}]"
        case Fraction() | float():
            text = java_double(float(value))
            return text if math.isfinite(float(value)) else f'"{text}"'
    text = json.dumps(value, ensure_ascii=False)
    return _ESCAPE.sub(lambda found: f"\\u00{found[1].upper()}" if found[1] else found[0], text)


def as_text(value: Any) -> str:
    """A string itself, and anything else as JSON. Half of a surrogate pair becomes `?`."""
    text = value if type(value) is str else written(value)
    return text if text.isascii() else text.encode(errors="replace").decode()
