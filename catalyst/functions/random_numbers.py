"""Values that follow from a row's place. A task that runs again computes the same ones."""

import os

from ..errors import analysis_error
from ..expressions import Expr, Literal, Ordinal
from ..types import DOUBLE, INT, LONG, NULL, STRING, DecimalType, IntegralType, NumericType
from .building import call, kernel_call
from .coercion import coerce, expect, mismatch, unexpected, wider_without_strings
from .constants import constant_value
from .registry import Invocation, function
from .xorshift import POSITION_BITS, draw_normal, draw_text, draw_uniform


def seed_of(at: Invocation, seed: Expr) -> int:
    """The value of an argument that must be a constant whole number."""
    if not seed.is_constant:
        message = f"The seed of `{at.name}` must be a constant, and `{seed.text}` is not."
        raise analysis_error("SEED_EXPRESSION_IS_UNFOLDABLE", message, at.origin)
    if seed.type not in (INT, LONG, NULL):
        raise unexpected(at, seed, INT, LONG)
    return int(constant_value(seed, "The seed") or 0)


def _any_fraction() -> str:
    """A template for a double from 0 up to 1. With no seed to honour, a hash is quickest."""
    key = int.from_bytes(os.urandom(8))
    return f"(CAST(hash(xor(hash({{0}}), {key}::UBIGINT)) >> 11 AS DOUBLE) / {2**53})"


@function("rand", "random", text=lambda at, args: f"rand({args[0].text if args else ''})")
def uniform_fraction(at: Invocation, seed: Expr | None = None) -> Expr:
    if seed is not None:
        return kernel_call(at, draw_uniform, (Ordinal(),), DOUBLE, constants=(seed_of(at, seed),))
    return call(at, _any_fraction(), (Ordinal(),), DOUBLE)


@function("randn")
def standard_normal(at: Invocation, seed: Expr | None = None) -> Expr:
    if seed is not None:
        return kernel_call(at, draw_normal, (Ordinal(),), DOUBLE, constants=(seed_of(at, seed),))
    sql = f"sqrt(-2 * ln(1 - {_any_fraction()})) * cos(2 * pi() * {_any_fraction()})"
    return call(at, sql, (Ordinal(),), DOUBLE)


@function("uniform")
def uniform(at: Invocation, low: Expr, high: Expr, seed: Expr | None = None) -> Expr:
    ends = [expect(at, end, NumericType) for end in (low, high)]
    for end in ends:
        if not end.is_constant:
            raise mismatch("NON_FOLDABLE_INPUT", f"`{end.text}` must be a constant.", at)
    types = [end.type for end in ends]
    if any(isinstance(kind, DecimalType) for kind in types):
        types = [kind for kind in types if not isinstance(kind, IntegralType)]
    kind = wider_without_strings(at.context, types[0], types[-1]) or DOUBLE
    sql = "{1} + ({2} - {1}) * {0}"
    args = [uniform_fraction(at, seed), *(coerce(at.context, end, DOUBLE) for end in ends)]
    return call(at, f"trunc({sql})" if isinstance(kind, IntegralType) else sql, args, kind)


@function("randstr")
def random_text(at: Invocation, length: Expr, seed: Expr | None = None) -> Expr:
    size = constant_value(expect(at, length, INT), "The length") or 0
    if size < 0:
        message = f"The length of `randstr` cannot be negative, as {size} is."
        raise mismatch("VALUE_OUT_OF_RANGE", message, at)
    start = int.from_bytes(os.urandom(7)) if seed is None else seed_of(at, seed)
    if not size:
        return Literal("", STRING)
    return kernel_call(at, draw_text, (Ordinal(),), STRING, constants=(start, size))


@function("monotonically_increasing_id")
def increasing_id(at: Invocation) -> Expr:
    return call(at, "{0}", (Ordinal(),), LONG, exact=True)


@function("spark_partition_id", text="SPARK_PARTITION_ID()")
def partition_id(at: Invocation) -> Expr:
    return call(at, f"{{0}} >> {POSITION_BITS}", (Ordinal(),), INT)
