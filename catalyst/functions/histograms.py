"""`histogram_numeric`: Ben-Haim and Tom-Tov's streaming histogram, of the rows in their order."""

import bisect
import itertools
from collections.abc import Iterator

from ..expressions import Expr
from ..types import (
    DATE,
    DOUBLE,
    INT,
    AnsiIntervalType,
    ArrayType,
    DatetimeType,
    DecimalType,
    IntegralType,
    NumericType,
    StructField,
    StructType,
)
from .aggregates import DISTINCT, gathered
from .building import call
from .cast_numbers import double_as_decimal, saturated
from .clocks import EPOCH_DATE, from_micros
from .coercion import expect
from .constants import constant_value
from .java_random import java_doubles
from .nested import mismatch, packed
from .python_values import python_call
from .registry import Invocation, function

_TIE_SEED = 31183
_BINS = ArrayType(ArrayType(DOUBLE))


def _closest(centers: list[float], random: Iterator[float]) -> int:
    """The first of the two neighbours that are nearest. Spark draws lots between equal gaps."""
    gaps = [right - left for left, right in itertools.pairwise(centers)]
    best, ties = 0, 1
    for position, gap in enumerate(gaps[1:], 1):
        if gap < gaps[best]:
            best, ties = position, 1
        elif gap == gaps[best]:
            ties += 1
            best = position if next(random) <= 1 / ties else best
    return best


def _histogram(most: int, values: list[float] | None) -> list[tuple[float, float]] | None:
    centers: list[float] = []
    heights: list[float] = []
    random = java_doubles(_TIE_SEED)
    for value in values or ():
        place = bisect.bisect_left(centers, value) if value == value else len(centers) // 2
        if centers[place : place + 1] == [value]:
            heights[place] += 1
            continue
        centers.insert(place, value)
        heights.insert(place, 1.0)
        if len(centers) > most:
            place = _closest(centers, random)
            center, height = centers.pop(place + 1), heights.pop(place + 1)
            total = heights[place] + height
            centers[place] = centers[place] * (heights[place] / total) + center / total * height
            heights[place] = total
    return list(zip(centers, heights, strict=True)) or None


@function("histogram_numeric", options=DISTINCT)
def histogram_numeric(at: Invocation, value: Expr, bins: Expr) -> Expr:
    value = expect(at, value, NumericType, DatetimeType, AnsiIntervalType)
    most = constant_value(expect(at, bins, INT), "The number of bins")
    if most is None:
        raise mismatch(at, "UNEXPECTED_NULL", "needs a number of bins, not NULL")
    if most < 2:
        raise mismatch(at, "VALUE_OUT_OF_RANGE", f"needs 2 or more bins, not {most}")
    kind, there, back = value.type, "{0}", "bin_[1]"
    if kind == DATE:
        there, back = f"{{0}} - {EPOCH_DATE}", f"{EPOCH_DATE} + CAST(trunc({back}) AS INTEGER)"
    elif isinstance(kind, DatetimeType):
        there, back = "epoch_us({0})", from_micros(f"CAST(trunc({back}) AS BIGINT)", kind)
    elif isinstance(kind, IntegralType):
        back = saturated(f"trunc({back})", kind)
    elif isinstance(kind, DecimalType):
        back = double_as_decimal(back, kind)
    elif isinstance(kind, AnsiIntervalType):
        back = f"trunc({back})"
    values = gathered(call(at, there, [value], DOUBLE), distinct=at.distinct)
    found = python_call(
        at, _histogram, [values.changed(follows_input=not at.distinct)], _BINS, most
    )
    result = ArrayType(StructType([StructField("x", kind), StructField("y", DOUBLE)]))
    return call(
        at, f"list_transform({{0}}, lambda bin_: {packed([back, 'bin_[2]'])})", [found], result
    )
