"""Dates and timestamps from their fields, and from counts since 1970."""

from collections.abc import Sequence

from ..errors import analysis_error
from ..expressions import Expr
from ..types import (
    DATE,
    INT,
    LONG,
    NULL,
    TIMESTAMP,
    TIMESTAMP_NTZ,
    DataType,
    DecimalType,
    IntegralType,
    NumericType,
    TimeType,
)
from .building import call, fail
from .clocks import EPOCH_DATE, floor_div
from .coercion import coerce, expect, unexpected
from .numeric import unscaled
from .query_clock import current_timezone
from .registry import Invocation, function
from .time_text import SECOND_US
from .zone_shifts import shifted

_UNITS = {"seconds": SECOND_US, "millis": 1000, "micros": 1}
_SECONDS = DecimalType(16, 6)
_OUT_OF_BOUNDS = "DATETIME_FIELD_OUT_OF_BOUNDS.WITHOUT_SUGGESTION"


def _exactly(at: Invocation, value: Expr, default: DataType, *kinds: type[DataType]) -> Expr:
    """An argument that Spark does not cast."""
    if value.type == NULL:
        return coerce(at.context, value, default)
    if not isinstance(value.type, kinds):
        raise unexpected(at, value, *kinds)
    return value


@function("unix_date")
def unix_date(at: Invocation, day: Expr) -> Expr:
    return call(at, f"{{0}} - {EPOCH_DATE}", (_exactly(at, day, DATE, type(DATE)),), INT)


@function("date_from_unix_date")
def date_from_unix_date(at: Invocation, days: Expr) -> Expr:
    return call(at, f"{EPOCH_DATE} + {{0}}", (expect(at, days, INT),), DATE, exact=True)


@function(*[f"unix_{unit}" for unit in _UNITS])
def unix_count(at: Invocation, moment: Expr) -> Expr:
    moment = _exactly(at, moment, TIMESTAMP, type(TIMESTAMP), type(TIMESTAMP_NTZ))
    unit = _UNITS[at.name.removeprefix("unix_")]
    sql = "epoch_us({0})" if unit == 1 else floor_div("epoch_us({0})", unit)
    return call(at, sql, (moment,), LONG, exact=True)


@function(*[f"timestamp_{unit}" for unit in _UNITS])
def from_count(at: Invocation, count: Expr) -> Expr:
    unit = _UNITS[at.name.removeprefix("timestamp_")]
    count = _exactly(at, count, LONG, NumericType if unit == SECOND_US else IntegralType)
    kind, nullable = count.type, count.nullable
    overflow = fail("DATETIME_OVERFLOW", "%s is too large for a timestamp.", "{0}")
    micros = f"CAST({{0}} AS BIGINT) * {unit}"
    if isinstance(kind, DecimalType):
        inexact = fail("ARITHMETIC_OVERFLOW", "%s seconds are not whole microseconds.", "{0}")
        micros = unscaled("CAST({0} AS DECIMAL(19,6))", DecimalType(19, 6), "BIGINT")
        micros = f"CASE WHEN {{0}} <> round({{0}}, 6) THEN {inexact} ELSE {micros} END"
    elif not isinstance(kind, IntegralType):
        micros, nullable = f"CAST(trunc(CAST({{0}} AS DOUBLE) * {unit}) AS BIGINT)", True
    if unit > 1 and kind != INT:
        most = (2**63 - 2) // unit
        micros = f"CASE WHEN abs(CAST({{0}} AS DOUBLE)) > {most} THEN {overflow} ELSE {micros} END"
    if not isinstance(kind, IntegralType | DecimalType):
        micros = f"CASE WHEN isfinite({{0}}) THEN {micros} END"
    return call(
        at, f"make_timestamptz({micros})", (count,), TIMESTAMP, nullable=nullable, exact=True
    )


def _valid_date(most_years: int) -> str:
    """A template for the date of the first three arguments, or null if there is none."""
    first = "make_date({0}, {1}, 1)"
    return (
        f"CASE WHEN {{0}} BETWEEN -{most_years} AND {most_years} AND {{1}} BETWEEN 1 AND 12 THEN "
        f"CASE WHEN {{2}} BETWEEN 1 AND day(last_day({first})) THEN {first} + ({{2}} - 1) END END"
    )


def _checked(at: Invocation, sql: str, fields: list[Expr], kind: DataType, failure: str) -> Expr:
    raises = at.ansi and not at.name.startswith("try_")
    if raises:
        given = " AND ".join(f"{{{position}}} IS NOT NULL" for position in range(len(fields)))
        sql = f"coalesce({sql}, CASE WHEN {given} THEN {failure} END)"
    return call(at, sql, fields, kind, nullable=None if raises else True, exact=True)


@function("make_date")
def make_date(at: Invocation, year: Expr, month: Expr, day: Expr) -> Expr:
    fields = [expect(at, field, INT) for field in (year, month, day)]
    failure = fail(_OUT_OF_BOUNDS, "%s is not a date.", "concat_ws('-', {0}, {1}, {2})")
    return _checked(at, _valid_date(5_800_000), fields, DATE, failure)


def _clock_of_fields(at: Invocation, given: tuple[Expr, ...]) -> Expr:
    fields = [*[expect(at, field, INT) for field in given[:5]], expect(at, given[5], _SECONDS)]
    micros = (
        f"epoch_us({_valid_date(290_000)}) + CAST({{3}} * 60 + {{4}} AS BIGINT) * {60 * SECOND_US} "
        f"+ {unscaled('{5}', _SECONDS, 'BIGINT')}"
    )
    in_range = "{3} BETWEEN 0 AND 23 AND {4} BETWEEN 0 AND 59 AND {5} BETWEEN 0 AND 60"
    written = "concat_ws('-', {0}, {1}, {2}) || ' ' || concat_ws(':', {3}, {4}, {5})"
    leap = fail("INVALID_FRACTION_OF_SECOND", "The second 60 cannot have a fraction: %s.", "{5}")
    failure = (
        f"CASE WHEN {{5}} > 60 AND {{5}} < 61 THEN {leap} "
        f"ELSE {fail(_OUT_OF_BOUNDS, '%s is not a timestamp.', written)} END"
    )
    sql = f"CASE WHEN {in_range} THEN make_timestamp({micros}) END"
    return _checked(at, sql, fields, TIMESTAMP_NTZ, failure)


def _make_timestamp_text(at: Invocation, args: Sequence[Expr]) -> str:
    name = at.name.removesuffix("_ltz") if len(args) < 6 else at.name
    shown = args[:6] if name == "try_make_timestamp" else args
    return f"{name}({', '.join(arg.text for arg in shown)})"


@function(
    *[f"{t}make_timestamp{kind}" for t in ("", "try_") for kind in ("", "_ltz", "_ntz")],
    text=_make_timestamp_text,
)
def make_timestamp(at: Invocation, first: Expr, *others: Expr) -> Expr:
    given, is_clock = (first, *others), at.name.endswith("_ntz")
    if len(given) == 1 and at.name.endswith("timestamp"):
        return coerce(at.context, expect(at, first, DATE), TIMESTAMP)
    counts = (2, 6) if is_clock else (2, 3, 6, 7)
    if len(given) not in counts:
        message = f"`{at.name}` takes {' or '.join(map(str, counts))} arguments, not {len(given)}."
        raise analysis_error("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", message)
    if len(given) < 6:
        args = expect(at, first, DATE), expect(at, others[0], TimeType)
        clock: Expr = call(at, "{0} + {1}", args, TIMESTAMP_NTZ, nullable=is_clock or None)
    else:
        clock = _clock_of_fields(at, given)
    if is_clock:
        return clock
    zone = given[-1] if len(given) in (3, 7) else current_timezone(at)
    return shifted(at, clock, zone, TIMESTAMP, to_clock=False)
