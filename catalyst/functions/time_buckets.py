"""`time_bucket`: the start of the span of fixed length that a timestamp is in."""

from ..expressions import Expr, Literal
from ..types import (
    LONG,
    NULL,
    TIMESTAMP,
    TIMESTAMP_NTZ,
    AnsiIntervalType,
    DayTimeIntervalType,
    YearMonthIntervalType,
)
from .building import call, null_of
from .clocks import floor_div, floor_mod, from_micros, is_steady, on_wall_clock
from .coercion import coerce, mismatch, unexpected
from .constants import constant_value
from .registry import OWN_TEXT, Invocation, apply, function
from .time_text import DAY_US


@function("time_bucket", text=OWN_TEXT)
def time_bucket(at: Invocation, size: Expr, moment: Expr, origin: Expr | None = None) -> Expr:
    kind = moment.type if moment.type != NULL else origin.type if origin else TIMESTAMP
    kind = TIMESTAMP if kind == NULL else kind
    if origin is None:
        text = f"{'TIMESTAMP_NTZ' if kind == TIMESTAMP_NTZ else 'TIMESTAMP'} '1970-01-01 00:00:00'"
        midnight = Literal(0, TIMESTAMP_NTZ, text=text)
        origin = coerce(at.context, midnight, TIMESTAMP) if kind == TIMESTAMP else midnight
    text = f"time_bucket({size.text}, {moment.text}, {origin.text})"
    if not isinstance(size.type, AnsiIntervalType) and size.type != NULL:
        raise unexpected(at, size, DayTimeIntervalType, YearMonthIntervalType)
    if kind not in (TIMESTAMP, TIMESTAMP_NTZ):
        raise unexpected(at, moment, TIMESTAMP, TIMESTAMP_NTZ)
    if origin.type not in (kind, NULL):
        raise unexpected(at, origin, kind)
    length = constant_value(size, "The size of a bucket")
    if constant_value(origin, "The origin") is None or length is None:
        return null_of(kind).changed(text=text)
    if length <= 0:
        raise mismatch("VALUE_OUT_OF_RANGE", "The size of a bucket must be positive.", at)
    moment = coerce(at.context, moment, kind)
    by_months = isinstance(size.type, YearMonthIntervalType)
    if not by_months and (length < DAY_US or is_steady(at.context, kind)):
        rest = floor_mod("CAST(epoch_us({0}) AS HUGEINT) - epoch_us({1})", length)
        sql = from_micros(f"epoch_us({{0}}) - CAST({rest} AS BIGINT)", kind)
        start: Expr = call(at, sql, (moment, origin), kind, exact=True)
    else:
        start = _by_calendar(at, size, length, moment, origin)
    return start.changed(text=text, nullable=moment.nullable or origin.nullable)


def _by_calendar(at: Invocation, size: Expr, length: int, moment: Expr, origin: Expr) -> Expr:
    """Buckets differ in length, so the count on the wall clock can be one off."""
    distance = "epoch_us({0}) - epoch_us({1})"
    if isinstance(size.type, YearMonthIntervalType):
        distance = "(year({0}) - year({1})) * 12 + month({0}) - month({1})"
    clocks = [on_wall_clock(at, each) for each in (moment, origin)]
    starts = []
    for more in (1, 0, -1):
        count = call(at, f"{floor_div(distance, length)} + {more}", clocks, LONG)
        starts.append(apply(at.context, "+", origin, apply(at.context, "*", size, count)))
    sql = "CASE WHEN {1} <= {0} THEN {1} WHEN {2} <= {0} THEN {2} ELSE {3} END"
    return call(at, sql, (moment, *starts), moment.type, exact=True)
