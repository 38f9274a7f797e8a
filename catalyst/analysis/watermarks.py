"""`withWatermark`: which column of a stream has the time of its events, and how late they come."""

import re

from ...errors import IllegalArgumentException
from .. import plans, syntax
from ..errors import analysis_error, script_origin
from ..expressions import Attribute
from ..functions.time_windows import duration_micros
from ..parser.names import split_name
from ..plans import Plan
from ..types import StructType, TimestampType
from .analyzer import Analyzer
from .terms import Resolver

_CALENDAR = re.compile(r"(\d+)\s+(month|year)s?", re.IGNORECASE)


def _as_days(found: re.Match[str]) -> str:
    """A month is taken at its longest, so that no row is dropped too soon."""
    return f"{int(found[1]) * 31 * (12 if found[2].lower() == 'year' else 1)} days"


def with_watermark(analyzer: Analyzer, plan: Plan, name: str, delay: str) -> Plan:
    """The same rows. Only a streaming query makes anything of it."""
    origin = script_origin()
    delay_us = duration_micros(_CALENDAR.sub(_as_days, delay))
    if delay_us < 0:
        message = f"The delay of a watermark cannot be negative, as '{delay}' is."
        raise IllegalArgumentException(message)
    time = Resolver(analyzer, plan).resolve(syntax.Name(split_name(name), origin))
    kind = time.type
    if isinstance(kind, StructType) and kind.names == ["start", "end"]:
        kind = kind.fields[1].dataType
    if not isinstance(kind, TimestampType):
        message = f"The event time `{name}` is of type {kind.simpleString()}, and not a timestamp."
        raise analysis_error("EVENT_TIME_IS_NOT_ON_TIMESTAMP_TYPE", message)
    if not (isinstance(time, Attribute) and time in plan.output):
        message = f"The event time `{name}` must be a column, and not a field of one."
        raise analysis_error("EVENT_TIME_MUST_BE_TOP_LEVEL_COLUMN", message)
    position = plan.output.index(time)
    return plans.Watermarked(plan.output, plan, time_at=position, delay_ms=delay_us // 1000)
