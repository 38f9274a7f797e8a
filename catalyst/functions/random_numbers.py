"""Values that follow from a row's place. A task that runs again computes the same ones."""

import hashlib
import os

from ..errors import analysis_error
from ..expressions import Expr, Ordinal
from ..types import DOUBLE, INT, LONG, NULL, DataType, IntegralType, NumericType
from .building import call
from .coercion import coerce, expect, mismatch, unexpected, wider_without_strings
from .constants import constant_value
from .registry import Invocation, function

_POSITION_BITS = 33


def _seed(at: Invocation, seed: Expr | None) -> int:
    if seed is None:
        return int.from_bytes(os.urandom(8))
    if not seed.is_constant:
        message = f"The seed of `{at.name}` must be a constant, and `{seed.text}` is not."
        raise analysis_error("SEED_EXPRESSION_IS_UNFOLDABLE", message, at.origin)
    if seed.type not in (INT, LONG, NULL):
        raise unexpected(at, seed, INT, LONG)
    return int(constant_value(seed, "The seed") or 0)


def _fraction(seed: int, stream: int = 0) -> str:
    """A template for a double from 0 up to 1, where `{0}` is the ordinal."""
    key = int.from_bytes(hashlib.blake2b(f"{seed} {stream}".encode(), digest_size=8).digest())
    return f"(CAST(hash(xor(hash({{0}}), {key}::UBIGINT)) >> 11 AS DOUBLE) / {2**53})"


@function("rand", "random")
def uniform_fraction(at: Invocation, seed: Expr | None = None) -> Expr:
    return call(at, _fraction(_seed(at, seed)), (Ordinal(),), DOUBLE)


@function("randn")
def standard_normal(at: Invocation, seed: Expr | None = None) -> Expr:
    number = _seed(at, seed)
    sql = f"sqrt(-2 * ln(1 - {_fraction(number, 1)})) * cos(2 * pi() * {_fraction(number, 2)})"
    return call(at, sql, (Ordinal(),), DOUBLE)


@function("uniform")
def uniform(at: Invocation, low: Expr, high: Expr, seed: Expr | None = None) -> Expr:
    ends = [expect(at, end, NumericType) for end in (low, high)]
    for end in ends:
        if not end.is_constant:
            raise mismatch("NON_FOLDABLE_INPUT", f"`{end.text}` must be a constant.", at)
    kind: DataType = wider_without_strings(at.context, ends[0].type, ends[1].type) or DOUBLE
    sql = f"{{1}} + ({{2}} - {{1}}) * {_fraction(_seed(at, seed))}"
    args = [Ordinal(), *(coerce(at.context, end, DOUBLE) for end in ends)]
    return call(at, f"trunc({sql})" if isinstance(kind, IntegralType) else sql, args, kind)


@function("monotonically_increasing_id")
def increasing_id(at: Invocation) -> Expr:
    return call(at, "{0}", (Ordinal(),), LONG, exact=True)


@function("spark_partition_id", text="SPARK_PARTITION_ID()")
def partition_id(at: Invocation) -> Expr:
    return call(at, f"{{0}} >> {_POSITION_BITS}", (Ordinal(),), INT)
