"""Casts among dates, timestamps and intervals, and between them and numbers."""

import datetime as dt
from collections.abc import Callable
from typing import Any

from ..types import (
    LONG,
    AnsiIntervalType,
    BooleanType,
    DataType,
    DateType,
    DecimalType,
    DoubleType,
    FloatType,
    IntegralType,
    TimestampType,
)
from .cast_numbers import saturated
from .cast_steps import MALFORMED, OUT_OF_RANGE, OVERFLOW, Casting, Mode, Recipe
from .numeric import rescaled
from .time_text import DAY_US, EPOCH, SECOND_US, field_units, wall_to_instant
from .zones import find_zone, from_wall_clock, to_wall_clock

_SECONDS = DecimalType(19, 6)
# The last whole second that DuckDB has a timestamp for.
_MOST_SECONDS = 9_223_372_036_854


def between_datetimes(cast: Casting) -> Recipe:
    """DATE, TIMESTAMP and TIMESTAMP_NTZ meet on the session's wall clock."""
    wall = "CAST({0} AS TIMESTAMP)"
    if isinstance(cast.source, TimestampType):
        wall = to_wall_clock(cast.context, "{0}")
    if isinstance(cast.target, TimestampType):
        return Recipe(from_wall_clock(cast.context, wall), _folder(cast.context.zone))
    folds = isinstance(cast.source, DateType)
    return Recipe(cast.typed(wall), _folder("UTC") if folds else None)


def _folder(zone: str) -> Callable[[Any], int | None]:
    def fold(value: dt.date | int) -> int | None:
        wall_us = value if isinstance(value, int) else (value - EPOCH).days * DAY_US
        rules = find_zone(zone)
        return wall_to_instant(wall_us, rules) if rules else None

    return fold


def number_to_timestamp(cast: Casting) -> Recipe:
    """A number counts seconds since 1970."""
    source = cast.source
    if isinstance(source, BooleanType):
        micros = "CAST({0} AS BIGINT)"
    elif isinstance(source, FloatType | DoubleType):
        whole = f"trunc(CAST({{0}} AS DOUBLE) * {SECOND_US})"
        if cast.mode is Mode.LEGACY:
            micros = f"CASE WHEN isfinite({{0}}) THEN {saturated(whole, LONG)} END"
        else:
            failure = f"CASE WHEN isfinite({{0}}) THEN {cast.failure(OVERFLOW)} "
            failure += f"ELSE {cast.failure(MALFORMED)} END"
            micros = cast.or_else(f"TRY_CAST({whole} AS BIGINT)", failure)
    else:
        seconds = "trunc({0}, 6)" if isinstance(source, DecimalType) else "{0}"
        scaled = f"TRY_CAST({seconds} AS DECIMAL(31,6)) * {SECOND_US}::DECIMAL(7,0)"
        in_range = f"abs(CAST({{0}} AS DOUBLE)) <= {_MOST_SECONDS}"
        micros = cast.checked(
            f"CASE WHEN {in_range} THEN TRY_CAST({scaled} AS BIGINT) END", OVERFLOW
        )
        if isinstance(source, IntegralType) and source.bits < 64:
            micros = f"CAST({{0}} AS BIGINT) * {SECOND_US}"
    return Recipe(f"make_timestamptz({micros})")


def timestamp_to_number(cast: Casting) -> Recipe:
    """Seconds since 1970, rounded down for an integer."""
    target, micros = cast.target, "epoch_us({0})"
    if isinstance(target, BooleanType):
        return Recipe(f"{micros} <> 0")
    if isinstance(target, IntegralType):
        seconds = f"({micros} // {SECOND_US} - CAST({micros} % {SECOND_US} < 0 AS BIGINT))"
        if target == LONG:
            return Recipe(seconds)
        return Recipe(cast.checked(cast.attempted(seconds), OVERFLOW))
    if isinstance(target, DecimalType):
        return Recipe(cast.checked(cast.attempted(rescaled(micros, _SECONDS)), OUT_OF_RANGE))
    return Recipe(cast.typed(f"CAST({micros} AS DOUBLE) / {SECOND_US}"))


def _last_unit(kind: DataType) -> int:
    assert isinstance(kind, AnsiIntervalType)
    return field_units(kind)[kind.endField]


def between_intervals(cast: Casting) -> Recipe:
    """What is finer than the last field is dropped."""
    unit = _last_unit(cast.target)
    if unit == SECOND_US or unit <= _last_unit(cast.source):
        return Recipe(cast.plain, int)
    return Recipe(cast.typed(f"{{0}} - {{0}} % {unit}"))


def _always_checked(cast: Casting) -> Casting:
    return cast._replace(mode=Mode.ANSI) if cast.mode is Mode.LEGACY else cast


def interval_to_number(cast: Casting) -> Recipe:
    """The number of the interval's last field."""
    cast, unit = _always_checked(cast), _last_unit(cast.source)
    count = f"{{0}} // {unit}"
    if not isinstance(cast.target, DecimalType):
        return Recipe(cast.checked(cast.attempted(count), OVERFLOW))
    count = rescaled("{0}", _SECONDS) if unit == SECOND_US else count
    return Recipe(cast.checked(cast.attempted(count), OUT_OF_RANGE))


def number_to_interval(cast: Casting) -> Recipe:
    """So many of the interval's last field."""
    cast, unit = _always_checked(cast), _last_unit(cast.target)
    scale = min(cast.source.scale, 13) if isinstance(cast.source, DecimalType) else 0
    count = f"CAST(TRY_CAST({{0}} AS DECIMAL({14 + scale},{scale})) AS DECIMAL(38,{scale}))"
    return Recipe(cast.checked(cast.attempted(f"{count} * {unit}::DECIMAL(11,0)"), OVERFLOW))
