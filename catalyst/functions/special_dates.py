"""`epoch`, `now`, `today`, `yesterday` and `tomorrow`, which a cast reads only in a constant."""

import datetime as dt

from ..context import Context
from ..expressions import Expr, Literal
from ..types import STRING, TIMESTAMP, DataType, DatetimeType
from .zones import required_zone

_DAYS_AHEAD = {"yesterday": -1, "today": 0, "tomorrow": 1}


def spelled_out(context: Context, expr: Expr, to: DataType) -> Expr:
    """What is cast to a date or a timestamp, with such a word replaced by ordinary text."""
    if not (isinstance(to, DatetimeType) and isinstance(expr, Literal) and expr.type == STRING):
        return expr
    word = (expr.value or "").strip().lower()
    if word not in ("epoch", "now", *_DAYS_AHEAD):
        return expr
    moment = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)
    if word != "epoch":
        moment += dt.timedelta(microseconds=context.now_us)
        moment = moment.astimezone(required_zone(context.zone))
    if word in _DAYS_AHEAD:
        return expr.changed(value=str(moment.date() + dt.timedelta(_DAYS_AHEAD[word])))
    return expr.changed(value=str(moment if to == TIMESTAMP else moment.replace(tzinfo=None)))
