"""Facts about Spark's number types, and pieces of templates that work on their bits and digits."""

import decimal
import struct
from decimal import Decimal

from ..codegen.values import duck_type
from ..types import DataType, DecimalType, FloatType, IntegralType

MAX_PRECISION = 38
# The most digits that DuckDB keeps in 64 bits.
NARROW_PRECISION = 18
# Wide enough for any sum, product or rounded quotient of two decimals.
EXACT = decimal.Context(prec=160, rounding=decimal.ROUND_DOWN)

_DIGITS = {8: 3, 16: 5, 32: 10, 64: 20}


def as_decimal(kind: DataType) -> DecimalType:
    """The decimal type that stands for a type of number."""
    if isinstance(kind, DecimalType):
        return kind
    if isinstance(kind, IntegralType):
        return DecimalType(_DIGITS[kind.bits], 0)
    return DecimalType(14, 7) if isinstance(kind, FloatType) else DecimalType(30, 15)


def whole_digits(kind: DecimalType) -> int:
    """The digits before the point."""
    return kind.precision - kind.scale


def bounds(kind: IntegralType) -> tuple[int, int]:
    """The least and the greatest value."""
    return -(1 << kind.bits - 1), (1 << kind.bits - 1) - 1


def to_decimal(kind: DecimalType, value: Decimal | int) -> Decimal | None:
    """A value rounded half up to a type, or None if it does not fit."""
    value = Decimal(value)
    if value and value.adjusted() >= whole_digits(kind):
        return None
    rounded = value.quantize(Decimal(1).scaleb(-kind.scale), decimal.ROUND_HALF_UP, EXACT)
    if rounded.copy_abs() >= 10 ** whole_digits(kind):
        return None
    return rounded if rounded else rounded.copy_abs()


def to_single(value: float) -> float:
    """The nearest FLOAT."""
    return float(struct.unpack("<f", struct.pack("<f", value))[0])


def java_digits(sql: str, single: bool = False) -> str:
    """A template for a float's text, in DuckDB's form but with the digits that Java 17 gives.

    Those are the fewest that identify it, except for whole numbers below 2**63, which get more.
    """
    bits, size = 24 if single else 53, f"abs({sql})"
    whole = f"CAST({size} AS HUGEINT)"
    spare_bits = f"greatest(length(bin({whole})) - {bits + 2}, 0)"
    unit = f"CAST(pow(10, floor({spare_bits} * 0.30103)) AS HUGEINT)"
    rounded = f"sign({sql}) * invoke(lambda unit_: ({whole} + unit_ // 2) // unit_ * unit_, {unit})"
    return (
        f"CASE WHEN {size} >= {2**bits} AND {size} < {2.0**63!r} THEN CAST({rounded} AS VARCHAR) "
        f"ELSE CAST({sql} AS VARCHAR) END"
    )


def wrapped(sql: str, kind: IntegralType) -> str:
    """A template for the low bits of a wider integer, as Java keeps them."""
    wide = "HUGEINT" if kind.bits == 64 else "BIGINT"
    half = 1 << kind.bits - 1
    low_bits = f"CAST({sql} AS {wide}) & {2 * half - 1}::{wide}"
    return f"CAST(xor({low_bits}, {half}::{wide}) - {half}::{wide} AS {duck_type(kind)})"


def unscaled(sql: str, kind: DecimalType, integer: str = "HUGEINT") -> str:
    """A template for the digits of a decimal as an integer."""
    if not kind.scale:
        return f"CAST({sql} AS {integer})"
    digits = kind.precision + kind.scale
    if digits > MAX_PRECISION:
        return f"CAST(replace(CAST({sql} AS VARCHAR), '.', '') AS {integer})"
    factor = f"'{10**kind.scale}'::DECIMAL({kind.scale + 1},0)"
    return f"CAST(CAST({sql} AS DECIMAL({digits},{kind.scale})) * {factor} AS {integer})"


def rescaled(sql: str, kind: DecimalType) -> str:
    """The inverse of `unscaled`."""
    if kind.scale:
        width = NARROW_PRECISION if kind.precision <= NARROW_PRECISION else MAX_PRECISION
        unit = f"'0.{'1'.zfill(kind.scale)}'::DECIMAL({kind.scale},{kind.scale})"
        sql = f"CAST({sql} AS DECIMAL({width},0)) * {unit}"
    return f"CAST({sql} AS {duck_type(kind)})"
