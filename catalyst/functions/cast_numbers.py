"""Casts among numbers and booleans."""

from decimal import Decimal
from typing import Any

from ..codegen.values import duck_type
from ..types import (
    INT,
    BooleanType,
    DecimalType,
    DoubleType,
    FloatType,
    IntegralType,
)
from .cast_steps import OUT_OF_RANGE, OVERFLOW, Casting, Mode, Recipe
from .numeric import (
    NARROW_PRECISION,
    as_decimal,
    bounds,
    java_digits,
    to_decimal,
    to_single,
    whole_digits,
    wrapped,
)

# The least double that rounds to an infinite FLOAT.
_FLOAT_OVERFLOW = "3.4028235677973366e38"


def between_numbers(cast: Casting) -> Recipe:
    """Either type may be BOOLEAN too."""
    target = cast.target
    if isinstance(target, BooleanType):
        return Recipe("{0} <> 0", bool)
    if isinstance(target, IntegralType):
        return _to_integer(cast, target)
    if isinstance(target, DecimalType):
        return _to_decimal(cast, target)
    return _to_floating(cast)


def _to_integer(cast: Casting, target: IntegralType) -> Recipe:
    source, (least, most) = cast.source, bounds(target)

    def fold(value: Any) -> int | None:
        return int(value) if least <= int(value) <= most else None

    if isinstance(source, FloatType | DoubleType):
        return Recipe(_floating_to_integer(cast, target), fold)
    if isinstance(source, DecimalType):
        whole, fits = "trunc({0})", 10 ** whole_digits(source) <= most
    else:
        whole, fits = "{0}", not isinstance(source, IntegralType) or source.bits <= target.bits
    if fits:
        return Recipe(cast.typed(whole), fold)
    if cast.mode is Mode.LEGACY:
        if isinstance(source, DecimalType):
            whole = f"CAST({whole} AS HUGEINT) % {1 << target.bits}"
        return Recipe(wrapped(whole, target), fold)
    return Recipe(cast.checked(cast.attempted(whole), OVERFLOW), fold)


def saturated(sql: str, kind: IntegralType) -> str:
    """A template for Java's conversion of a whole double: NaN is zero, and the ends are sticky."""
    (least, most), name = bounds(kind), "BIGINT" if kind.bits == 64 else "INTEGER"
    beyond = f"CASE WHEN isnan({sql}) THEN 0 WHEN {sql} > 0 THEN {most} WHEN {sql} < 0 THEN {least}"
    return f"coalesce(TRY_CAST({sql} AS {name}), CAST({beyond} END AS {name}))"


def _floating_to_integer(cast: Casting, target: IntegralType) -> str:
    whole = "trunc(CAST({0} AS DOUBLE))"
    if cast.mode is Mode.LEGACY:
        if target.bits < INT.bits:
            return wrapped(saturated(whole, INT), target)
        return saturated(whole, target)
    attempt = cast.attempted(whole)
    if (
        target.bits == 64
    ):  # The greatest BIGINT is 2**63 as a double, so that one counts as fitting.
        attempt = f"CASE WHEN {whole} = {2.0**63!r} THEN {2**63 - 1} ELSE {attempt} END"
    return cast.checked(attempt, OVERFLOW)


def fits_decimal(source: object, target: DecimalType) -> bool:
    """Whether every value of a type has a place in a decimal type, if need be rounded."""
    if isinstance(source, BooleanType):
        return whole_digits(target) > 0
    if not isinstance(source, IntegralType | DecimalType):
        return False
    own = as_decimal(source)
    return whole_digits(target) >= whole_digits(own) + (target.scale < own.scale)


def _to_decimal(cast: Casting, target: DecimalType) -> Recipe:
    def fold(value: Any) -> Decimal | None:
        if isinstance(value, float):
            return to_decimal(target, Decimal(repr(value))) if abs(value) < 2**53 else None
        return to_decimal(target, value)

    if isinstance(cast.source, FloatType | DoubleType):
        # Spark rounds the digits that a double prints with, not its binary value.
        number = "CAST({0} AS DOUBLE)"
        attempt = double_as_decimal(number, target)
        if target.scale <= NARROW_PRECISION:
            is_clear = is_far_from_tie(f"({number} * 1e{target.scale})")
            attempt = f"CASE WHEN {is_clear} THEN {cast.attempted(number)} ELSE {attempt} END"
        failure = f"CASE WHEN isfinite({{0}}) THEN {cast.failure(OUT_OF_RANGE)} END"
        return Recipe(cast.or_else(attempt, failure), fold)
    value = "CAST({0} AS INTEGER)" if isinstance(cast.source, BooleanType) else "{0}"
    if fits_decimal(cast.source, target):
        return Recipe(cast.typed(value), fold)
    return Recipe(cast.checked(cast.attempted(value), OUT_OF_RANGE), fold)


def is_far_from_tie(sql: str) -> str:
    """A template for whether a double rounds to the same whole number despite tiny errors."""
    return f"abs({sql}) < 1e12 AND abs({sql} - round({sql})) < 0.499"


def double_as_decimal(sql: str, kind: DecimalType) -> str:
    """A template for the digits that a double prints with, rounded half up; null if too large."""
    # DuckDB misreads exponents, so the digits of a small number are moved by hand.
    digits = "replace(ltrim(split_part(text_, 'e', 1), '-'), '.', '')"
    zeros = "repeat('0', CAST(split_part(text_, 'e-', 2) AS INTEGER) - 1)"
    small = f"CASE WHEN text_ LIKE '-%' THEN '-0.' ELSE '0.' END || {zeros} || {digits}"
    text = f"CASE WHEN contains(text_, 'e-') THEN {small} ELSE text_ END"
    return f"invoke(lambda text_: TRY_CAST({text} AS {duck_type(kind)}), {java_digits(sql)})"


def _to_floating(cast: Casting) -> Recipe:
    source, single = cast.source, isinstance(cast.target, FloatType)
    fold = (lambda value: to_single(float(value))) if single else float
    if isinstance(source, DoubleType):
        infinite = cast.typed("{0} * 'inf'::DOUBLE")
        overflow = f"WHEN abs({{0}}) >= {_FLOAT_OVERFLOW} THEN {infinite}"
        return Recipe(f"CASE {overflow} ELSE {cast.plain} END", fold)
    exact_digits = 7 if single else 15
    if not isinstance(source, DecimalType) or source.precision <= exact_digits:
        return Recipe(cast.plain, fold)
    # DuckDB rounds twice unless both the digits and the power of ten are exact; text rounds once.
    through_text = cast.typed("CAST({0} AS VARCHAR)")
    if source.scale > (10 if single else 22):
        return Recipe(through_text, fold)
    small = f"abs({cast.plain}) < 1e{exact_digits - source.scale}"
    return Recipe(f"CASE WHEN {small} THEN {cast.plain} ELSE {through_text} END", fold)
