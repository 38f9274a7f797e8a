"""Functions of dates, timestamps and intervals. Formats are Java's patterns."""

from decimal import Decimal

from ..column import Column, ColumnOrName
from .arguments import (
    call,
    given,
    name_or_value,
    optional,
    with_defaults,
)
from .basics import lit


def add_months(start: ColumnOrName, months: ColumnOrName | int) -> Column:
    """The date some months later, or the last day of that month."""
    return call("add_months", start, name_or_value(months))


def curdate() -> Column:
    """The date at which the query started."""
    return call("curdate")


def current_date() -> Column:
    """The date at which the query started."""
    return call("current_date")


def current_timestamp() -> Column:
    """The instant at which the query started."""
    return call("current_timestamp")


def current_timezone() -> Column:
    """The session's time zone."""
    return call("current_timezone")


def now() -> Column:
    """The instant at which the query started."""
    return call("now")


def localtimestamp() -> Column:
    """The time on the clock at which the query started."""
    return call("localtimestamp")


def date_add(start: ColumnOrName, days: ColumnOrName | int) -> Column:
    """The date some days later."""
    return call("date_add", start, name_or_value(days))


def dateadd(start: ColumnOrName, days: ColumnOrName | int) -> Column:
    """The date some days later."""
    return call("dateadd", start, name_or_value(days))


def date_sub(start: ColumnOrName, days: ColumnOrName | int) -> Column:
    """The date some days earlier."""
    return call("date_sub", start, name_or_value(days))


def date_diff(end: ColumnOrName, start: ColumnOrName) -> Column:
    """The number of days from `start` to `end`."""
    return call("date_diff", end, start)


def datediff(end: ColumnOrName, start: ColumnOrName) -> Column:
    """The number of days from `start` to `end`."""
    return call("datediff", end, start)


def date_format(date: ColumnOrName, format: str) -> Column:
    """A date or a timestamp as text."""
    return call("date_format", date, lit(format))


def date_from_unix_date(days: ColumnOrName) -> Column:
    """The date some days after the start of 1970."""
    return call("date_from_unix_date", days)


def date_part(field: ColumnOrName, source: ColumnOrName) -> Column:
    """One field of a date, a timestamp or an interval."""
    return call("date_part", field, source)


def datepart(field: ColumnOrName, source: ColumnOrName) -> Column:
    """One field of a date, a timestamp or an interval."""
    return call("datepart", field, source)


def extract(field: ColumnOrName, source: ColumnOrName) -> Column:
    """One field of a date, a timestamp or an interval."""
    return call("extract", field, source)


def date_trunc(format: str, timestamp: ColumnOrName) -> Column:
    """The start of the hour, day, week or other unit that a timestamp is in."""
    return call("date_trunc", lit(format), timestamp)


def day(col: ColumnOrName) -> Column:
    """The day of the month."""
    return call("day", col)


def dayname(col: ColumnOrName) -> Column:
    """The day of the week in three letters."""
    return call("dayname", col)


def dayofmonth(col: ColumnOrName) -> Column:
    """The day of the month."""
    return call("dayofmonth", col)


def dayofweek(col: ColumnOrName) -> Column:
    """The day of the week, with Sunday as 1."""
    return call("dayofweek", col)


def dayofyear(col: ColumnOrName) -> Column:
    """The day of the year."""
    return call("dayofyear", col)


def from_unixtime(timestamp: ColumnOrName, format: str = "yyyy-MM-dd HH:mm:ss") -> Column:
    """Seconds since 1970 as text."""
    return call("from_unixtime", timestamp, lit(format))


def from_utc_timestamp(timestamp: ColumnOrName, tz: Column | str) -> Column:
    """The time in a zone when a timestamp is the time in UTC."""
    return call("from_utc_timestamp", timestamp, lit(tz))


def to_utc_timestamp(timestamp: ColumnOrName, tz: Column | str) -> Column:
    """The time in UTC when a timestamp is the time in a zone."""
    return call("to_utc_timestamp", timestamp, lit(tz))


def convert_timezone(sourceTz: Column | None, targetTz: Column, sourceTs: ColumnOrName) -> Column:
    """The time in `targetTz` when it is `sourceTs` in `sourceTz` or the session's zone."""
    return call("convert_timezone", *([] if sourceTz is None else [sourceTz]), targetTz, sourceTs)


def hour(col: ColumnOrName) -> Column:
    """The hour of the day."""
    return call("hour", col)


def last_day(date: ColumnOrName) -> Column:
    """The last day of the month."""
    return call("last_day", date)


def make_date(year: ColumnOrName, month: ColumnOrName, day: ColumnOrName) -> Column:
    """A date from its fields."""
    return call("make_date", year, month, day)


def make_dt_interval(
    days: ColumnOrName | None = None,
    hours: ColumnOrName | None = None,
    mins: ColumnOrName | None = None,
    secs: ColumnOrName | None = None,
) -> Column:
    """An interval of days and time."""
    return call(
        "make_dt_interval", *with_defaults((days, 0), (hours, 0), (mins, 0), (secs, Decimal(0)))
    )


def make_interval(
    years: ColumnOrName | None = None,
    months: ColumnOrName | None = None,
    weeks: ColumnOrName | None = None,
    days: ColumnOrName | None = None,
    hours: ColumnOrName | None = None,
    mins: ColumnOrName | None = None,
    secs: ColumnOrName | None = None,
) -> Column:
    """An interval that keeps months, days and time apart."""
    wholes = [(each, 0) for each in (years, months, weeks, days, hours, mins)]
    return call("make_interval", *with_defaults(*wholes, (secs, Decimal(0))))


def try_make_interval(
    years: ColumnOrName | None = None,
    months: ColumnOrName | None = None,
    weeks: ColumnOrName | None = None,
    days: ColumnOrName | None = None,
    hours: ColumnOrName | None = None,
    mins: ColumnOrName | None = None,
    secs: ColumnOrName | None = None,
) -> Column:
    """`make_interval`, but null where that overflows."""
    wholes = [(each, 0) for each in (years, months, weeks, days, hours, mins)]
    return call("try_make_interval", *with_defaults(*wholes, (secs, Decimal(0))))


def make_ym_interval(
    years: ColumnOrName | None = None, months: ColumnOrName | None = None
) -> Column:
    """An interval of years and months."""
    return call("make_ym_interval", *with_defaults((years, 0), (months, 0)))


def make_timestamp(
    years: ColumnOrName | None = None,
    months: ColumnOrName | None = None,
    days: ColumnOrName | None = None,
    hours: ColumnOrName | None = None,
    mins: ColumnOrName | None = None,
    secs: ColumnOrName | None = None,
    timezone: ColumnOrName | None = None,
    date: ColumnOrName | None = None,
    time: ColumnOrName | None = None,
) -> Column:
    """A timestamp from its fields, or from a date."""
    return call(
        "make_timestamp", *given(years, months, days, hours, mins, secs, date, time, timezone)
    )


def try_make_timestamp(
    years: ColumnOrName | None = None,
    months: ColumnOrName | None = None,
    days: ColumnOrName | None = None,
    hours: ColumnOrName | None = None,
    mins: ColumnOrName | None = None,
    secs: ColumnOrName | None = None,
    timezone: ColumnOrName | None = None,
    date: ColumnOrName | None = None,
    time: ColumnOrName | None = None,
) -> Column:
    """`make_timestamp`, with NULL for invalid fields."""
    return call(
        "try_make_timestamp", *given(years, months, days, hours, mins, secs, date, time, timezone)
    )


def make_timestamp_ltz(
    years: ColumnOrName,
    months: ColumnOrName,
    days: ColumnOrName,
    hours: ColumnOrName,
    mins: ColumnOrName,
    secs: ColumnOrName,
    timezone: ColumnOrName | None = None,
) -> Column:
    """A timestamp from its fields."""
    return call("make_timestamp_ltz", years, months, days, hours, mins, secs, timezone)


def try_make_timestamp_ltz(
    years: ColumnOrName,
    months: ColumnOrName,
    days: ColumnOrName,
    hours: ColumnOrName,
    mins: ColumnOrName,
    secs: ColumnOrName,
    timezone: ColumnOrName | None = None,
) -> Column:
    """`make_timestamp_ltz`, with NULL for invalid fields."""
    return call("try_make_timestamp_ltz", years, months, days, hours, mins, secs, timezone)


def make_timestamp_ntz(
    years: ColumnOrName | None = None,
    months: ColumnOrName | None = None,
    days: ColumnOrName | None = None,
    hours: ColumnOrName | None = None,
    mins: ColumnOrName | None = None,
    secs: ColumnOrName | None = None,
    date: ColumnOrName | None = None,
    time: ColumnOrName | None = None,
) -> Column:
    """A timestamp with no zone from its fields."""
    return call("make_timestamp_ntz", *given(years, months, days, hours, mins, secs, date, time))


def try_make_timestamp_ntz(
    years: ColumnOrName | None = None,
    months: ColumnOrName | None = None,
    days: ColumnOrName | None = None,
    hours: ColumnOrName | None = None,
    mins: ColumnOrName | None = None,
    secs: ColumnOrName | None = None,
    date: ColumnOrName | None = None,
    time: ColumnOrName | None = None,
) -> Column:
    """`make_timestamp_ntz`, with NULL for invalid fields."""
    return call(
        "try_make_timestamp_ntz", *given(years, months, days, hours, mins, secs, date, time)
    )


def minute(col: ColumnOrName) -> Column:
    """The minute of the hour."""
    return call("minute", col)


def month(col: ColumnOrName) -> Column:
    """The month of the year."""
    return call("month", col)


def monthname(col: ColumnOrName) -> Column:
    """The month in three letters."""
    return call("monthname", col)


def months_between(date1: ColumnOrName, date2: ColumnOrName, roundOff: bool = True) -> Column:
    """The months from `date2` to `date1`, with days as parts of 31."""
    return call("months_between", date1, date2, lit(roundOff))


def next_day(date: ColumnOrName, dayOfWeek: str) -> Column:
    """The first later date that is on some day of the week."""
    return call("next_day", date, lit(dayOfWeek))


def quarter(col: ColumnOrName) -> Column:
    """The quarter of the year."""
    return call("quarter", col)


def second(col: ColumnOrName) -> Column:
    """The second of the minute."""
    return call("second", col)


def timestamp_add(unit: str, quantity: ColumnOrName, ts: ColumnOrName) -> Column:
    """The timestamp some units later."""
    return call("timestampadd", lit(unit), quantity, ts)


def timestamp_diff(unit: str, start: ColumnOrName, end: ColumnOrName) -> Column:
    """The number of whole units from `start` to `end`."""
    return call("timestampdiff", lit(unit), start, end)


def timestamp_micros(col: ColumnOrName) -> Column:
    """The timestamp some microseconds after the start of 1970."""
    return call("timestamp_micros", col)


def timestamp_millis(col: ColumnOrName) -> Column:
    """The timestamp some milliseconds after the start of 1970."""
    return call("timestamp_millis", col)


def timestamp_seconds(col: ColumnOrName) -> Column:
    """The timestamp some seconds after the start of 1970."""
    return call("timestamp_seconds", col)


def to_date(col: ColumnOrName, format: str | None = None) -> Column:
    """The date that text spells, or that a timestamp is on."""
    return call("to_date", col, optional(format))


def try_to_date(col: ColumnOrName, format: str | None = None) -> Column:
    """`to_date`, with NULL for invalid text."""
    return call("try_to_date", col, optional(format))


def to_timestamp(col: ColumnOrName, format: str | None = None) -> Column:
    """The timestamp that text spells."""
    return call("to_timestamp", col, optional(format))


def to_timestamp_ltz(timestamp: ColumnOrName, format: ColumnOrName | None = None) -> Column:
    """The timestamp that text spells."""
    return call("to_timestamp_ltz", timestamp, format)


def to_timestamp_ntz(timestamp: ColumnOrName, format: ColumnOrName | None = None) -> Column:
    """The timestamp with no zone that text spells."""
    return call("to_timestamp_ntz", timestamp, format)


def try_to_timestamp(col: ColumnOrName, format: ColumnOrName | None = None) -> Column:
    """`to_timestamp`, with NULL for invalid text."""
    return call("try_to_timestamp", col, format)


def to_unix_timestamp(timestamp: ColumnOrName, format: ColumnOrName | None = None) -> Column:
    """The seconds since 1970 of text or a timestamp."""
    return call("to_unix_timestamp", timestamp, format)


def trunc(date: ColumnOrName, format: str) -> Column:
    """The first day of the week, month, quarter or year that a date is in."""
    return call("trunc", date, lit(format))


def unix_date(col: ColumnOrName) -> Column:
    """The days since the start of 1970."""
    return call("unix_date", col)


def unix_micros(col: ColumnOrName) -> Column:
    """The microseconds since the start of 1970."""
    return call("unix_micros", col)


def unix_millis(col: ColumnOrName) -> Column:
    """The milliseconds since the start of 1970."""
    return call("unix_millis", col)


def unix_seconds(col: ColumnOrName) -> Column:
    """The seconds since the start of 1970."""
    return call("unix_seconds", col)


def unix_timestamp(
    timestamp: ColumnOrName | None = None, format: str = "yyyy-MM-dd HH:mm:ss"
) -> Column:
    """The seconds since 1970 of text, of a timestamp, or of now."""
    return call("unix_timestamp", *(() if timestamp is None else (timestamp, lit(format))))


def weekday(col: ColumnOrName) -> Column:
    """The day of the week, with Monday as 0."""
    return call("weekday", col)


def weekofyear(col: ColumnOrName) -> Column:
    """The week of the year, as ISO 8601 counts it."""
    return call("weekofyear", col)


def window(
    timeColumn: ColumnOrName,
    windowDuration: str,
    slideDuration: str | None = None,
    startTime: str | None = None,
) -> Column:
    """The windows of time that a timestamp is in."""
    durations = windowDuration, slideDuration or windowDuration, startTime or "0 seconds"
    return call("window", timeColumn, *map(lit, durations))


def session_window(timeColumn: ColumnOrName, gapDuration: Column | str) -> Column:
    """As a key of groups, joins the rows that follow each other within a gap."""
    return call("session_window", timeColumn, lit(gapDuration))


def window_time(windowColumn: ColumnOrName) -> Column:
    """The last instant of a window of time."""
    return call("window_time", windowColumn)


def year(col: ColumnOrName) -> Column:
    """The year."""
    return call("year", col)


def time_bucket(bucket_size: Column, ts: ColumnOrName, origin: Column | None = None) -> Column:
    """The start of the span of some length that a timestamp is in."""
    return call("time_bucket", bucket_size, ts, origin)
