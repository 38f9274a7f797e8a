"""Numbers, strings and bytes as literals, with the types and the column names that Spark gives."""

import math
import re
import struct
from decimal import Decimal

from .. import types
from ..errors import ParseException
from ..expressions import Literal
from .type_strings import MAX_PRECISION

NUMBER = re.compile(r"(-?\d+)([YSL]?)|(-?(?:\d+\.?\d*|\.\d+)(E[-+]?\d+)?)(BD|F|D|)", re.I | re.A)
NULL = Literal(None, types.NULL, text="NULL")

_WHOLE: dict[str, tuple[types.IntegralType, ...]] = {
    "": (types.INT, types.LONG),
    "Y": (types.BYTE,),
    "S": (types.SHORT,),
    "L": (types.LONG,),
}


def string_literal(value: str) -> Literal:
    """A string, which is its own column name."""
    return Literal(value, types.STRING, text=value)


def binary_literal(digits: str) -> Literal:
    """`X'digits'`."""
    if not re.fullmatch("[0-9a-fA-F]*", digits):
        raise ParseException("INVALID_TYPED_LITERAL", f"{digits!r} is not hexadecimal.")
    digits = "0" * (len(digits) % 2) + digits.upper()
    return Literal(bytes.fromhex(digits), types.BINARY, text=f"X'{digits}'")


def number_literal(text: str) -> Literal:
    """A number that matches `NUMBER`, with its sign."""
    found = NUMBER.fullmatch(text)
    assert found
    whole, width, digits, exponent, suffix = found.groups()
    if whole:
        value = Decimal(whole)
        for kind in _WHOLE[width.upper()]:
            if -(1 << kind.bits - 1) <= value < 1 << kind.bits - 1:
                return Literal(int(value), kind, text=str(int(value)))
        if width:
            raise _out_of_range(text)
        return _decimal(value)
    suffix = suffix.upper()
    if suffix == "BD" or not (suffix or exponent):
        return _decimal(Decimal(digits))
    number = _single(float(digits)) if suffix == "F" else float(digits)
    if math.isinf(number):
        raise _out_of_range(text)
    if suffix == "F":
        spellings = (f"{number:.{count}e}" for count in range(9))
        shortest = next(each for each in spellings if _single(float(each)) == number)
        return Literal(number, types.FLOAT, text=java_text(shortest))
    return Literal(number, types.DOUBLE, text=java_text(repr(number)))


def _out_of_range(text: str) -> ParseException:
    return ParseException("INVALID_NUMERIC_LITERAL_RANGE", f"{text} does not fit its type.")


def _single(number: float) -> float:
    try:
        return float(struct.unpack("<f", struct.pack("<f", number))[0])
    except OverflowError:
        return math.inf


def double_text(value: float) -> str:
    """A double as Spark prints it."""
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    return java_text(repr(float(value)))


def java_text(shortest: str) -> str:
    """The shortest digits of a finite float, laid out as Spark prints them."""
    number = Decimal(shortest)
    if not number or -3 <= number.adjusted() < 7:
        return repr(float(number))
    digits = "".join(map(str, number.as_tuple().digits)).rstrip("0")
    return f"{'-' if number < 0 else ''}{digits[0]}.{digits[1:] or 0}E{number.adjusted()}"


def _decimal(value: Decimal) -> Literal:
    _, digits, exponent = value.as_tuple()
    assert isinstance(exponent, int)
    scale = max(-exponent, 0)
    precision = max(len(digits) + max(exponent, 0), scale)
    if precision > MAX_PRECISION:
        message = f"A decimal has at most {MAX_PRECISION} digits, and this one has {precision}."
        raise ParseException("DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION", message)
    value = Decimal(format(value or value.copy_abs(), "f"))
    return Literal(value, types.DecimalType(precision, scale), text=str(value))
