"""`to_char` and `to_number`, whose formats are pictures such as `S9,999.99`."""

import functools
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from ..errors import IllegalArgumentException, analysis_error, unsupported
from ..expressions import Expr, Literal
from ..types import BINARY, STRING, DatetimeType, DecimalType, TimeType
from .building import call, null_of
from .coercion import expect
from .constants import constant_value
from .registry import Invocation, apply, function
from .text_calls import by_row, text_of

_PICTURE = re.compile(r"(S|MI|)(\$?)((?:[09]+(?:,[09]+)*)?)(?:(\.)([09]*))?(S|MI|PR|)")
_SIGNS = {"": "()", "S": "([-+]?)", "MI": "(-?)", "PR": "(>?)"}


class _Picture(NamedTuple):
    leading_sign: str
    dollar: str
    whole: str
    point: str
    fraction: str
    trailing_sign: str

    @property
    def whole_digits(self) -> int:
        return len(self.whole.replace(",", ""))


@functools.lru_cache(maxsize=256)
def _picture(text: str) -> _Picture:
    found = _PICTURE.fullmatch(text.upper().replace("G", ",").replace("D", "."))
    if not found or not (found[3] or found[5]) or (found[1] and found[6]):
        raise unsupported(f"the number format '{text}'")
    return _Picture(*found.groups(""))


def _whole_part(digits: str, picture: _Picture) -> str:
    """A group of digits is filled with zeros if it starts with 0, and else with spaces."""
    rest, text = digits.rjust(picture.whole_digits), ""
    for number, group in enumerate(picture.whole.split(",")):
        part, rest = rest[: len(group)], rest[len(group) :]
        if number:
            text += "," if text[-1].isdigit() else " "
        text += part.replace(" ", "0") if group.startswith("0") else part
    return text


def _printed(value: Decimal, text: str) -> str:
    picture = _picture(text)
    whole, _, fraction = f"{value.copy_abs():f}".partition(".")
    whole, fraction = whole.lstrip("0"), fraction.rstrip("0").ljust(len(picture.fraction), "0")
    if len(whole) > picture.whole_digits or len(fraction) > len(picture.fraction):
        whole, fraction = "#" * picture.whole_digits, "#" * len(picture.fraction)
    signs = {"": "", "S": "+", "MI": " ", "PR": "  "}
    before = signs[picture.leading_sign]
    after = signs[picture.trailing_sign]
    if value < 0:
        before, after = ("<", ">") if after == "  " else (before and "-", after and "-")
    digits = _whole_part(whole, picture)
    if picture.dollar:
        result = f"{before}${digits}"
    else:
        result = (before + digits.lstrip()).rjust(len(before + digits))
    if picture.point:
        result = re.sub(" $", "0", result) + (f".{fraction}" if fraction else " ")
    if after.strip():
        return (result.rstrip() + after).ljust(len(result + after))
    return result + after


def _to_char_text(at: Invocation, args: Sequence[Expr]) -> str:
    value, style = args
    if value.type == BINARY:
        is_hex = at.name == "to_char" and style.text.strip().lower() == "hex"
        return f"{'hex' if is_hex else at.name}({value.text})"
    name = "date_format" if isinstance(value.type, DatetimeType | TimeType) else "to_char"
    return f"{name}({value.text}, {style.text})"


@function("to_char", "to_varchar", text=_to_char_text)
def to_char(at: Invocation, value: Expr, style: Expr) -> Expr:
    if isinstance(value.type, DatetimeType | TimeType):
        return apply(at.context, "date_format", value, style, origin=at.origin)
    text = constant_value(text_of(at, style), "The format")
    if text is None:
        return null_of(STRING)
    if value.type == BINARY:
        return _bytes_as(at, value, text)
    _picture(text)
    return by_row(at, _printed, [expect(at, value, DecimalType), Literal(text, STRING)], STRING)


def _bytes_as(at: Invocation, value: Expr, style: str) -> Expr:
    match style.strip().lower():
        case "hex":
            return call(at, "hex({0})", [value], STRING)
        case "base64":
            return apply(at.context, "base64", value, origin=at.origin)
        case "utf-8":
            return apply(at.context, "decode", value, Literal("UTF-8", STRING), origin=at.origin)
    message = f"The format of bytes is 'hex', 'base64' or 'utf-8', not '{style}'."
    raise analysis_error("INVALID_PARAMETER_VALUE.BINARY_FORMAT", message)


def _read_or_null(value: str, text: str) -> Decimal | None:
    picture = _picture(text)
    opening = "(<?)" if picture.trailing_sign == "PR" else _SIGNS[picture.leading_sign]
    fraction = r"(?:\.([\d\s]*))?" if picture.point else "()"
    whole = r"([\d,\s]*)"
    shape = f"{opening}{re.escape(picture.dollar)}{whole}{fraction}{_SIGNS[picture.trailing_sign]}"
    found = re.fullmatch(shape, value)
    if not found:
        return None
    before, whole, fraction, after = ("".join(part.split()) for part in found.groups(""))
    groups, wanted = whole.split(",")[::-1], picture.whole.split(",")[::-1]
    if len(groups) > len(wanted) or len(fraction) > len(picture.fraction):
        return None
    for group, allowed in zip(groups + [""] * len(wanted), wanted, strict=False):
        if len(group) > len(allowed) or (allowed.startswith("0") and len(group) < len(allowed)):
            return None
    whole = whole.replace(",", "")
    if not whole + fraction or (before == "<") != (after == ">"):
        return None
    number = Decimal(f"0{whole}.{fraction.ljust(len(picture.fraction), '0')}")
    return number.copy_negate() if number and before + after in ("-", "<>") else number


def _read(value: str, text: str) -> Decimal:
    number = _read_or_null(value, text)
    if number is None:
        message = f"'{value}' does not match the format '{text}'."
        raise IllegalArgumentException("INVALID_FORMAT.MISMATCH_INPUT", message)
    return number


@function("to_number", "try_to_number")
def to_number(at: Invocation, value: Expr, style: Expr) -> Expr:
    text = constant_value(text_of(at, style), "The format")
    if text is None:
        return null_of(DecimalType())
    picture = _picture(text)
    if not picture.whole:
        raise unsupported(f"reading by the format '{text}', which has no digit before its point")
    kind = DecimalType(picture.whole_digits + len(picture.fraction), len(picture.fraction))
    if kind.precision > 38:
        message = f"A decimal has at most 38 digits, and '{text}' has {kind.precision}."
        raise analysis_error("DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION", message)
    args = [text_of(at, value), Literal(text, STRING)]
    if at.name == "to_number":
        return by_row(at, _read, args, kind)
    return by_row(at, _read_or_null, args, kind, nullable=True)
