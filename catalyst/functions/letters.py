"""Functions of the characters in a string: their case, their codes and their sounds."""

import unicodedata

from ..expressions import Expr, Literal
from ..types import BOOLEAN, INT, LONG, STRING
from .building import call
from .coercion import expect, mismatch
from .constants import constant_value
from .nested import exactly
from .registry import Invocation, function
from .text_calls import by_row, not_ascii, text_of, with_defaults

_SOUNDS = {
    letter: str(code)
    for code, letters in enumerate(("BFPV", "CGJKQSXZ", "DT", "L", "MN", "R"), 1)
    for letter in letters
}
# DuckDB maps each character to one, by itself. But `ß` becomes two, and a final sigma is special.
_LONGER_IN_UPPER_CASE = "\xdf\u0149\u01f0\u0390\u03b0\u0587\u1e96-\u1e9a\u1f50-\u1ffc\ufb00-\ufb17"
_SPECIAL_IN_LOWER_CASE = "\u0130\u03a3"
_MASKS = ("X", "x", "n", None)


def _has_any(characters: str) -> str:
    return f"{not_ascii('{0}')} AND regexp_matches({{0}}, '[{characters}]')"


@function("upper", "ucase")
def upper(at: Invocation, value: Expr) -> Expr:
    unless = _has_any(_LONGER_IN_UPPER_CASE)
    return by_row(at, str.upper, [text_of(at, value)], STRING, sql="upper({0})", unless=unless)


@function("lower", "lcase")
def lower(at: Invocation, value: Expr) -> Expr:
    unless = _has_any(_SPECIAL_IN_LOWER_CASE)
    return by_row(at, str.lower, [text_of(at, value)], STRING, sql="lower({0})", unless=unless)


def _initcap(value: str) -> str:
    return " ".join([word.capitalize() for word in value.split(" ")])


@function("initcap")
def initcap(at: Invocation, value: Expr) -> Expr:
    word = "lambda word_: upper(left(word_, 1)) || substring(word_, 2)"
    sql = f"array_to_string(list_transform(string_split(lower({{0}}), ' '), {word}), ' ')"
    return by_row(at, _initcap, [text_of(at, value)], STRING, sql=sql, unless=not_ascii("{0}"))


@function("ascii")
def first_code(at: Invocation, value: Expr) -> Expr:
    sql = "CASE WHEN {0} = '' THEN 0 ELSE unicode({0}) END"
    return call(at, sql, [text_of(at, value)], INT)


@function("chr", "char")
def character(at: Invocation, code: Expr) -> Expr:
    sql = "CASE WHEN {0} < 0 THEN '' ELSE chr(CAST({0} % 256 AS INTEGER)) END"
    return call(at, sql, [expect(at, code, LONG)], STRING)


def _soundex(value: str) -> str:
    letters = value.encode().upper().decode()
    if not "A" <= letters[:1] <= "Z":
        return value
    code, last = letters[0], _SOUNDS.get(letters[0])
    for letter in letters[1:]:
        if letter not in "HW":
            sound = _SOUNDS.get(letter)
            code += sound if sound and sound != last else ""
            last = sound
    return code[:4].ljust(4, "0")


@function("soundex")
def soundex(at: Invocation, value: Expr) -> Expr:
    return by_row(at, _soundex, [exactly(at, value, STRING)], STRING)


def _masked(value: str, upper: str, lower: str, digit: str, other: str) -> str:
    masks = {"Lu": upper, "Ll": lower, "Nd": digit}
    return "".join([masks.get(unicodedata.category(each), other) or each for each in value])


@function("mask", text=with_defaults(None, "X", "x", "n", "NULL"))
def mask(
    at: Invocation,
    value: Expr,
    upper: Expr | None = None,
    lower: Expr | None = None,
    digit: Expr | None = None,
    other: Expr | None = None,
) -> Expr:
    masks = [
        default if given is None else constant_value(text_of(at, given), "A mask")
        for given, default in zip((upper, lower, digit, other), _MASKS, strict=True)
    ]
    if any(each is not None and len(each) != 1 for each in masks):
        raise mismatch("INPUT_SIZE_NOT_ONE", "Each mask must be one character, or NULL.", at)
    args = [exactly(at, value, STRING), *(Literal(each or "", STRING) for each in masks)]
    return by_row(at, _masked, args, STRING, nullable=True)


def _passes_luhn(value: str) -> bool:
    if not value.isdecimal():
        return False
    weighted = (int(digit) << place % 2 for place, digit in enumerate(reversed(value)))
    return sum(each // 10 + each % 10 for each in weighted) % 10 == 0


@function("luhn_check")
def luhn_check(at: Invocation, value: Expr) -> Expr:
    return by_row(at, _passes_luhn, [text_of(at, value)], BOOLEAN, nullable=True)


@function("quote")
def quote(at: Invocation, value: Expr) -> Expr:
    sql = r"'''' || replace({0}, '''', '\''') || ''''"
    return call(at, sql, [text_of(at, value)], STRING, nullable=True)
