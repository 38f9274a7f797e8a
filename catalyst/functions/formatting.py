"""`format_string` and `format_number`, which print as Java does in the US locale."""

import functools
import math
import re
import sys
from collections.abc import Sequence
from decimal import ROUND_HALF_EVEN, ROUND_HALF_UP, Context, Decimal
from typing import Any, NamedTuple

from ..errors import IllegalArgumentException, unsupported
from ..expressions import Expr
from ..types import (
    BOOLEAN,
    BYTE,
    DOUBLE,
    FLOAT,
    INT,
    NULL,
    SHORT,
    STRING,
    DataType,
    IntegralType,
    NumericType,
)
from .building import kernel_call
from .coercion import coerce, expect, unexpected
from .registry import Invocation, function
from .text_calls import by_row, known, text_of

_SPECIFIER = re.compile(r"%(?:(\d+)\$)?([-#+ 0,(<]*)(\d*)(?:\.(\d+))?(.?)", re.DOTALL | re.ASCII)
_FLAGS = {"s": "-", "b": "-", "c": "-", "d": "-+ 0,(", "x": "-#0", "o": "-#0"}
_FLAGS |= {"f": "-+ 0,(", "e": "-+ 0(", "g": "-+ 0,(", "%": "-", "n": ""}
_PICTURE = re.compile(r"([^#0,.;'‰¤E-]*)([#,]*[0,]*)(?:\.(0*)(#*))?([^#0,.;'‰¤E-]*)")
_EXACT = Context(prec=2000)


class _Specifier(NamedTuple):
    # The position of the argument, or None if it takes none.
    position: int | None
    flags: str
    width: int
    precision: int | None
    conversion: str


def _illegal(message: str) -> IllegalArgumentException:
    return IllegalArgumentException("INVALID_PARAMETER_VALUE.FORMAT", message)


@functools.lru_cache(maxsize=256)
def _parsed(template: str) -> list[str | _Specifier]:
    parts: list[str | _Specifier] = []
    done, following, last = 0, 0, -1
    for found in _SPECIFIER.finditer(template):
        number, flags, width, precision, conversion = found.groups()
        kind = conversion.lower()
        if kind in ("t", "a", "h") or (kind in ("e", "f") and "#" in flags):
            raise unsupported(f"{found[0]} in a format")
        if number and not int(number):
            condition = "INVALID_PARAMETER_VALUE.ZERO_INDEX"
            raise IllegalArgumentException(condition, "The first argument of a format is %1$.")
        if (
            kind not in _FLAGS
            or conversion in "DOFN"
            or not set(flags) <= {"<", *_FLAGS[kind]}
            or (precision and kind not in "sbfeg")
            or len({"-", "0"} & set(flags)) > bool(width)
            or {"+", " "} <= set(flags)
        ):
            raise _illegal(f"{found[0]} is not a valid part of a format.")
        if kind not in "%n" and "<" not in flags:
            last = int(number) - 1 if number else following
            following += not number
        position = None if kind in "%n" else last
        digits = int(precision) if precision else None
        specifier = _Specifier(position, flags, int(width or 0), digits, conversion)
        parts += [template[done : found.start()], specifier]
        done = found.end()
    return [*parts, template[done:]]


def _units(text: str) -> int:
    """Java counts widths in UTF-16 units."""
    return len(text.encode("utf-16-le")) // 2


def _cut(text: str, units: int | None) -> str:
    if units is None:
        return text
    kept = text.encode("utf-16-le")[: 2 * units].decode("utf-16-le", "surrogatepass")
    return kept.encode(errors="replace").decode()


def _rounded(number: Decimal, places: int, rounding: str) -> Decimal:
    return number.quantize(Decimal(1).scaleb(-places), rounding, _EXACT)


def _signed(spec: _Specifier, digits: str, negative: bool, pads: bool = True) -> str:
    before, after = "".join(flag for flag in "+ " if flag in spec.flags), ""
    if negative:
        before, after = ("(", ")") if "(" in spec.flags else ("-", "")
    width = spec.width - len(before + after) if pads and "0" in spec.flags else 0
    return before + digits.rjust(width, "0") + after


def _floating(spec: _Specifier, value: float) -> str:
    if math.isnan(value):
        return "NaN"
    if math.isinf(value):
        return _signed(spec, "Infinity", value < 0, pads=False)
    # Java rounds the shortest digits that give the number, not its exact value.
    number, places = Decimal(repr(abs(value))), 6 if spec.precision is None else spec.precision
    form = spec.conversion.lower()
    if form == "g":
        number = Context(places or 1, ROUND_HALF_UP).plus(number)
        places, exponent = (places or 1) - 1, number.adjusted() if number else 0
        form, places = ("f", places - exponent) if -4 <= exponent <= places else ("e", places)
    if form == "f":
        digits = format(_rounded(number, places, ROUND_HALF_UP), ",f" if "," in spec.flags else "f")
    else:
        number = Context(places + 1, ROUND_HALF_UP).plus(number)
        exponent = number.adjusted() if number else 0
        digits = f"{number.scaleb(-exponent):.{places}f}e{exponent:+03}"
    return _signed(spec, digits, math.copysign(1, value) < 0)


def _converted(spec: _Specifier, value: Any, text: str | None, kind: DataType) -> str:
    conversion = spec.conversion.lower()
    if conversion == "b":
        return ("false" if value is None or value is False else "true")[: spec.precision]
    if conversion == "s" or value is None:
        return _cut("null" if text is None else text, spec.precision)
    if conversion in "feg" and isinstance(value, float):
        return _floating(spec, value)
    if conversion == "d" and isinstance(kind, IntegralType):
        return _signed(spec, format(abs(value), "," if "," in spec.flags else ""), value < 0)
    if conversion in "xo" and isinstance(kind, IntegralType):
        prefix = {"x": "0x", "o": "0"}[conversion] if "#" in spec.flags else ""
        width = spec.width - len(prefix) if "0" in spec.flags else 0
        return prefix + format(value % (1 << kind.bits), conversion).rjust(width, "0")
    if conversion == "c" and kind in (BYTE, SHORT, INT) and 0 <= value <= sys.maxunicode:
        return "?" if 0xD800 <= value < 0xE000 else chr(value)
    raise _illegal(f"%{spec.conversion} cannot print {text}, which is {kind.simpleString()}.")


def _formatted(kinds: Sequence[DataType], template: str, *row: Any) -> str:
    """`row` has the values, and then each of them as a string."""
    pieces = []
    for part in _parsed(template):
        if isinstance(part, str):
            pieces.append(part)
            continue
        if (position := part.position) is None:
            text = "%" if part.conversion == "%" else "\n"
        elif 0 <= position < len(kinds):
            text = _converted(part, row[position], row[len(kinds) + position], kinds[position])
        else:
            raise _illegal(f"The format '{template}' needs more than {len(kinds)} arguments.")
        text = text.upper() if part.conversion.isupper() else text
        padding = " " * (part.width - _units(text))
        pieces.append(text + padding if "-" in part.flags else padding + text)
    return "".join(pieces)


def _format_rows(kinds: Sequence[DataType], *arrays: Any) -> Any:
    import pyarrow

    rows = zip(*[array.to_pylist() for array in arrays], strict=True)
    texts = [None if row[0] is None else _formatted(kinds, *row) for row in rows]
    return pyarrow.array(texts, pyarrow.string())


@function("format_string", "printf")
def format_string(at: Invocation, template: Expr, *values: Expr) -> Expr:
    template = text_of(at, template)
    _parsed(known(template) or "")
    for value in values:
        if not isinstance(value.type, NumericType) and value.type not in (STRING, BOOLEAN, NULL):
            # Spark prints its own layout of these, such as a date's count of days.
            raise unsupported(f"`{at.name}` of {value.type.simpleString()}; cast it to a string")
    args = [template, *values, *(coerce(at.context, value, STRING) for value in values)]
    kinds = tuple(value.type for value in values)
    return kernel_call(
        at, _format_rows, args, STRING, constants=(kinds,), nullable=template.nullable
    )


def _half_even(value: int | float | Decimal, places: int) -> Decimal:
    """The size of a number. A float's exact value settles only what its digits leave open."""
    number = Decimal(repr(value) if isinstance(value, float) else value).copy_abs()
    _, digits, exponent = number.as_tuple()
    # Java rounds 0.0005, 0.00005 and so on down, whatever their exact values.
    is_tiny_half = digits == (5,) and places > 2
    if isinstance(value, float) and exponent == -places - 1 < -1 and not is_tiny_half:
        number = Decimal(abs(value))
    return _rounded(number, places, ROUND_HALF_EVEN)


@functools.lru_cache(maxsize=256)
def _picture(picture: str) -> tuple[str, ...]:
    found = _PICTURE.fullmatch(picture or "#,##0")
    if not found or not (found[2] or found[3] or found[4]) or found[2].endswith(","):
        raise unsupported(f"the number format '{picture}'")
    return found.groups("")


def _by_picture(value: int | float | Decimal, picture: str) -> str:
    prefix, whole, required, optional, suffix = _picture(picture)
    if value != value:
        return "NaN"
    sign = "-" if math.copysign(1, value) < 0 else ""
    if math.isinf(value):
        return f"{sign}{prefix}∞{suffix}"
    if "%" in prefix + suffix:
        value = _EXACT.multiply(value, 100) if isinstance(value, Decimal) else value * 100
    digits, _, fraction = f"{_half_even(value, len(required + optional)):f}".partition(".")
    fraction = fraction.rstrip("0").ljust(len(required), "0")
    digits = digits.lstrip("0").rjust(whole.count("0"), "0")
    if not digits and not required and (whole or not fraction):
        digits = "0"
    if not whole and not required:
        digits, fraction = digits.lstrip("0"), fraction or "0"
    if "," in whole:
        size = len(whole.rpartition(",")[2])
        digits = re.sub(rf"(?<=\d)(?=(?:\d{{{size}}})+$)", ",", digits)
    return f"{sign}{prefix}{digits}{'.' if fraction else ''}{fraction}{suffix}"


def _with_places(value: int | float | Decimal, places: int) -> str | None:
    return None if places < 0 else _by_picture(value, f"#,##0.{'0' * min(places, 340)}")


@function("format_number")
def format_number(at: Invocation, value: Expr, style: Expr) -> Expr:
    if not isinstance(value.type, NumericType) and value.type != NULL:
        raise unexpected(at, value, NumericType)
    if style.type not in (INT, STRING, NULL):
        raise unexpected(at, style, INT, STRING)
    if value.type in (FLOAT, NULL):
        value = coerce(at.context, value, DOUBLE)
    if style.type == STRING:
        _picture(known(style) or "")
        return by_row(at, _by_picture, [value, style], STRING, nullable=True)
    return by_row(at, _with_places, [value, expect(at, style, INT)], STRING, nullable=True)
