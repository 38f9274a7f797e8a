"""Arithmetic, rounding, bits and random numbers."""

from ..column import Column, ColumnOrName
from .arguments import (
    call,
    name_or_value,
    optional,
)
from .basics import lit


def abs(col: ColumnOrName) -> Column:
    """The value without its sign."""
    return call("abs", col)


def acos(col: ColumnOrName) -> Column:
    """The inverse cosine."""
    return call("acos", col)


def acosh(col: ColumnOrName) -> Column:
    """The inverse hyperbolic cosine."""
    return call("acosh", col)


def asin(col: ColumnOrName) -> Column:
    """The inverse sine."""
    return call("asin", col)


def asinh(col: ColumnOrName) -> Column:
    """The inverse hyperbolic sine."""
    return call("asinh", col)


def atan(col: ColumnOrName) -> Column:
    """The inverse tangent."""
    return call("atan", col)


def atan2(col1: ColumnOrName | float, col2: ColumnOrName | float) -> Column:
    """The angle of the point whose y is `col1` and whose x is `col2`."""
    return call("atan2", name_or_value(col1), name_or_value(col2))


def atanh(col: ColumnOrName) -> Column:
    """The inverse hyperbolic tangent."""
    return call("atanh", col)


def bin(col: ColumnOrName) -> Column:
    """The binary digits of a number."""
    return call("bin", col)


def bround(col: ColumnOrName, scale: Column | int | None = None) -> Column:
    """The value rounded to `scale` places, with halves going to the even neighbour."""
    return call("bround", col, optional(scale))


def cbrt(col: ColumnOrName) -> Column:
    """The cube root."""
    return call("cbrt", col)


def ceil(col: ColumnOrName, scale: Column | int | None = None) -> Column:
    """The value rounded up."""
    return call("ceil", col, optional(scale))


def ceiling(col: ColumnOrName, scale: Column | int | None = None) -> Column:
    """The value rounded up."""
    return call("ceiling", col, optional(scale))


def conv(col: ColumnOrName, fromBase: int, toBase: int) -> Column:
    """The digits of a number in another base."""
    return call("conv", col, lit(fromBase), lit(toBase))


def cos(col: ColumnOrName) -> Column:
    """The cosine."""
    return call("cos", col)


def cosh(col: ColumnOrName) -> Column:
    """The hyperbolic cosine."""
    return call("cosh", col)


def cot(col: ColumnOrName) -> Column:
    """The cotangent."""
    return call("cot", col)


def csc(col: ColumnOrName) -> Column:
    """The cosecant."""
    return call("csc", col)


def degrees(col: ColumnOrName) -> Column:
    """Radians as degrees."""
    return call("degrees", col)


def e() -> Column:
    """Euler's number."""
    return call("e")


def exp(col: ColumnOrName) -> Column:
    """`e` to a power."""
    return call("exp", col)


def expm1(col: ColumnOrName) -> Column:
    """`exp` minus one, accurate near 0."""
    return call("expm1", col)


def factorial(col: ColumnOrName) -> Column:
    """The factorial of 0 to 20, and else NULL."""
    return call("factorial", col)


def floor(col: ColumnOrName, scale: Column | int | None = None) -> Column:
    """The value rounded down."""
    return call("floor", col, optional(scale))


def hex(col: ColumnOrName) -> Column:
    """A number, text or bytes in hexadecimal."""
    return call("hex", col)


def hypot(col1: ColumnOrName | float, col2: ColumnOrName | float) -> Column:
    """The length of a right triangle's longest side."""
    return call("hypot", name_or_value(col1), name_or_value(col2))


def ln(col: ColumnOrName) -> Column:
    """The natural logarithm."""
    return call("ln", col)


def log10(col: ColumnOrName) -> Column:
    """The logarithm to base 10."""
    return call("log10", col)


def log1p(col: ColumnOrName) -> Column:
    """`ln` of one more than the value, accurate near 0."""
    return call("log1p", col)


def log2(col: ColumnOrName) -> Column:
    """The logarithm to base 2."""
    return call("log2", col)


def negate(col: ColumnOrName) -> Column:
    """The value with the other sign."""
    return call("negative", col)


def negative(col: ColumnOrName) -> Column:
    """The value with the other sign."""
    return call("negative", col)


def pi() -> Column:
    """The number pi."""
    return call("pi")


def pmod(dividend: ColumnOrName | float, divisor: ColumnOrName | float) -> Column:
    """The remainder, made positive."""
    return call("pmod", name_or_value(dividend), name_or_value(divisor))


def positive(col: ColumnOrName) -> Column:
    """The value itself."""
    return call("positive", col)


def pow(col1: ColumnOrName | float, col2: ColumnOrName | float) -> Column:
    """`col1` to the power `col2`."""
    return call("power", name_or_value(col1), name_or_value(col2))


def power(col1: ColumnOrName | float, col2: ColumnOrName | float) -> Column:
    """`col1` to the power `col2`."""
    return call("power", name_or_value(col1), name_or_value(col2))


def radians(col: ColumnOrName) -> Column:
    """Degrees as radians."""
    return call("radians", col)


def rand(seed: int | None = None) -> Column:
    """A random double from 0 up to 1."""
    return call("rand", optional(seed))


def randn(seed: int | None = None) -> Column:
    """A random double from the standard normal distribution."""
    return call("randn", optional(seed))


def rint(col: ColumnOrName) -> Column:
    """The nearest whole number, as a double."""
    return call("rint", col)


def round(col: ColumnOrName, scale: Column | int | None = None) -> Column:
    """The value rounded to `scale` places, with halves going away from 0."""
    return call("round", col, optional(scale))


def sec(col: ColumnOrName) -> Column:
    """The secant."""
    return call("sec", col)


def sign(col: ColumnOrName) -> Column:
    """-1.0, 0.0 or 1.0."""
    return call("sign", col)


def signum(col: ColumnOrName) -> Column:
    """-1.0, 0.0 or 1.0."""
    return call("signum", col)


def sin(col: ColumnOrName) -> Column:
    """The sine."""
    return call("sin", col)


def sinh(col: ColumnOrName) -> Column:
    """The hyperbolic sine."""
    return call("sinh", col)


def sqrt(col: ColumnOrName) -> Column:
    """The square root."""
    return call("sqrt", col)


def tan(col: ColumnOrName) -> Column:
    """The tangent."""
    return call("tan", col)


def tanh(col: ColumnOrName) -> Column:
    """The hyperbolic tangent."""
    return call("tanh", col)


def try_add(left: ColumnOrName, right: ColumnOrName) -> Column:
    """The sum, or NULL if it overflows."""
    return call("try_add", left, right)


def try_divide(left: ColumnOrName, right: ColumnOrName) -> Column:
    """The quotient, or NULL for a divisor of 0."""
    return call("try_divide", left, right)


def try_mod(left: ColumnOrName, right: ColumnOrName) -> Column:
    """The remainder, or NULL for a divisor of 0."""
    return call("try_mod", left, right)


def try_multiply(left: ColumnOrName, right: ColumnOrName) -> Column:
    """The product, or NULL if it overflows."""
    return call("try_multiply", left, right)


def try_subtract(left: ColumnOrName, right: ColumnOrName) -> Column:
    """The difference, or NULL if it overflows."""
    return call("try_subtract", left, right)


def uniform(
    min: Column | int | float, max: Column | int | float, seed: Column | int | None = None
) -> Column:
    """A random number between two bounds."""
    return call("uniform", lit(min), lit(max), optional(seed))


def width_bucket(
    v: ColumnOrName, min: ColumnOrName, max: ColumnOrName, numBucket: ColumnOrName | int
) -> Column:
    """Which of some equal ranges a value is in, counted from 1."""
    return call("width_bucket", v, min, max, name_or_value(numBucket))


def bit_count(col: ColumnOrName) -> Column:
    """How many bits are set."""
    return call("bit_count", col)


def bit_get(col: ColumnOrName, pos: ColumnOrName) -> Column:
    """One bit, counted from the lowest."""
    return call("bit_get", col, pos)


def getbit(col: ColumnOrName, pos: ColumnOrName) -> Column:
    """One bit, counted from the lowest."""
    return call("getbit", col, pos)


def bitwise_not(col: ColumnOrName) -> Column:
    """The value with every bit flipped."""
    return call("~", col)


def bitmap_bit_position(col: ColumnOrName) -> Column:
    """The position that a number has in its bitmap."""
    return call("bitmap_bit_position", col)


def bitmap_bucket_number(col: ColumnOrName) -> Column:
    """The number of the bitmap that a number belongs in."""
    return call("bitmap_bucket_number", col)


def bitmap_count(col: ColumnOrName) -> Column:
    """How many bits of a bitmap are set."""
    return call("bitmap_count", col)


def shiftleft(col: ColumnOrName, numBits: int) -> Column:
    """The bits moved left."""
    return call("shiftleft", col, lit(numBits))


def shiftright(col: ColumnOrName, numBits: int) -> Column:
    """The bits moved right, keeping the sign."""
    return call("shiftright", col, lit(numBits))


def shiftrightunsigned(col: ColumnOrName, numBits: int) -> Column:
    """The bits moved right, with zeros coming in."""
    return call("shiftrightunsigned", col, lit(numBits))


shiftLeft = shiftleft


shiftRight = shiftright


shiftRightUnsigned = shiftrightunsigned


bitwiseNOT = bitwise_not


toDegrees = degrees


toRadians = radians
random = rand
