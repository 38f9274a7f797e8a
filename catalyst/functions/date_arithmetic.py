"""Moving dates and timestamps, and the distances between them."""

import calendar
import datetime as dt

from ..errors import analysis_error
from ..expressions import Expr, Literal
from ..types import (
    BOOLEAN,
    BYTE,
    DATE,
    DOUBLE,
    INT,
    LONG,
    NULL,
    SHORT,
    STRING,
    TIMESTAMP,
    TIMESTAMP_NTZ,
    AnsiIntervalType,
    CalendarIntervalType,
    DatetimeType,
    DayTimeIntervalType,
    TimeType,
    YearMonthIntervalType,
)
from .building import call, fail
from .calendar_intervals import combine_calendar_intervals, interval_parts
from .clocks import UNIT_MICROS, any_timestamp, clock_moved, from_micros, is_steady, on_wall_clock
from .coercion import coerce, expect, unexpected
from .constants import constant_value
from .intervals import DAY_TIME, combine_intervals
from .operands import wrong_operands
from .patterns import WEEKDAYS
from .registry import OWN_TEXT, Invocation, function
from .rowwise import literal_of, null_safe
from .time_text import DAY_US, SECOND_US
from .times_of_day import between_times, move_time

_DAYS = DayTimeIntervalType(DayTimeIntervalType.DAY)
_TIMESTAMPS = (TIMESTAMP, TIMESTAMP_NTZ)
_SIGNS = {"+": 1, "-": -1}
_UNIT_MONTHS = {"YEAR": 12, "QUARTER": 3, "MONTH": 1}


def _months_later(day: dt.date, months: int) -> dt.date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return dt.date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))


def _add_days(at: Invocation, symbol: str, day: Expr, count: Expr, unit: int = 1) -> Expr:
    days = "{1}" if unit == 1 else f"{{1}} // {unit}"
    fold = null_safe(lambda start, n: start + dt.timedelta(_SIGNS[symbol] * n // unit))
    sql = f"{{0}} {symbol} CAST({days} AS INTEGER)"
    return call(at, sql, (day, count), DATE, exact=True, fold=fold)


def _add_months(at: Invocation, symbol: str, start: Expr, months: Expr) -> Expr:
    if start.type == DATE:
        fold = null_safe(lambda day, count: _months_later(day, _SIGNS[symbol] * count))
        return call(at, f"{{0}} {symbol} to_months({{1}})", (start, months), DATE, fold=fold)
    sql = clock_moved(at.context, "{0}", start.type, f"(clock_ {symbol} to_months({{1}}))")
    return call(at, sql, (start, months), start.type, exact=True)


def _add_micros(
    at: Invocation, symbol: str, start: Expr, micros: Expr, *, by_days: bool = True
) -> Expr:
    """With `by_days`, whole days move the wall clock, and only the rest moves the instant."""
    kind, known = start.type, literal_of(micros)
    base, rest, fold = "{0}", "{1}", None
    if not by_days or is_steady(at.context, kind) or (known and abs(known.value or 0) < DAY_US):
        fold = null_safe(lambda moment, count: _in_range(moment + _SIGNS[symbol] * count))
    else:
        move = f"(clock_ {symbol} to_days(CAST({{1}} // {DAY_US} AS INTEGER)))"
        base, rest = clock_moved(at.context, "{0}", kind, move), f"{{1}} % {DAY_US}"
    sql = from_micros(f"epoch_us({base}) {symbol} {rest}", kind)
    return call(at, sql, (start, micros), kind, exact=True, fold=fold)


def _in_range(micros: int) -> int:
    if micros.bit_length() > 62:
        raise OverflowError
    return micros


def _add_calendar_interval(at: Invocation, symbol: str, start: Expr, interval: Expr) -> Expr:
    months, days, micros = interval_parts(at, interval)
    if start.type == DATE and at.ansi:
        failure = fail(
            "INVALID_INTERVAL_WITH_MICROSECONDS_ADDITION", "A date can only move by whole days."
        )
        days = call(at, f"CASE WHEN {{1}} <> 0 THEN {failure} ELSE {{0}} END", (days, micros), INT)
        return _add_days(at, symbol, _add_months(at, symbol, start, months), days)
    moved = _add_months(at, symbol, any_timestamp(at, start), months)
    moved = _add_micros(at, symbol, moved, call(at, f"{{0}} * {DAY_US}", (days,), LONG))
    moved = _add_micros(at, symbol, moved, micros, by_days=False)
    return coerce(at.context, moved, DATE) if start.type == DATE else moved


def _shifted(at: Invocation, symbol: str, start: Expr, by: Expr) -> Expr:
    """Anything but an interval, plus or minus an interval."""
    context, text = at.context, f"{start.text} {symbol} {by.text}"
    if isinstance(by.type, YearMonthIntervalType):
        if not isinstance(start.type, DatetimeType):
            raise wrong_operands(Invocation(symbol, context, at.origin), start, by)
        return _add_months(at, symbol, start, by).changed(text=text)
    if isinstance(start.type, TimeType) and isinstance(by.type, DayTimeIntervalType):
        return move_time(at, symbol, start, by).changed(text=text)
    if start.type == DATE and by.type == _DAYS:
        days = f"extractansiintervaldays({by.text})"
        text = f"date_add({start.text}, {days if symbol == '+' else f'(- {days})'})"
        return _add_days(at, symbol, start, by, DAY_US).changed(text=text)
    if isinstance(by.type, CalendarIntervalType):
        if start.type == by.type:
            return combine_calendar_intervals(at, symbol, start, by).changed(text=f"({text})")
        moved = _add_calendar_interval(at, symbol, start, by)
    else:
        moved = _add_micros(at, symbol, any_timestamp(at, start), by)
    return (coerce(context, moved, STRING) if start.type == STRING else moved).changed(text=text)


def _day_count(at: Invocation, count: Expr) -> Expr:
    if count.type == STRING and count.is_constant:
        text = constant_value(count, "The number of days")
        if not at.ansi and text is not None and not text.strip().lstrip("+-").isdecimal():
            message = f"The second argument of `{at.name}` must be an integer."
            raise analysis_error("SECOND_FUNCTION_ARGUMENT_NOT_INTEGER", message)
    elif count.type not in (INT, SHORT, BYTE, NULL) and not (at.ansi and count.type == STRING):
        raise unexpected(at, count, INT, SHORT, BYTE)
    return coerce(at.context, count, INT)


def _by_days(at: Invocation, symbol: str, day: Expr, count: Expr) -> Expr:
    name = "date_add" if symbol == "+" else "date_sub"
    at = Invocation(name, at.context, at.origin)
    if count.type == STRING:
        raise unexpected(at, count, INT, SHORT, BYTE)
    return date_add(at, day, count).changed(text=f"{name}({day.text}, {count.text})")


def _are_intervals(left: Expr, right: Expr) -> bool:
    types = left.type, right.type
    return all(isinstance(kind, AnsiIntervalType) or kind == NULL for kind in types) and (
        NULL in types or type(left.type) is type(right.type)
    )


@function("datetime_plus_", text=OWN_TEXT)
def datetime_plus(at: Invocation, left: Expr, right: Expr) -> Expr:
    at = Invocation("+", at.context, at.origin)
    if _are_intervals(left, right):
        return combine_intervals(at, "+", left, right)
    if NULL in (left.type, right.type):
        left, right = (
            coerce(at.context, side, DAY_TIME) if side.type == NULL else side
            for side in (left, right)
        )
    for family in (CalendarIntervalType, DayTimeIntervalType, YearMonthIntervalType):
        for start, by in ((left, right), (right, left)):
            if isinstance(by.type, family):
                return _shifted(at, "+", start, by)
    for start, by in ((left, right), (right, left)):
        if start.type == DATE:
            return _by_days(at, "+", start, by)
    raise _no_sum(at, left, right)


def _no_sum(at: Invocation, left: Expr, right: Expr) -> Exception:
    if at.ansi and left.type == STRING:
        left = coerce(at.context, left, right.type)
    if at.ansi and right.type == STRING:
        right = coerce(at.context, right, left.type)
    return wrong_operands(at, left, right)


@function("datetime_minus_", text=OWN_TEXT)
def datetime_minus(at: Invocation, left: Expr, right: Expr) -> Expr:
    at = Invocation("-", at.context, at.origin)
    if _are_intervals(left, right):
        return combine_intervals(at, "-", left, right)
    if isinstance(right.type, AnsiIntervalType | CalendarIntervalType):
        return _shifted(at, "-", left, right)
    text = f"({left.text} - {right.text})"
    if isinstance(left.type, TimeType) and isinstance(right.type, TimeType):
        return between_times(at, left, right).changed(text=text[1:-1])
    if left.type in _TIMESTAMPS or right.type in _TIMESTAMPS:
        sql = "epoch_us({0}) - epoch_us({1})"
        return call(at, sql, _wall_clocks(at, left, right), DAY_TIME, exact=True).changed(text=text)
    reads_as_date = right.type == NULL or (at.ansi and right.type == STRING)
    if right.type == DATE or (left.type == DATE and reads_as_date):
        days = [expect(at, side, DATE) for side in (left, right)]
        fold = null_safe(lambda end, start: (end - start).days * DAY_US)
        return call(at, f"({{0}} - {{1}}) * {DAY_US}", days, _DAYS, fold=fold).changed(text=text)
    if left.type == DATE:
        return _by_days(at, "-", left, right)
    raise wrong_operands(at, left, right)


def _wall_clocks(at: Invocation, *values: Expr) -> list[Expr]:
    for value in values:
        if value.type == STRING and not at.ansi:
            raise unexpected(at, value, TIMESTAMP, TIMESTAMP_NTZ)
    kind = TIMESTAMP_NTZ if any(value.type == TIMESTAMP_NTZ for value in values) else TIMESTAMP
    return [on_wall_clock(at, expect(at, value, kind)) for value in values]


@function("dateadd", text="date_add({0}, {1})")
@function("date_add", "date_sub")
def date_add(at: Invocation, day: Expr, count: Expr) -> Expr:
    symbol = "-" if at.name == "date_sub" else "+"
    return _add_days(at, symbol, expect(at, day, DATE), _day_count(at, count))


@function("datediff", "date_diff")
def datediff(at: Invocation, end: Expr, start: Expr) -> Expr:
    fold = null_safe(lambda later, earlier: (later - earlier).days)
    return call(at, "{0} - {1}", (expect(at, end, DATE), expect(at, start, DATE)), INT, fold=fold)


@function("add_months")
def add_months(at: Invocation, day: Expr, months: Expr) -> Expr:
    return _add_months(at, "+", expect(at, day, DATE), expect(at, months, INT))


@function("last_day")
def last_day(at: Invocation, day: Expr) -> Expr:
    return call(at, "last_day({0})", (expect(at, day, DATE),), DATE, exact=True)


@function("next_day")
def next_day(at: Invocation, day: Expr, weekday: Expr) -> Expr:
    cases = " ".join(
        f"WHEN '{spelling}' THEN {number}"
        for number, name in enumerate(map(str.upper, WEEKDAYS), 1)
        for spelling in (name[:2], name[:3], name)
    )
    if at.ansi:
        failure = fail("ILLEGAL_DAY_OF_WEEK", "'%s' is not a day of the week.", "{1}")
        cases += f" ELSE CASE WHEN {{0}} IS NOT NULL AND {{1}} IS NOT NULL THEN {failure} END"
    sql = f"{{0}} + CAST((CASE upper({{1}}) {cases} END - isodow({{0}}) + 6) % 7 + 1 AS INTEGER)"
    return call(at, sql, (expect(at, day, DATE), expect(at, weekday, STRING)), DATE, nullable=True)


def _month_number(sql: str) -> str:
    return f"(year({sql}) * 12 + month({sql}))"


@function("months_between", text=OWN_TEXT)
def months_between(at: Invocation, end: Expr, start: Expr, rounded: Expr | None = None) -> Expr:
    instants = [expect(at, value, TIMESTAMP) for value in (end, start)]
    rounded = expect(at, rounded or Literal(True, BOOLEAN, text="true"), BOOLEAN)
    days = [coerce(at.context, instant, DATE) for instant in instants]
    midnights = [coerce(at.context, day, TIMESTAMP) for day in days]
    months = f"CAST({_month_number('{2}')} - {_month_number('{3}')} AS DOUBLE)"
    seconds = (
        f"(day({{2}}) - day({{3}})) * 86400 + (epoch_us({{0}}) - epoch_us({{4}})) // {SECOND_US} "
        f"- (epoch_us({{1}}) - epoch_us({{5}})) // {SECOND_US}"
    )
    exact = f"({months} + CAST({seconds} AS DOUBLE) / {31 * 86400})"
    sql = (
        "CASE WHEN {6} IS NULL THEN NULL WHEN day({2}) = day({3}) "
        f"OR ({{2}} = last_day({{2}}) AND {{3}} = last_day({{3}})) THEN {months} "
        f"WHEN {{6}} THEN floor({exact} * 1e8 + 0.5) / 1e8 ELSE {exact} END"
    )
    text = f"months_between({end.text}, {start.text}, {rounded.text})"
    return call(at, sql, (*instants, *days, *midnights, rounded), DOUBLE).changed(text=text)


def _unit(at: Invocation, unit: Expr, *others: str) -> str:
    name = str(constant_value(expect(at, unit, STRING), "The unit")).upper()
    if name not in (*_UNIT_MONTHS, *UNIT_MICROS, *others):
        units = ", ".join((*_UNIT_MONTHS, *UNIT_MICROS, *others))
        message = f"The unit of `{at.name}` must be one of {units}, not {name}."
        raise analysis_error("INVALID_PARAMETER_VALUE.DATETIME_UNIT", message)
    return name


@function("timestampadd", text="timestampadd({0}, {1}, {2})")
def timestampadd(at: Invocation, unit: Expr, count: Expr, start: Expr) -> Expr:
    name = _unit(at, unit, "DAYOFYEAR").replace("DAYOFYEAR", "DAY")
    start, count = any_timestamp(at, start), expect(at, count, LONG)
    size = _UNIT_MONTHS.get(name) or UNIT_MICROS[name]
    # A month is counted long here, so that what passes cannot overflow later.
    most = (2**63 - 2**58) // (size * 31 * DAY_US if name in _UNIT_MONTHS else size)
    sql = f"{{0}} * {size}"
    known = literal_of(count)
    if known is None or abs(known.value or 0) > most:
        failure = fail("DATETIME_OVERFLOW", f"Adding %s {name} overflows the timestamp.", "{0}")
        sql = f"CASE WHEN {{0}} NOT BETWEEN -{most} AND {most} THEN {failure} ELSE {sql} END"
    amount = call(at, sql, (count,), INT if name in _UNIT_MONTHS else LONG)
    if name in _UNIT_MONTHS:
        return _add_months(at, "+", start, amount)
    return _add_micros(at, "+", start, amount, by_days=size >= DAY_US)


@function("timestampdiff", text="timestampdiff({0}, {1}, {2})")
def timestampdiff(at: Invocation, unit: Expr, start: Expr, end: Expr) -> Expr:
    name = _unit(at, unit)
    clocks = [on_wall_clock(at, expect(at, value, TIMESTAMP)) for value in (start, end)]
    if name in UNIT_MICROS:
        return call(at, f"(epoch_us({{1}}) - epoch_us({{0}})) // {UNIT_MICROS[name]}", clocks, LONG)
    # A last day that is not complete does not count, and then neither does such a month.
    first, last = "CAST({0} AS DATE)", "CAST({1} AS DATE)"
    early, late = (f"CAST({{1}} AS TIME) {symbol} CAST({{0}} AS TIME)" for symbol in "<>")
    last = (
        f"{last} + CASE WHEN {last} > {first} AND {early} THEN -1 "
        f"WHEN {last} < {first} AND {late} THEN 1 ELSE 0 END"
    )
    packed = f"({_month_number('last_')} - {_month_number('{0}')}) * 32 + day(last_) - day({{0}})"
    sql = f"invoke(lambda last_: ({packed}) // {32 * _UNIT_MONTHS[name]}, {last})"
    return call(at, sql, clocks, LONG)
