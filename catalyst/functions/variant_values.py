"""Variants in Python, and as the text in which the engine holds them.

That text is the variant's JSON, with the keys sorted. If JSON alone would not tell the type of
some scalar, such as a date, a second line has a letter for each scalar, and a decimal's scale.
"""

import functools
import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, NamedTuple

from .. import types as t
from .json_shapes import java_order
from .json_text import Fraction, as_text, java_double, written
from .numeric import MAX_PRECISION

# The template of the JSON of a variant.
JSON_OF = "split_part({0}, chr(10), 1)"
DECIMAL = t.DecimalType()
_TYPES: dict[str, t.DataType] = {
    "n": DECIMAL,
    "d": t.DOUBLE,
    "f": t.FLOAT,
    "D": t.DATE,
    "T": t.TIMESTAMP,
    "W": t.TIMESTAMP_NTZ,
    "b": t.BINARY,
}
_LETTERS = {kind: letter for letter, kind in _TYPES.items()}
_PLAIN = "-"
_STEP = re.compile(r"""\[(\d+)\]|\.([^.\[]+)|\['([^']*)'\]|\["([^"]*)"\]""")
_LETTER = re.compile(r"\D\d*")


class Scalar(NamedTuple):
    """A value of a type that JSON lacks. The others are None, bool, int, str, list and dict."""

    kind: t.DataType
    text: str
    # Of a decimal. Its text has no zeros at the end, which only Python gets to see.
    scale: int = 0


def decimal_scalar(value: Decimal) -> Scalar:
    """A decimal, as a part of a variant."""
    whole, _, fraction = format(value if value else value.copy_abs(), "f").partition(".")
    return Scalar(DECIMAL, f"{whole}.{fraction}".rstrip("0").rstrip("."), len(fraction))


@functools.lru_cache(maxsize=256)
def path_steps(path: str) -> list[int | str] | None:
    """The indices and the keys of a path such as `$.a[0]`, or None if it is not one."""
    found = list(_STEP.finditer(path))
    if "$" + "".join(each[0] for each in found) != path:
        return None
    return [int(each[1]) if each[1] else each[each.lastindex or 0] for each in found]


def has_part(value: Any, step: int | str) -> bool:
    """Whether a step leads anywhere."""
    if isinstance(step, int):
        return isinstance(value, list) and step < len(value)
    return isinstance(value, dict) and step in value


def _number(text: str) -> Scalar:
    if text.lstrip("-").replace(".", "").isdigit():
        _, digits, exponent = (value := Decimal(text)).as_tuple()
        if max(len(digits), -int(exponent)) <= MAX_PRECISION:
            return decimal_scalar(value)
    return Scalar(t.DOUBLE, java_double(float(text)))


def _of_json(value: Any) -> Any:
    match value:
        case tuple():
            fields = {as_text(key): _of_json(part) for key, part in value}
            if len(fields) < len(value):
                raise ValueError("An object has a key twice")
            return fields
        case list():
            return list(map(_of_json, value))
        case Fraction():
            return _number(value)
        case str():
            return as_text(value)
        case int() if not -(2**63) <= value < 2**63:
            return _number(str(value))
    return value


def variant_of_json(value: Any) -> str:
    """The variant of what `json_text.parse` gives. Raises a ValueError if a key repeats."""
    return encode(_of_json(value))


def encode(value: Any) -> str:
    """A variant as the engine holds it."""
    letters: list[str] = []
    text = _json(value, letters)
    return f"{text}\n{''.join(letters)}" if set(letters) - {_PLAIN} else text


def _json(value: Any, letters: list[str]) -> str:
    if isinstance(value, dict):
        keys = sorted(value, key=java_order)
        return f"{{{','.join([f'{written(key)}:{_json(value[key], letters)}' for key in keys])}}}"
    if isinstance(value, list):
        return f"[{','.join([_json(each, letters) for each in value])}]"
    if not isinstance(value, Scalar):
        letters.append(_PLAIN)
        return written(value)
    kind, text, scale = value
    is_plain = scale and len(text.partition(".")[2]) == scale
    letters.append(_PLAIN if is_plain else f"{_LETTERS[kind]}{scale or ''}")
    is_number = isinstance(kind, t.NumericType) and text[-1].isdigit()
    return text if is_number else f'"{text}"'


_DECODER = json.JSONDecoder(
    parse_float=lambda text: Scalar(DECIMAL, text, len(text.partition(".")[2]))
)


def decode(variant: str) -> Any:
    """The inverse of `encode`."""
    text, _, letters = variant.partition("\n")
    value = _DECODER.decode(text)
    return _typed(value, iter(_LETTER.findall(letters))) if letters else value


def _typed(value: Any, letters: Iterator[str]) -> Any:
    if isinstance(value, dict):
        return {key: _typed(part, letters) for key, part in value.items()}
    if isinstance(value, list):
        return [_typed(each, letters) for each in value]
    if (letter := next(letters)) == _PLAIN:
        return value
    text = value.text if isinstance(value, Scalar) else str(value)
    return Scalar(_TYPES[letter[0]], text, int(letter[1:] or 0))
