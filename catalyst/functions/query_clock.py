"""The current time, which is one moment for a whole query, however long ago its parts were made."""

import datetime as dt
from dataclasses import dataclass

from ..codegen.values import render_literal
from ..expressions import Call, Expr, Literal
from ..types import DATE, STRING, TIMESTAMP, TIMESTAMP_NTZ, DataType
from .registry import Invocation, function
from .time_text import DAY_US, EPOCH
from .zone_shifts import clock_at


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Now(Call):
    """Its `sql` has the time of analysis, for arguments that must be known then."""

    zone: str

    def _key(self) -> tuple[object, ...]:
        return self.type, self.zone

    def at(self, now_us: int) -> Literal:
        """Its value in a query that starts at some moment."""
        return _reading(now_us, self.type, self.zone).changed(text=self.text)


def _reading(now_us: int, data_type: DataType, zone: str) -> Literal:
    if data_type == TIMESTAMP:
        return Literal(now_us, TIMESTAMP)
    clock = clock_at(now_us, zone)
    value = EPOCH + dt.timedelta(clock // DAY_US) if data_type == DATE else clock
    return Literal(value, data_type)


def _now(at: Invocation, data_type: DataType) -> Expr:
    zone = at.context.zone
    sql = render_literal(_reading(at.context.now_us, data_type, zone))
    return Now("now", (), data_type, False, sql, zone=zone)


@function("current_timestamp", "now")
def current_timestamp(at: Invocation) -> Expr:
    return _now(at, TIMESTAMP)


@function("localtimestamp")
def localtimestamp(at: Invocation) -> Expr:
    return _now(at, TIMESTAMP_NTZ)


@function("current_date", "curdate", text="current_date()")
def current_date(at: Invocation) -> Expr:
    return _now(at, DATE)


@function("current_timezone")
def current_timezone(at: Invocation) -> Expr:
    return Literal(at.context.zone, STRING)
