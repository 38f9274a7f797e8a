"""Intervals that keep months, days and microseconds apart, as `make_interval` gives them."""

from collections.abc import Sequence

from ..codegen.values import duck_type
from ..errors import analysis_error
from ..expressions import Call, Expr, Literal
from ..types import DOUBLE, INT, LONG, CalendarIntervalType, DecimalType
from .building import call, fail
from .cast_numbers import saturated
from .clocks import UNIT_MICROS
from .coercion import expect
from .nested import packed, unless_null
from .numeric import unscaled, wrapped
from .registry import OWN_TEXT, Invocation, function

SECONDS = DecimalType(18, 6)
_PART_TYPES = INT, INT, LONG


def interval_parts(at: Invocation, interval: Expr) -> list[Expr]:
    """The months, the days and the microseconds."""
    return [
        call(at, f"struct_extract({{0}}, 'f{position}')", (interval,), kind, exact=True)
        for position, kind in enumerate(_PART_TYPES)
    ]


def _of_parts(at: Invocation, parts: Sequence[str], args: Sequence[Expr], *, raises: bool) -> Call:
    """An interval from templates of wide integers. One that does not fit raises or wraps around."""
    failure = fail("ARITHMETIC_OVERFLOW", "The interval is too long.")
    fitted = [
        f"coalesce(TRY_CAST({part} AS {duck_type(kind)}), {failure})"
        if raises
        else wrapped(part, kind)
        for part, kind in zip(parts, _PART_TYPES, strict=True)
    ]
    return call(at, unless_null(args, packed(fitted)), args, CalendarIntervalType())


def _wide(argument: int, position: int) -> str:
    return f"CAST(struct_extract({{{argument}}}, 'f{position}') AS HUGEINT)"


def combine_calendar_intervals(at: Invocation, symbol: str, left: Expr, right: Expr) -> Expr:
    """The sum or the difference, part by part."""
    parts = [f"{_wide(0, n)} {symbol} {_wide(1, n)}" for n in range(3)]
    return _of_parts(at, parts, (left, right), raises=at.ansi)


def negate_calendar_interval(at: Invocation, interval: Expr) -> Expr:
    """Each part with the other sign."""
    return _of_parts(at, [f"-{_wide(0, n)}" for n in range(3)], (interval,), raises=at.ansi)


def scale_calendar_interval(at: Invocation, symbol: str, interval: Expr, number: Expr) -> Expr:
    """A product or a quotient. A part of a month is dropped, and a part of a day becomes time."""
    args = interval, expect(at, number, DOUBLE)
    months, days, micros = (f"(CAST({_wide(0, n)} AS DOUBLE) {symbol} {{1}})" for n in range(3))
    whole_months, whole_days = (saturated(f"trunc({each})", LONG) for each in (months, days))
    if not at.ansi:
        whole_months, whole_days = (saturated(f"trunc({each})", INT) for each in (months, days))
    time = saturated(
        f"floor({micros} + {UNIT_MICROS['DAY']} * ({days} - {whole_days}) + 0.5)", LONG
    )
    result = _of_parts(at, (whole_months, whole_days, time), args, raises=at.ansi)
    if symbol == "/":
        by_zero = fail("INTERVAL_DIVIDED_BY_ZERO", "Division by zero.") if at.ansi else "NULL"
        sql = f"CASE WHEN {{1}} = 0 AND {{0}} IS NOT NULL THEN {by_zero} ELSE {result.sql} END"
        result = result.changed(sql=sql)
    name = "multiply_interval" if symbol == "*" else "divide_interval"
    return result.changed(text=f"{name}({interval.text}, {number.text})", nullable=True)


@function("make_interval", "try_make_interval", text=OWN_TEXT)
def make_interval(at: Invocation, *given: Expr) -> Expr:
    if len(given) > 7:
        message = f"`{at.name}` takes 0 to 7 arguments, not {len(given)}."
        raise analysis_error("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", message)
    zeros: list[Expr] = [Literal(0, INT, text=text) for text in (*"000000", "0.000000")]
    *wholes, seconds = list(given) + zeros[len(given) :]
    args = [*[expect(at, arg, INT) for arg in wholes], expect(at, seconds, SECONDS)]
    months = "TRY_CAST(CAST({0} AS BIGINT) * 12 + {1} AS INTEGER)"
    days = "TRY_CAST(CAST({2} AS BIGINT) * 7 + {3} AS INTEGER)"
    minutes = "(CAST({4} AS HUGEINT) * 60 + {5})"
    micros = f"TRY_CAST({minutes} * {UNIT_MICROS['MINUTE']} + {unscaled('{6}', SECONDS)} AS BIGINT)"
    raises, kind = at.ansi and at.name == "make_interval", CalendarIntervalType()
    sql = (
        f"CASE WHEN {' AND '.join(f'{part} IS NOT NULL' for part in (months, days, micros))} "
        f"THEN struct_pack(f0 := {months}, f1 := {days}, f2 := {micros})"
    )
    if raises:
        present = " AND ".join(f"{{{position}}} IS NOT NULL" for position in range(len(args)))
        sql += f" WHEN {present} THEN {fail('ARITHMETIC_OVERFLOW', 'The interval is too long.')}"
    result = call(at, f"{sql} END", args, kind, nullable=None if raises else True)
    return result.changed(text=f"{at.name}({', '.join(arg.text for arg in args)})")
