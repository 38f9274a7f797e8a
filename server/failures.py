"""Exceptions as errors with a SQLSTATE and a position."""

import re

from ..errors import ConditionError, JobCancelledError, PySparkException
from .requests import Request
from .wire import CANCELLED, SqlError

INTERNAL = "XX000"
# Spark's own code for an error that has no other.
_OTHER = "HY000"
_PLACE = re.compile(r"  at line (\d+), position (\d+):\n  (.*)\n")


def sql_error(error: Exception, request: Request | None) -> SqlError:
    """What a client is told of an exception, which `request` may have caused."""
    if isinstance(error, SqlError):
        return error
    if isinstance(error, JobCancelledError):
        return SqlError(CANCELLED, str(error))
    if not isinstance(error, PySparkException):
        state = "58030" if isinstance(error, OSError) else INTERNAL
        return SqlError(state, f"{type(error).__name__}: {error}")
    place = error.place if isinstance(error, ConditionError) else ""
    return SqlError(error.getSqlState() or _OTHER, error.getMessage(), **_located(place, request))


def _located(place: str, request: Request | None) -> dict[str, str]:
    """A position in the client's text, or else the place as context: it may be in a view."""
    if not (found := _PLACE.match(place)):
        return {}
    lines = request.spark_text().split("\n") if request else []
    line, column = int(found[1]) - 1, int(found[2])
    if request and line < len(lines) and found[3] in lines[line].replace("\t", " "):
        start = sum(len(each) + 1 for each in lines[:line]) + column - 1
        return {"P": str(request.position(start) + 1)}
    return {"W": place.strip()}
