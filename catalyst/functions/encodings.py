"""Strings as bytes, and bytes as strings."""

import base64
import re

from ..errors import IllegalArgumentException, SparkRuntimeException, unsupported
from ..expressions import Call, Expr, Literal
from ..types import BINARY, BOOLEAN, STRING
from .building import call, fail, null_of
from .coercion import expect, mismatch
from .constants import constant_value
from .registry import Invocation, function
from .text_calls import by_row, known, text_of, text_or_bytes

_BASE64 = "(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}(?:==)?|[A-Za-z0-9+/]{3}=?)?"
_CODECS = {
    "US-ASCII": "ascii",
    "ISO-8859-1": "latin-1",
    "UTF-8": "utf-8",
    "UTF-16BE": "utf-16-be",
    "UTF-16LE": "utf-16-le",
    "UTF-16": "utf-16-be",
    "UTF-32": "utf-32-be",
}


def _codec(charset: str) -> str:
    if charset.upper() not in _CODECS:
        message = f"The character set must be one of {', '.join(_CODECS)}, not {charset!r}."
        raise IllegalArgumentException("INVALID_PARAMETER_VALUE.CHARSET", message)
    return _CODECS[charset.upper()]


def _malformed(charset: str) -> SparkRuntimeException:
    return SparkRuntimeException("MALFORMED_CHARACTER_CODING", f"A value is not valid {charset}.")


def _encoded(value: str, charset: str) -> bytes:
    mark = "\ufeff" if value and charset.upper() == "UTF-16" else ""
    try:
        return (mark + value).encode(_codec(charset))
    except UnicodeError:
        raise _malformed(charset) from None


def _decoded(value: bytes, charset: str) -> str:
    codec = _codec(charset)
    if charset.upper() in ("UTF-16", "UTF-32"):
        family = charset.lower()
        if value.startswith(tuple("\ufeff".encode(f"{family}-{end}") for end in ("be", "le"))):
            codec = family
    try:
        return value.decode(codec)
    except UnicodeError:
        raise _malformed(charset) from None


@function("encode")
def encode(at: Invocation, value: Expr, charset: Expr) -> Expr:
    args = [text_of(at, value), text_of(at, charset)]
    sql = "encode({0})" if (known(args[1]) or "").upper() == "UTF-8" else None
    return by_row(at, _encoded, args, BINARY, sql=sql, nullable=True)


@function("decode_bytes_")
def decode(at: Invocation, value: Expr, charset: Expr) -> Expr:
    """`decode` with two arguments."""
    args = [expect(at, value, BINARY), text_of(at, charset)]
    return by_row(at, _decoded, args, STRING, nullable=True)


def _to_base64(value: bytes) -> str:
    return base64.encodebytes(value).decode().rstrip().replace("\n", "\r\n")


@function("base64")
def to_base64(at: Invocation, value: Expr) -> Expr:
    # Spark breaks lines after 76 characters.
    args, is_long = [expect(at, value, BINARY)], "octet_length({0}) > 57"
    return by_row(at, _to_base64, args, STRING, sql="to_base64({0})", unless=is_long)


def _from_base64(value: str) -> bytes:
    digits, sign, rest = re.sub("[^A-Za-z0-9+/=]", "", value).partition("=")
    missing = -len(digits) % 4
    is_padded_well = not sign or (missing and not rest.strip("=") and "=" * missing in value)
    if missing == 3 or not is_padded_well:
        raise IllegalArgumentException("CONVERSION_INVALID_INPUT", f"{value!r} is not base64.")
    return base64.b64decode(digits + "=" * missing)


@function("unbase64")
def from_base64(at: Invocation, value: Expr) -> Expr:
    return by_row(at, _from_base64, [text_of(at, value)], BINARY)


def _to_base32(value: bytes) -> str:
    return base64.b32encode(value).decode()


@function("to_base32")
def to_base32(at: Invocation, value: Expr) -> Expr:
    return by_row(at, _to_base32, [expect(at, value, BINARY)], STRING)


def _from_base32(value: str) -> bytes:
    digits = re.sub("[^A-Za-z2-7]", "", value.partition("=")[0])
    size = len(digits) * 5 // 8
    return base64.b32decode(digits + "A" * (-len(digits) % 8), casefold=True)[:size]


@function("from_base32")
def from_base32(at: Invocation, value: Expr) -> Expr:
    return by_row(at, _from_base32, [text_of(at, value)], BINARY)


def _bytes_or_null(value: str, style: str) -> bytes | None:
    if style == "hex":
        is_valid = re.fullmatch("[0-9a-fA-F]*", value)
        return bytes.fromhex("0" * (len(value) % 2) + value) if is_valid else None
    if style == "base64":
        digits = "".join(value.split())
        return _from_base64(digits) if re.fullmatch(_BASE64, digits) else None
    return value.encode()


def _bytes(value: str, style: str) -> bytes:
    result = _bytes_or_null(value, style)
    if result is None:
        message = f"'{value}' is not valid {style}. `try_to_binary` gives NULL for it."
        raise IllegalArgumentException("CONVERSION_INVALID_INPUT", message)
    return result


@function("unhex")
def from_hex(at: Invocation, value: Expr) -> Expr:
    args = [text_of(at, value), Literal("hex", STRING)]
    return by_row(at, _bytes_or_null, args, BINARY, nullable=True)


@function("to_binary", "try_to_binary")
def to_binary(at: Invocation, value: Expr, style: Expr | None = None) -> Expr:
    name = "hex" if style is None else constant_value(text_of(at, style), "The format")
    if name is None:
        return null_of(BINARY)
    if name.lower() not in ("hex", "base64", "utf-8", "utf8"):
        if at.name == "try_to_binary":
            return null_of(BINARY)
        message = f"The format is 'hex', 'base64' or 'utf-8', not '{name}'."
        raise mismatch("INVALID_ARG_VALUE", message, at)
    args = [text_of(at, value), Literal(name.lower(), STRING)]
    convert = _bytes if at.name == "to_binary" else _bytes_or_null
    keeps_nulls = at.name == "to_binary" and name.lower() == "base64"
    return by_row(at, convert, args, BINARY, nullable=None if keeps_nulls else True)


def _is_utf8(value: bytes | str) -> bool:
    if isinstance(value, bytes):
        return value.decode(errors="replace").encode() == value
    if "\ufffd" in value:
        # Invalid bytes were replaced by it when the string was made, so the answer is lost.
        raise unsupported("validating a string that holds U+FFFD; validate its bytes")
    return True


def _unconverted(at: Invocation, value: Expr) -> Expr:
    """The bytes that a string was cast from, if it was. The cast has replaced invalid ones."""
    is_cast = isinstance(value, Call) and value.operator == "convert"
    if is_cast and value.children[0].type == BINARY:
        return value.children[0]
    return text_or_bytes(at, value)


@function("is_valid_utf8")
def is_valid_utf8(at: Invocation, value: Expr) -> Expr:
    return by_row(at, _is_utf8, [_unconverted(at, value)], BOOLEAN, nullable=True)


@function("validate_utf8", "try_validate_utf8")
def validate_utf8(at: Invocation, value: Expr) -> Expr:
    invalid = fail("INVALID_UTF8_STRING", "A string is not valid UTF-8.")
    otherwise = "NULL" if at.name == "try_validate_utf8" else invalid
    sql = f"CASE WHEN {{0}} THEN {{1}} WHEN NOT {{0}} THEN {otherwise} END"
    return call(at, sql, [is_valid_utf8(at, value), text_of(at, value)], STRING, nullable=True)


def _repaired(value: bytes | str) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else value


@function("make_valid_utf8")
def make_valid_utf8(at: Invocation, value: Expr) -> Expr:
    return by_row(at, _repaired, [_unconverted(at, value)], STRING, nullable=True)
