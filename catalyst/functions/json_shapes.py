"""The type of JSON values, as Spark infers it.

While it is being found it is a shape, which can grow in place: a dict for a struct, a list of one
shape for an array, and otherwise a type. `NULL` is what nothing is known of yet.
"""

import functools
import re
from decimal import Decimal
from typing import Any

from .. import types as t
from .json_atoms import time_rule
from .json_options import JsonOptions
from .json_text import Fraction
from .numeric import MAX_PRECISION, as_decimal, whole_digits

Shape = Any
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,9})?")


def shape_of(value: Any, options: JsonOptions) -> Shape:
    """The shape of one value."""
    match value:
        case None | "":
            return t.NULL
        case tuple():
            fields: dict[str, Shape] = {}
            for key, part in value:
                fields[key] = merged(fields.get(key, t.NULL), shape_of(part, options))
            return fields
        case list():
            return [functools.reduce(merged, (shape_of(each, options) for each in value), t.NULL)]
        case str() if type(value) is not Fraction:
            return _type_of_string(value, options)
        case _ if options.primitives_as_string:
            return t.STRING
        case bool():
            return t.BOOLEAN
        case int() if -(2**63) <= value < 2**63:
            return t.LONG
    is_exact = isinstance(value, int) or options.prefers_decimal
    return (_decimal_type(str(value)) if is_exact else None) or t.DOUBLE


def _decimal_type(text: str) -> t.DecimalType | None:
    if not _NUMBER.fullmatch(text):
        return None
    _, digits, exponent = Decimal(text).as_tuple()
    scale = -int(exponent)
    precision = max(len(digits), scale)
    return t.DecimalType(precision, scale) if scale >= 0 and precision <= MAX_PRECISION else None


def _type_of_string(text: str, options: JsonOptions) -> t.DataType:
    if options.prefers_decimal and (kind := _decimal_type(digits := text.replace(",", ""))):
        # Spark takes a string such as "0.01", with fewer digits than its scale, for text.
        return kind if len(Decimal(digits).as_tuple().digits) >= kind.scale else t.STRING
    if options.infers_timestamps:
        read = time_rule(t.TIMESTAMP, options._replace(falls_back=False))
        return t.STRING if read(text) is None else t.TIMESTAMP
    return t.STRING


def merged(left: Shape, right: Shape) -> Shape:
    """A shape that holds both. It is made of their parts, so neither may be used again."""
    if isinstance(left, dict) and isinstance(right, dict):
        for name, part in right.items():
            left[name] = merged(left[name], part) if name in left else part
        return left
    if isinstance(left, list) and isinstance(right, list):
        return [merged(left[0], right[0])]
    if left is right or isinstance(right, t.NullType):
        return left
    if isinstance(left, t.NullType) or left == right:
        return right
    if isinstance(left, t.NumericType) and isinstance(right, t.NumericType):
        return wider_number(left, right)
    return t.STRING


def wider_number(left: t.DataType, right: t.DataType) -> t.DataType:
    """The type for numbers of two different types."""
    if not {t.DOUBLE, t.FLOAT}.isdisjoint((left, right)):
        return t.DOUBLE
    both = as_decimal(left), as_decimal(right)
    scale = max(each.scale for each in both)
    precision = max(map(whole_digits, both)) + scale
    return t.DecimalType(precision, scale) if precision <= MAX_PRECISION else t.DOUBLE


def final_type(shape: Shape, options: JsonOptions) -> t.DataType | None:
    """What had only nulls is a string, and what had only empty objects is left out."""
    if isinstance(shape, list):
        element = final_type(shape[0], options)
        return None if element is None else t.ArrayType(element)
    if isinstance(shape, dict):
        parts = [(name, final_type(shape[name], options)) for name in sorted(shape, key=java_order)]
        fields = [t.StructField(name, part) for name, part in parts if name and part is not None]
        return t.StructType(fields) if fields else None
    if isinstance(shape, t.NullType):
        return None if options.drops_null_fields else t.STRING
    assert isinstance(shape, t.DataType)
    return shape


def java_order(name: str) -> bytes:
    """A key that sorts names as Java does."""
    return name.encode("utf-16-be", "surrogatepass")
