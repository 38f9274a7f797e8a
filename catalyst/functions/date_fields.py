"""The fields of dates, timestamps and intervals, and truncation to them."""

from collections.abc import Sequence

from ..errors import analysis_error
from ..expressions import Expr
from ..types import (
    BYTE,
    DATE,
    DOUBLE,
    INT,
    STRING,
    TIMESTAMP,
    AnsiIntervalType,
    CalendarIntervalType,
    DayTimeIntervalType,
    DecimalType,
    TimeType,
    YearMonthIntervalType,
)
from .building import call, null_of
from .calendar_intervals import interval_parts
from .clocks import clock_moved, floor_mod, on_wall_clock
from .coercion import expect
from .constants import constant_value
from .numeric import rescaled
from .registry import Invocation, function
from .rowwise import literal_of
from .time_text import DAY_US, SECOND_US, field_units
from .zones import from_wall_clock, to_wall_clock

_SECONDS = DecimalType(8, 6)
_OF_DATE = {
    "year": "year({0})",
    "quarter": "quarter({0})",
    "month": "month({0})",
    "day": "day({0})",
    "dayofmonth": "day({0})",
    "dayofyear": "dayofyear({0})",
    "dayofweek": "dayofweek({0}) + 1",  # Sunday is 0 in DuckDB and 1 in Spark.
    "weekday": "isodow({0}) - 1",
    "weekofyear": "weekofyear({0})",
}
_EXTRACTED = _OF_DATE | {
    "yearofweek": "isoyear({0})",
    "week": "weekofyear({0})",
    "dayofweek_iso": "isodow({0})",
    "doy": "dayofyear({0})",
}
_SPELLINGS = {
    "year": "y years yr yrs",
    "yearofweek": "",
    "quarter": "qtr",
    "month": "mon mons months",
    "week": "w weeks",
    "day": "d days",
    "dayofweek": "dow",
    "dayofweek_iso": "dow_iso",
    "doy": "",
    "hour": "h hours hr hrs",
    "minute": "m min mins minutes",
    "second": "s sec seconds secs",
}
_FIELDS = {word: name for name, others in _SPELLINGS.items() for word in (name, *others.split())}
_DATE_LEVELS = {
    **dict.fromkeys(("year", "yyyy", "yy"), "year"),
    **dict.fromkeys(("month", "mon", "mm"), "month"),
    "quarter": "quarter",
    "week": "week",
}
_TIME_LEVELS = {
    **dict.fromkeys(("day", "dd"), "day"),
    **{name: name for name in ("hour", "minute", "second", "millisecond", "microsecond")},
}
_BELOW_MINUTES = {"second": SECOND_US, "millisecond": 1000, "microsecond": 1}


@function(*_OF_DATE)
def date_field(at: Invocation, day: Expr) -> Expr:
    return call(at, _OF_DATE[at.name], (expect(at, day, DATE),), INT)


def _time_field(at: Invocation, name: str, moment: Expr) -> Expr:
    if isinstance(moment.type, TimeType):
        return call(at, f"{name}({{0}})", (moment,), INT, nullable=True)
    return call(at, f"{name}({{0}})", (on_wall_clock(at, moment),), INT)


@function("hour", "minute", "second")
def time_field(at: Invocation, moment: Expr) -> Expr:
    return _time_field(at, at.name, moment)


@function("dayname", "monthname")
def short_name(at: Invocation, day: Expr) -> Expr:
    return call(at, f"left({at.name}({{0}}), 3)", (expect(at, day, DATE),), STRING, exact=True)


def _interval_field(at: Invocation, name: str, source: Expr, kind: AnsiIntervalType) -> Expr:
    position, units = kind.field_names.index(name), field_units(kind)
    rest = f"{{0}} % {units[position - 1]}" if position else "{0}"
    if name == "second":
        return call(at, rescaled(rest, _SECONDS), (source,), _SECONDS, exact=True)
    return call(at, f"({rest}) // {units[position]}", (source,), BYTE if position else INT)


def _extract_text(at: Invocation, args: Sequence[Expr]) -> str:
    return f"{at.name}({args[0].text}{',' if at.name == 'date_part' else ' FROM'} {args[1].text})"


@function("extract", "date_part", "datepart", text=_extract_text)
def extract(at: Invocation, field: Expr, source: Expr) -> Expr:
    if not field.is_constant:
        message = f"The field of `{at.name}` must be a constant string."
        raise analysis_error("NON_FOLDABLE_ARGUMENT", message)
    written = constant_value(field, "The field")
    if written is None:
        return null_of(DOUBLE)
    name, kind = _FIELDS.get(str(written).lower()), source.type
    if isinstance(kind, CalendarIntervalType):
        months, days, micros = interval_parts(at, source)
        if name == "day":
            return call(at, f"{{0}} + {{1}} // {DAY_US}", (days, micros), INT)
        if name == "hour":
            return call(at, f"{{0}} // {3600 * SECOND_US} % 24", (micros,), BYTE)
        if name in ("year", "month"):
            return _interval_field(at, name, months, YearMonthIntervalType())
        if name in ("minute", "second"):
            return _interval_field(at, name, micros, DayTimeIntervalType())
    elif isinstance(kind, AnsiIntervalType):
        if name in kind.field_names[kind.startField : kind.endField + 1]:
            return _interval_field(at, name, source, kind)
    elif name in _EXTRACTED:
        if not isinstance(kind, TimeType):
            return call(at, _EXTRACTED[name], (expect(at, source, DATE),), INT)
    elif name == "second":
        micros = _time_field(at, "microsecond", source)
        places = kind.precision if isinstance(kind, TimeType) else _SECONDS.scale
        return call(at, rescaled("{0}", _SECONDS), (micros,), DecimalType(2 + places, places))
    elif name:
        return _time_field(at, name, source)
    raise analysis_error("INVALID_EXTRACT_FIELD", f"`{source.text}` has no field `{written}`.")


def _by_level(level: Expr, templates: dict[str, str]) -> str:
    """The template that the second argument names. It is null if that names none."""
    if known := literal_of(level):
        return templates.get((known.value or "").lower(), "NULL")
    cases = " ".join(f"WHEN '{word}' THEN {sql}" for word, sql in templates.items())
    return f"CASE lower({{1}}) {cases} END"


@function("trunc")
def trunc(at: Invocation, day: Expr, level: Expr) -> Expr:
    day, level = expect(at, day, DATE), expect(at, level, STRING)
    templates = {word: f"date_trunc('{name}', {{0}})" for word, name in _DATE_LEVELS.items()}
    return call(at, _by_level(level, templates), (day, level), DATE, nullable=True)


def _truncated(at: Invocation, level: str) -> str:
    if level in _BELOW_MINUTES:
        rest = floor_mod("epoch_us({0})", _BELOW_MINUTES[level])
        return f"make_timestamptz(epoch_us({{0}}) - {rest})"
    if level in _TIME_LEVELS:
        return clock_moved(at.context, "{0}", TIMESTAMP, f"date_trunc('{level}', clock_)")
    wall = to_wall_clock(at.context, "{0}")
    return from_wall_clock(at.context, f"date_trunc('{level}', {wall})")


@function("date_trunc")
def date_trunc(at: Invocation, level: Expr, moment: Expr) -> Expr:
    level, moment = expect(at, level, STRING), expect(at, moment, TIMESTAMP)
    templates = {word: _truncated(at, name) for word, name in (_DATE_LEVELS | _TIME_LEVELS).items()}
    return call(at, _by_level(level, templates), (moment, level), TIMESTAMP, nullable=True)
