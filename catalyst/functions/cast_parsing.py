"""Casts from strings. DuckDB reads the usual forms, after a check that Spark would take them."""

import datetime as dt
import re
from decimal import Decimal

from ..types import (
    INT,
    LONG,
    STRING,
    AnsiIntervalType,
    BinaryType,
    BooleanType,
    DateType,
    DecimalType,
    FloatType,
    IntegralType,
    TimestampType,
    YearMonthIntervalType,
)
from .building import fail
from .cast_steps import MALFORMED, OUT_OF_RANGE, Casting, Mode, Recipe
from .numeric import bounds, to_decimal
from .rowwise import row_kernel
from .time_text import EPOCH, parse_date, parse_interval, parse_timestamp
from .zones import from_wall_clock

_BLANKS = r"[\x00-\x20\x7f]*"
_PLAIN_NUMBER = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)"
_NUMBER = rf"{_PLAIN_NUMBER}(?:[eE][+-]?[0-9]+)?"
# Only decimals take the digits of other scripts.
_DECIMAL = _NUMBER.replace("[0-9]", r"\d")
_DAY = r"\d\d\d\d-\d\d-\d\d"
_CLOCK = r"[ T]([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d\d?\d?\d?\d?\d?)?"
_TRUTHS = dict.fromkeys(("t", "true", "y", "yes", "1"), True)
_TRUTHS |= dict.fromkeys(("f", "false", "n", "no", "0"), False)


def _matches(pattern: str) -> str:
    return f"regexp_full_match({{0}}, '{pattern}')"


def _trimmed(pattern: str, suffix: str = "") -> str:
    """A template for the part that matches, or for '' if there is more than that and blanks."""
    return f"regexp_extract({{0}}, '^{_BLANKS}({pattern}){suffix}{_BLANKS}$', 1)"


def from_string(cast: Casting) -> Recipe:
    """To any atomic type."""
    target = cast.target
    match target:
        case BinaryType():
            return Recipe("encode({0})", str.encode)
        case DecimalType():
            return _to_decimal(cast, target)
        case AnsiIntervalType():
            return _to_interval(cast, target)
        case BooleanType():
            recipe = _to_boolean()
        case IntegralType():
            recipe = _to_integer(cast, target)
        case DateType():
            recipe = _to_date()
        case _ if target.typeName().startswith("timestamp"):
            recipe = _to_timestamp(cast)
        case _:
            recipe = _to_floating(cast)
    return recipe._replace(sql=cast.checked(recipe.sql, MALFORMED))


def _to_boolean() -> Recipe:
    branches = " ".join(f"WHEN '{word}' THEN {truth}" for word, truth in _TRUTHS.items())
    word = f"lower({_trimmed('[a-zA-Z01]+')})"
    return Recipe(f"invoke(lambda word_: CASE word_ {branches} END, {word})", _TRUTHS.get)


def _to_integer(cast: Casting, target: IntegralType) -> Recipe:
    least, most = bounds(target)

    def fold(text: str) -> int | None:
        return int(text) if re.fullmatch("-?[0-9]+", text) and least <= int(text) <= most else None

    unusual = cast.attempted(_trimmed("[+-]?[0-9]+"))
    if cast.mode is Mode.LEGACY:  # A fraction is dropped.
        unusual = cast.attempted(_trimmed("[+-]?[0-9]+", r"(?:\.[0-9]*)?"))
        only_fraction = _matches(rf"{_BLANKS}[+-]?\.[0-9]*{_BLANKS}")
        unusual = f"CASE WHEN {only_fraction} THEN {cast.typed('0')} ELSE {unusual} END"
    usual = f"CAST({cast.attempted('{0}')} AS VARCHAR) = {{0}}"
    return Recipe(f"CASE WHEN {usual} THEN {cast.attempted('{0}')} ELSE {unusual} END", fold)


def _to_floating(cast: Casting) -> Recipe:
    def fold(text: str) -> float | None:
        known = re.fullmatch(f"{_NUMBER}|-?(?i:inf|infinity)|(?i:nan)", text)
        return float(text) if known and not isinstance(cast.target, FloatType) else None

    number = cast.attempted(_trimmed(_NUMBER, "[dDfF]?"))
    special = cast.attempted(_trimmed("[+-]?(?i:inf|infinity)|(?i:nan)|[+-]NaN"))
    usual = f"WHEN {_matches(_NUMBER)} THEN {cast.attempted('{0}')}"
    return Recipe(f"CASE {usual} ELSE coalesce({number}, {special}) END", fold)


def _parse_decimal(target: DecimalType, text: str) -> Decimal | None:
    found = re.fullmatch(f"{_BLANKS}({_DECIMAL}){_BLANKS}", text)
    try:
        return to_decimal(target, Decimal(found[1])) if found else None
    except ArithmeticError:  # An exponent of twenty digits.
        return None


def _to_decimal(cast: Casting, target: DecimalType) -> Recipe:
    is_number = _matches(_BLANKS + _DECIMAL.replace(r"\d", r"\p{{Nd}}") + _BLANKS)
    attempt = f"CASE WHEN {_matches(_PLAIN_NUMBER)} THEN {cast.attempted('{0}')} "
    attempt += f"WHEN {is_number} THEN {{kernel}}({{0}}) END"
    is_huge = f"{is_number} AND abs(TRY_CAST({{0}} AS DOUBLE)) > 1e38"
    failure = f"CASE WHEN {is_huge} THEN {cast.failure('NUMERIC_OUT_OF_SUPPORTED_RANGE')} "
    failure += f"WHEN {is_number} THEN {cast.failure(OUT_OF_RANGE)} "
    failure += f"ELSE {cast.failure(MALFORMED)} END"
    return Recipe(
        cast.or_else(attempt, failure),
        lambda text: _parse_decimal(target, text),
        row_kernel(_parse_decimal, (target,), (STRING,), target),
    )


def _fold_date(text: str) -> dt.date | None:
    days = parse_date(text)
    return None if days is None else EPOCH + dt.timedelta(days)


def _to_date() -> Recipe:
    usual = f"WHEN {_matches(_DAY + '([ T].*)?')} THEN TRY_CAST(left({{0}}, 10) AS DATE)"
    unusual = r"WHEN regexp_matches({0}, '\d\d\d\d') THEN DATE '1970-01-01' + {kernel}({0})"
    return Recipe(
        f"CASE {usual} {unusual} END", _fold_date, row_kernel(parse_date, (), (STRING,), INT)
    )


def _to_timestamp(cast: Casting) -> Recipe:
    zone = cast.context.zone if isinstance(cast.target, TimestampType) else None
    make = "make_timestamptz" if zone else "make_timestamp"
    local = "TRY_CAST({0} AS TIMESTAMP)"
    if zone:
        local = from_wall_clock(cast.context, local)
    in_utc = f"{make}(epoch_us(TRY_CAST(rtrim({{0}}, 'Z') AS TIMESTAMP)))"
    sql = (
        f"CASE WHEN {_matches(f'{_DAY}({_CLOCK})?')} THEN {local} "
        f"WHEN {_matches(f'{_DAY}{_CLOCK}Z')} THEN {in_utc} "
        f"WHEN regexp_matches({{0}}, '[0-9]') THEN {make}({{kernel}}({{0}})) END"
    )
    kernel = row_kernel(parse_timestamp, (zone,), (STRING,), LONG)
    return Recipe(sql, lambda text: parse_timestamp(zone, text), kernel)


def _to_interval(cast: Casting, target: AnsiIntervalType) -> Recipe:
    in_months = isinstance(target, YearMonthIntervalType)
    condition = "INVALID_INTERVAL_FORMAT.UNMATCHED_FORMAT_STRING"
    message = f"'%s' is not an {target.simpleString().upper()}."
    failure = fail(condition if in_months else f"{condition}_WITH_NOTICE", message, "{0}")
    if cast.mode is Mode.LEGACY:
        cast = cast._replace(mode=Mode.ANSI)
    return Recipe(
        cast.or_else("{kernel}({0})", failure),
        lambda text: parse_interval(target, text),
        row_kernel(parse_interval, (target,), (STRING,), INT if in_months else LONG),
    )
