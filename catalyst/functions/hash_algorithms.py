"""Murmur3 and XXH64 of typed values, bit for bit as Spark computes them."""

import math
import struct
from collections.abc import Callable
from typing import Any

from ..types import (
    INT,
    LONG,
    ArrayType,
    BinaryType,
    CalendarIntervalType,
    DataType,
    DayTimeIntervalType,
    DecimalType,
    DoubleType,
    FloatType,
    LongType,
    StringType,
    StructType,
    TimestampNTZType,
    TimestampType,
    TimeType,
)
from .numeric import EXACT, NARROW_PRECISION

# Takes the bytes and a seed. Results and seeds are unsigned.
Algorithm = Callable[[bytes, int], int]
SEED = 42
_32, _64 = 2**32 - 1, 2**64 - 1
_P1, _P2, _P3 = 0x9E3779B185EBCA87, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9
_P4, _P5 = 0x85EBCA77C2B2AE63, 0x27D4EB2F165667C5
PRIMES = _P1, _P2, _P3, _P4, _P5


def murmur3(data: bytes, seed: int) -> int:
    """The 32-bit hash, except that each of the last few bytes counts as a signed word."""
    for word in struct.unpack(f"<{len(data) // 4}i{len(data) % 4}b", data):
        mixed = word * 0xCC9E2D51 & _32
        seed ^= (mixed << 15 | mixed >> 17) * 0x1B873593 & _32
        seed = ((seed << 13 | seed >> 19) * 5 + 0xE6546B64) & _32
    seed ^= len(data)
    seed = (seed ^ seed >> 16) * 0x85EBCA6B & _32
    seed = (seed ^ seed >> 13) * 0xC2B2AE35 & _32
    return seed ^ seed >> 16


def _rotated(value: int, bits: int) -> int:
    value &= _64
    return (value << bits | value >> (64 - bits)) & _64


def _round(state: int, word: int) -> int:
    return _rotated(state + word * _P2, 31) * _P1 & _64


def _stripes(words: tuple[int, ...], seed: int) -> int:
    lanes = [seed + _P1 + _P2, seed + _P2, seed, seed - _P1]
    for position, word in enumerate(words):
        lanes[position % 4] = _round(lanes[position % 4], word)
    state = sum(map(_rotated, lanes, (1, 7, 12, 18)))
    for lane in lanes:
        state = ((state ^ _round(0, lane)) * _P1 + _P4) & _64
    return state


def xxh64(data: bytes, seed: int) -> int:
    """The standard 64-bit hash."""
    size = len(data)
    words, striped = struct.unpack_from(f"<{size // 8}Q", data), size // 32 * 4
    state = (_stripes(words[:striped], seed) if striped else seed + _P5) + size
    for word in words[striped:]:
        state = _rotated(state ^ _round(0, word), 27) * _P1 + _P4
    rest = data[size - size % 8 :]
    if len(rest) >= 4:
        state = _rotated(state ^ int.from_bytes(rest[:4], "little") * _P1, 23) * _P2 + _P3
        rest = rest[4:]
    for byte in rest:
        state = _rotated(state ^ byte * _P5, 11) * _P1
    state &= _64
    state = (state ^ state >> 33) * _P2 & _64
    state = (state ^ state >> 29) * _P3 & _64
    return state ^ state >> 32


def _encoded(kind: DataType, value: Any) -> bytes:
    match kind:
        case StringType():
            return bytes(value, "utf-8")
        case BinaryType():
            return bytes(value)
        case FloatType() | DoubleType():
            # There is one zero and one NaN.
            plain = math.nan if math.isnan(value) else value + 0.0
            return struct.pack("<f" if isinstance(kind, FloatType) else "<d", plain)
        case DecimalType():
            digits = int(EXACT.scaleb(value, kind.scale))
            if kind.precision <= NARROW_PRECISION:
                return struct.pack("<q", digits)
            return digits.to_bytes(max(digits, ~digits).bit_length() // 8 + 1, "big", signed=True)
        case TimeType():
            seconds = (value.hour * 60 + value.minute) * 60 + value.second
            return struct.pack("<q", seconds * 10**9 + value.microsecond * 1000)
        case LongType() | TimestampType() | TimestampNTZType() | DayTimeIntervalType():
            return struct.pack("<q", value)
    return struct.pack("<i", value)


def hashed(algorithm: Algorithm, kind: DataType, value: Any, seed: int = SEED) -> int:
    """The hash of each part of a value is the seed for the next. A null changes nothing."""
    if value is None:
        return seed
    if isinstance(kind, ArrayType):
        for element in value:
            seed = hashed(algorithm, kind.elementType, element, seed)
    elif isinstance(kind, StructType):
        for field, part in zip(kind.fields, value.values(), strict=False):
            seed = hashed(algorithm, field.dataType, part, seed)
    elif isinstance(kind, CalendarIntervalType):  # Microseconds, days, months.
        for part_type, name in ((LONG, "f2"), (INT, "f1"), (INT, "f0")):
            seed = hashed(algorithm, part_type, value[name], seed)
    else:
        seed = algorithm(_encoded(kind, value), seed)
    return seed
