"""Moving timestamps between time zones that are arguments."""

import datetime as dt

from ..expressions import Expr
from ..types import LONG, STRING, TIMESTAMP, TIMESTAMP_NTZ, DataType
from .building import call
from .clocks import from_micros
from .coercion import expect
from .registry import OWN_TEXT, Invocation, apply, function
from .rowwise import literal_of, row_kernel
from .time_text import DAY_US, wall_to_instant
from .zones import find_zone, from_wall_clock, required_zone, to_wall_clock

_EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)
_MICROSECOND = dt.timedelta(microseconds=1)


def clock_at(micros: int, zone: str) -> int:
    """The microseconds on the wall clock of a zone at an instant."""
    within_range = min(max(micros, -700_000 * DAY_US), 2_900_000 * DAY_US)
    offset = (_EPOCH + within_range * _MICROSECOND).astimezone(required_zone(zone)).utcoffset()
    return micros + (offset or dt.timedelta()) // _MICROSECOND


def _instant_at(micros: int, zone: str) -> int:
    return wall_to_instant(micros, required_zone(zone))


def shifted(at: Invocation, moment: Expr, zone: Expr, kind: DataType, *, to_clock: bool) -> Expr:
    """The microseconds of an instant as those of a zone's wall clock, or the other way round."""
    zone = expect(at, zone, STRING)
    known, kernel = literal_of(zone), None
    if known is None or not known.value or find_zone(known.value) is None:
        micros = "{kernel}(epoch_us({0}), {1})"
        kernel = row_kernel(clock_at if to_clock else _instant_at, (), (LONG, STRING), LONG)
    else:
        shift, source = (to_wall_clock, TIMESTAMP) if to_clock else (from_wall_clock, TIMESTAMP_NTZ)
        value = "{0}" if moment.type == source else from_micros("epoch_us({0})", source)
        micros = f"epoch_us({shift(at.context, value, known.value)})"
    result = call(at, from_micros(micros, kind), (moment, zone), kind, exact=True)
    return result.changed(kernel=kernel)


@function("from_utc_timestamp", "to_utc_timestamp")
def utc_shift(at: Invocation, moment: Expr, zone: Expr) -> Expr:
    to_clock = at.name == "from_utc_timestamp"
    return shifted(at, expect(at, moment, TIMESTAMP), zone, TIMESTAMP, to_clock=to_clock)


@function("convert_timezone", text=OWN_TEXT)
def convert_timezone(at: Invocation, first: Expr, second: Expr, third: Expr | None = None) -> Expr:
    source, target, clock = (
        (first, second, third) if third else (apply(at.context, "current_timezone"), first, second)
    )
    instant = shifted(at, expect(at, clock, TIMESTAMP_NTZ), source, TIMESTAMP, to_clock=False)
    result = shifted(at, instant, target, TIMESTAMP_NTZ, to_clock=True)
    return result.changed(text=f"{at.name}({source.text}, {target.text}, {clock.text})")
