"""Measuring, cutting, joining and padding strings. Positions count code points, from 1."""

from collections.abc import Sequence
from typing import AnyStr

from ..expressions import Expr, Literal
from ..types import BINARY, INT, STRING, ArrayType, DataType
from .building import call, fail
from .coercion import expect
from .registry import Invocation, apply, function
from .rowwise import null_safe
from .text_calls import (
    MAX_INT,
    alike,
    by_row,
    int_of,
    known,
    not_ascii,
    text_of,
    text_or_bytes,
    with_defaults,
)

_SIDES = {"trim": "BOTH", "ltrim": "LEADING", "rtrim": "TRAILING"}
_SPACE = Literal(" ", STRING)


def _at_least_zero(sql: str) -> str:
    """DuckDB's `greatest` would lose a null."""
    return f"CASE WHEN {sql} < 0 THEN 0 ELSE {sql} END"


@function("length", "len", "char_length", "character_length")
def length(at: Invocation, value: Expr) -> Expr:
    value = text_or_bytes(at, value)
    sql = "octet_length({0})" if value.type == BINARY else "length({0})"
    return by_row(at, len, [value], INT, sql=sql)


@function("octet_length", "bit_length")
def octet_length(at: Invocation, value: Expr) -> Expr:
    value = text_or_bytes(at, value)
    sql = "octet_length({0})" if value.type == BINARY else "strlen({0})"
    return call(at, f"8 * {sql}" if at.name == "bit_length" else sql, [value], INT)


def _substring(value: AnyStr, position: int, count: int) -> AnyStr:
    start = len(value) + position if position < 0 else max(position - 1, 0)
    return value[max(start, 0) : max(start + count, 0)]


@function("substring", "substr", text=with_defaults(None, None, str(MAX_INT)))
def substring(at: Invocation, value: Expr, position: Expr, count: Expr | None = None) -> Expr:
    args = [text_or_bytes(at, value), int_of(at, position), int_of(at, count, MAX_INT)]
    if args[0].type == BINARY:
        return by_row(at, _substring, args, BINARY)
    first, most = known(args[1]), known(args[2])
    if first is not None and most is not None and first >= 0 and most >= 0:
        sql = f"substring({{0}}, {max(first, 1)}{'' if most == MAX_INT else f', {most}'})"
    else:
        # A start before the string uses up some of the count.
        rest = _at_least_zero("{2} + least(length({0}) + {1}, 0)")
        sql = (
            f"CASE WHEN {{1}} >= 0 THEN substring({{0}}, greatest({{1}}, 1), "
            f"{_at_least_zero('{2}')}) "
            f"WHEN {{1}} < 0 THEN substring({{0}}, greatest(length({{0}}) + {{1}}, 0) + 1, "
            f"{rest}) END"
        )
    return by_row(at, _substring, args, STRING, sql=sql)


@function("left")
def left(at: Invocation, value: Expr, count: Expr) -> Expr:
    return substring(at, value, Literal(1, INT), count)


@function("right")
def right(at: Invocation, value: Expr, count: Expr) -> Expr:
    args = [text_of(at, value), int_of(at, count)]
    return call(at, f"right({{0}}, {_at_least_zero('{1}')})", args, STRING, nullable=True)


def _overlay(value: AnyStr, part: AnyStr, position: int, count: int) -> AnyStr:
    end = position + (len(part) if count < 0 else count)
    return _substring(value, 1, position - 1) + part + _substring(value, end, MAX_INT)


@function("overlay", text=with_defaults(None, None, None, "-1"))
def overlay(
    at: Invocation, value: Expr, part: Expr, position: Expr, count: Expr | None = None
) -> Expr:
    args = [*alike(at, value, part), int_of(at, position), int_of(at, count, -1)]
    return by_row(at, _overlay, args, args[0].type)


def _concat_text(at: Invocation, args: Sequence[Expr]) -> str:
    return f"concat({', '.join(arg.text for arg in args)})"


def _joined(*parts: AnyStr) -> AnyStr:
    return parts[0][:0].join(parts)


@function("concat", "||", text=_concat_text)
def concat(at: Invocation, *parts: Expr) -> Expr:
    if any(isinstance(part.type, ArrayType) for part in parts):
        return apply(at.context, "array_concat_", *parts, origin=at.origin)
    if not parts:
        return Literal("", STRING)
    args = alike(at, *parts)
    sql = " || ".join(f"{{{position}}}" for position in range(len(args)))
    return call(at, sql, args, args[0].type, operator="concat", fold=null_safe(_joined))


@function("concat_ws")
def concat_ws(at: Invocation, separator: Expr, *parts: Expr) -> Expr:
    args = [text_of(at, separator), *(expect(at, part, _wanted(part)) for part in parts)]
    slots = {f"{{{position}}}": arg.type for position, arg in enumerate(args) if position}
    if all(kind == STRING for kind in slots.values()):
        sql = f"concat_ws({{0}}, {', '.join(slots) or 'NULL::VARCHAR'})"
    else:
        lists = ", ".join(f"[{slot}]" if kind == STRING else slot for slot, kind in slots.items())
        present = f"list_filter(flatten([{lists}]), lambda part_: part_ IS NOT NULL)"
        if isinstance(args[0], Literal) and args[0].value is not None:
            sql = f"coalesce(array_to_string({present}, {{0}}), '')"
        else:
            joined = f"list_reduce({present}, lambda all_, next_: all_ || {{0}} || next_, '')"
            sql = f"substring({joined}, length({{0}}) + 1)"
    return call(at, sql, args, STRING, nullable=args[0].nullable)


def _wanted(part: Expr) -> DataType:
    return ArrayType(STRING) if isinstance(part.type, ArrayType) else STRING


@function("elt")
def elt(at: Invocation, index: Expr, first: Expr, *more: Expr) -> Expr:
    options = alike(at, first, *more)
    sql = "CASE " + " ".join(f"WHEN {{0}} = {n} THEN {{{n}}}" for n in range(1, len(options) + 1))
    if at.ansi:
        message = f"`elt` has {len(options)} choices, so it has none at %s."
        sql += f" WHEN {{0}} IS NOT NULL THEN {fail('INVALID_ARRAY_INDEX', message, '{0}')}"
    return call(at, f"{sql} END", [int_of(at, index), *options], options[0].type, nullable=True)


def _trim_text(at: Invocation, args: Sequence[Expr]) -> str:
    if len(args) == 1:
        return f"{at.name}({args[0].text})"
    return f"TRIM({_SIDES[at.name]} {args[0].text} FROM {args[1].text})"


@function(*_SIDES, text=_trim_text)
def trim(at: Invocation, first: Expr, second: Expr | None = None) -> Expr:
    # Left alone, DuckDB trims every kind of space.
    value, characters = (first, _SPACE) if second is None else (second, first)
    return call(
        at, f"{at.name}({{0}}, {{1}})", [text_of(at, value), text_of(at, characters)], STRING
    )


@function("btrim")
def btrim(at: Invocation, value: Expr, characters: Expr = _SPACE) -> Expr:
    return call(at, "trim({0}, {1})", [text_of(at, value), text_of(at, characters)], STRING)


def _padding(value: AnyStr, width: int, pad: AnyStr) -> AnyStr:
    missing = max(width - len(value), 0)
    return (pad * (missing // (len(pad) or 1) + 1))[:missing]


def _lpad(value: AnyStr, width: int, pad: AnyStr) -> AnyStr:
    return _padding(value, width, pad) + value[: max(width, 0)]


def _rpad(value: AnyStr, width: int, pad: AnyStr) -> AnyStr:
    return value[: max(width, 0)] + _padding(value, width, pad)


def _pad_text(at: Invocation, args: Sequence[Expr]) -> str:
    return with_defaults(None, None, "X'00'" if args[0].type == BINARY else " ")(at, args)


@function("lpad", "rpad", text=_pad_text)
def pad(at: Invocation, value: Expr, width: Expr, filler: Expr | None = None) -> Expr:
    default = Literal(b"\0", BINARY) if value.type == BINARY else _SPACE
    value, filler = alike(at, value, filler or default)
    sql = f"{at.name}({{0}}, {{1}}, {{2}})"
    if not known(filler):
        sql = f"CASE WHEN {{2}} = '' THEN left({{0}}, {_at_least_zero('{1}')}) ELSE {sql} END"
    padded, args = _lpad if at.name == "lpad" else _rpad, [value, int_of(at, width), filler]
    return by_row(at, padded, args, value.type, sql=sql if value.type == STRING else None)


@function("repeat")
def repeat(at: Invocation, value: Expr, count: Expr) -> Expr:
    return call(at, "repeat({0}, {1})", [text_of(at, value), int_of(at, count)], STRING)


@function("space")
def space(at: Invocation, count: Expr) -> Expr:
    return repeat(at, _SPACE, count)


def _reversed(value: AnyStr) -> AnyStr:
    return value[::-1]


@function("reverse")
def reverse(at: Invocation, value: Expr) -> Expr:
    if isinstance(value.type, ArrayType):
        return apply(at.context, "array_reverse_", value, origin=at.origin)
    if value.type == BINARY:
        return by_row(at, _reversed, [value], BINARY)
    # DuckDB's `reverse` keeps an accent after its letter.
    by_point = "array_to_string(list_reverse(string_split({0}, '')), '')"
    sql = f"CASE WHEN {not_ascii('{0}')} THEN {by_point} ELSE reverse({{0}}) END"
    return by_row(at, _reversed, [text_of(at, value)], STRING, sql=sql)
