"""`count_min_sketch`, in the bytes that Spark's `CountMinSketch` reads."""

import math
import struct
from typing import Any

from ..expressions import Expr
from ..types import BINARY, DOUBLE, INT, LONG, STRING, IntegralType
from .aggregates import gathered
from .coercion import unexpected
from .constants import constant_value
from .hash_algorithms import murmur3
from .java_random import java_bits
from .nested import mismatch
from .python_values import python_call
from .registry import Invocation, function

_PRIME = 2**31 - 1


def _signed(value: int, bits: int) -> int:
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def _buckets(value: int | str | bytes, factors: list[int], width: int) -> list[int]:
    if isinstance(value, int):
        products = [_signed(factor * value, 64) for factor in factors]
        return [(product + (product >> 32) & _PRIME) % width for product in products]
    data = value.encode() if isinstance(value, str) else value
    first = murmur3(data, 0)
    second = murmur3(data, first)
    return [abs(_signed(first + row * second, 32)) % width for row in range(len(factors))]


def _sketch(depth: int, width: int, seed: int, values: list[Any] | None) -> bytes:
    random = java_bits(seed)
    factors = [(next(random) >> 17) % _PRIME for _ in range(depth)]
    counts = [0] * (depth * width)
    for value in values or ():
        for row, bucket in enumerate(_buckets(value, factors, width)):
            counts[row * width + bucket] += 1
    layout = f">iqii{depth + len(counts)}q"
    return struct.pack(layout, 1, len(values or ()), depth, width, *factors, *counts)


@function("count_min_sketch")
def count_min_sketch(
    at: Invocation, value: Expr, error: Expr, confidence: Expr, seed: Expr
) -> Expr:
    if not isinstance(value.type, IntegralType) and value.type not in (STRING, BINARY):
        raise unexpected(at, value, IntegralType, STRING, BINARY)
    numbers = []
    for given, kinds in ((error, (DOUBLE,)), (confidence, (DOUBLE,)), (seed, (INT, LONG))):
        if given.type not in kinds:
            raise unexpected(at, given, *kinds)
        numbers.append(constant_value(given, f"A parameter of `{at.name}`"))
    if None in numbers:
        raise mismatch(at, "UNEXPECTED_NULL", "cannot take NULL as a parameter")
    if not (numbers[0] > 0 and 0 < numbers[1] < 1):
        problem = "needs a positive error, and a confidence between 0 and 1"
        raise mismatch(at, "VALUE_OUT_OF_RANGE", problem)
    shape = math.ceil(-math.log1p(-numbers[1]) / math.log(2)), math.ceil(2 / numbers[0])
    constants = *shape, _signed(numbers[2], 32)
    return python_call(at, _sketch, [gathered(value)], BINARY, *constants, nullable=False)
