"""Bitmaps of 32,768 bits, for counting distinct integers in buckets."""

import functools
import operator

from ..errors import ArrayIndexOutOfBoundsException
from ..expressions import Expr
from ..types import BINARY, LONG
from .aggregates import gathered
from .building import call
from .coercion import expect
from .python_values import python_call
from .registry import Invocation, function

_BYTES = 4096
_BITS = 8 * _BYTES


@function("bitmap_bit_position")
def _bit_position(at: Invocation, number: Expr) -> Expr:
    sql = f"CASE WHEN {{0}} > 0 THEN ({{0}} - 1) % {_BITS} ELSE -({{0}} % {_BITS}) END"
    return call(at, sql, [expect(at, number, LONG)], LONG)


@function("bitmap_bucket_number")
def _bucket_number(at: Invocation, number: Expr) -> Expr:
    sql = f"CASE WHEN {{0}} > 0 THEN 1 + ({{0}} - 1) // {_BITS} ELSE {{0}} // {_BITS} END"
    return call(at, sql, [expect(at, number, LONG)], LONG)


def _bits_set(bitmap: bytes | None) -> int | None:
    return None if bitmap is None else int.from_bytes(bitmap).bit_count()


@function("bitmap_count")
def _count(at: Invocation, bitmap: Expr) -> Expr:
    return python_call(at, _bits_set, [expect(at, bitmap, BINARY)], LONG, nullable=bitmap.nullable)


def _with_bits(positions: list[int] | None) -> bytes:
    bitmap = bytearray(_BYTES)
    for position in positions or ():
        if not 0 <= position < _BITS:
            message = f"A bitmap has the positions 0 to {_BITS - 1}, not {position}."
            raise ArrayIndexOutOfBoundsException("INVALID_BITMAP_POSITION", message)
        bitmap[position // 8] |= 1 << position % 8
    return bytes(bitmap)


@function("bitmap_construct_agg")
def _construct(at: Invocation, position: Expr) -> Expr:
    positions = gathered(expect(at, position, LONG), distinct=True)
    return python_call(at, _with_bits, [positions], BINARY, nullable=False)


def _union(bitmaps: list[bytes] | None) -> bytes:
    numbers = [int.from_bytes(bitmap[:_BYTES], "little") for bitmap in bitmaps or ()]
    return functools.reduce(operator.or_, numbers, 0).to_bytes(_BYTES, "little")


@function("bitmap_or_agg")
def _or(at: Invocation, bitmap: Expr) -> Expr:
    return python_call(at, _union, [gathered(expect(at, bitmap, BINARY))], BINARY, nullable=False)


def _intersection(bitmaps: list[bytes] | None) -> bytes:
    numbers = [int.from_bytes(bitmap[:_BYTES], "little") for bitmap in bitmaps or ()]
    return functools.reduce(operator.and_, numbers, (1 << _BITS) - 1).to_bytes(_BYTES, "little")


@function("bitmap_and_agg")
def _and(at: Invocation, bitmap: Expr) -> Expr:
    bitmaps = gathered(expect(at, bitmap, BINARY))
    return python_call(at, _intersection, [bitmaps], BINARY, nullable=False)
