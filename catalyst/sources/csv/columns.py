"""Columns of text as columns of a type.

Arrow casts a column whose values are all plain, DuckDB reads the plain values of a mixed one and
those in patterns, and the rules in `values.py` decide the rest.
"""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ... import types as t
from ...codegen.values import duck_type
from ...context import Context
from ...execution.layout import arrow_type
from ...functions.building import in_template
from ...functions.numeric import MAX_PRECISION
from ...functions.pattern_reading import plain_reading
from ...functions.zones import fixed_offset_us, from_wall_clock
from .arrays import characters, string, strings
from .options import Spelling
from .values import NUMBER, PLAIN_NUMBER, doubtful_numbers, parser_of

# Python is through this many values before DuckDB has planned a statement.
_FEW_VALUES = 200
_DAY = r"\d{4}-\d\d-\d\d"
_CLOCK = r"[ T]([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,6})?"
_ZONED = rf"{_DAY}{_CLOCK}(Z|[+-](0\d|1[0-7]):?[0-5]\d)"


def converted(texts: Any, kind: t.DataType, spelling: Spelling) -> Any:
    """The values of some texts, with a null for each that does not fit."""
    if isinstance(kind, t.StringType | t.BinaryType):
        return texts.cast(arrow_type(kind))
    values = plain_values(texts, kind, spelling)
    if values is not None and values.null_count == texts.null_count:
        return values
    if values is not None:
        texts = pc.if_else(values.is_null(), texts, string(None))
    distinct, parse = texts.dictionary_encode(), parser_of(kind, spelling)
    parsed = map(parse, distinct.dictionary.to_pylist())
    others, target = strings([None if v is None else str(v) for v in parsed]), arrow_type(kind)
    if isinstance(kind, t.DatetimeType):
        others = others.cast(pa.int32() if kind == t.DATE else pa.int64())
    others = others.cast(target).take(distinct.indices)
    return others if values is None else pc.coalesce(values, others)


def plain_values(texts: Any, kind: t.DataType, spelling: Spelling) -> Any | None:
    """The values that need no Python, with nulls for the others; or None for no such value."""
    if texts.null_count == len(texts):
        return pa.nulls(len(texts), arrow_type(kind))
    if isinstance(kind, t.FloatType | t.DoubleType):
        words = spelling.nan, spelling.infinity, spelling.minus_infinity
        if any(parser_of(t.DecimalType(38), spelling)(word) for word in words):
            return None
    if isinstance(kind, t.DecimalType) and spelling.has_decimal_comma:
        return None
    doubtful = isinstance(kind, t.FractionalType) and doubtful_numbers(spelling)
    if doubtful:
        texts = pc.if_else(pc.match_substring_regex(texts, doubtful), string(None), texts)
    try:
        if (values := _cast(texts, kind, spelling)) is not None:
            return values
    except pa.ArrowInvalid:
        pass
    template = _template(kind, spelling) if len(texts) - texts.null_count > _FEW_VALUES else None
    return None if template is None else _computed(template, texts).cast(arrow_type(kind))


def _cast(texts: Any, kind: t.DataType, spelling: Spelling) -> Any | None:
    """Arrow also reads hexadecimal, `inf`, `1` as true and more, so those are kept from it."""

    def has_only(allowed: bytes) -> bool:
        return not characters(texts).to_pybytes().translate(None, allowed)

    match kind:
        case t.IntegralType():
            is_safe = has_only(b"0123456789-")
        case t.FloatType() | t.DoubleType():
            is_safe = has_only(b"0123456789.-eE")
        case t.DecimalType():
            # Arrow's digits wrap around if they outgrow 128 bits as it scales them.
            longest = pc.max(pc.binary_length(texts)).as_py() or 0
            is_safe = has_only(b"0123456789.-") and longest + kind.scale <= MAX_PRECISION
        case t.BooleanType():
            is_safe = has_only(b"truefalsTRUEFALS")
        case t.DatetimeType() if spelling.pattern(kind) is not None:
            is_safe = kind == t.DATE and spelling.pattern(kind) == "yyyy-MM-dd"
        case t.TimestampType():
            return _instants(texts, spelling.zone)
        case _:
            is_safe = isinstance(kind, t.DatetimeType)
    return texts.cast(arrow_type(kind)) if is_safe else None


def _instants(texts: Any, zone: str) -> Any | None:
    if pc.match_substring_regex(texts.drop_null()[:1], f"^{_ZONED}$").true_count:
        is_zoned = pc.all(pc.match_substring_regex(texts, f"^{_ZONED}$")).as_py()
        return texts.cast(arrow_type(t.TIMESTAMP)) if is_zoned else None
    clocks = texts.cast(arrow_type(t.TIMESTAMP_NTZ))
    if fixed_offset_us(zone) != 0:
        if len(texts) <= _FEW_VALUES:
            return None
        clocks = _computed(from_wall_clock(Context(zone=zone), "{0}"), clocks)
    return clocks.cast(arrow_type(t.TIMESTAMP))


def _template(kind: t.DataType, spelling: Spelling) -> str | None:
    context, is_instant = Context(zone=spelling.zone), kind == t.TIMESTAMP

    def attempt(shape: str, target: t.DataType = kind) -> str:
        is_plain = f"regexp_full_match({{0}}, {in_template(shape)})"
        return f"CASE WHEN {is_plain} THEN TRY_CAST({{0}} AS {duck_type(target)}) END"

    if (pattern := spelling.pattern(kind)) is not None:
        reading = plain_reading(context, "{0}", pattern, zoned=is_instant)
        return reading and f"CAST({reading} AS {duck_type(kind)})"
    match kind:
        case t.IntegralType():
            return attempt("-?[0-9]+")
        case t.DoubleType() | t.FloatType():
            return attempt(f" *{NUMBER} *")
        case t.DecimalType():
            return attempt(PLAIN_NUMBER)
        case t.DateType():
            return attempt(_DAY)
        case t.DatetimeType():
            clock = attempt(f"{_DAY}({_CLOCK})?", t.TIMESTAMP_NTZ)
            if is_instant:
                return f"coalesce({from_wall_clock(context, clock)}, {attempt(_ZONED)})"
            return clock
    return None


def _computed(template: str, column: Any) -> Any:
    from ...execution.database import connect

    with connect() as connection:
        connection.register("texts", pa.Table.from_arrays([column], ["c0"]))
        result = connection.sql(f"SELECT {template.format('c0')} FROM texts").to_arrow_table()
    return result.column(0).combine_chunks()
