"""Errors that carry one of Spark's conditions, and the place in the query or script to blame."""

import linecache
import re
import sys
from collections.abc import Iterable
from typing import NamedTuple

from ..actors.failures import is_engine_frame
from ..errors import AnalysisException as AnalysisException
from ..errors import ArithmeticException as ArithmeticException
from ..errors import ArrayIndexOutOfBoundsException as ArrayIndexOutOfBoundsException
from ..errors import ConditionError as ConditionError
from ..errors import DateTimeException as DateTimeException
from ..errors import IllegalArgumentException as IllegalArgumentException
from ..errors import NumberFormatException as NumberFormatException
from ..errors import ParseException as ParseException
from ..errors import SparkRuntimeException as SparkRuntimeException
from ..errors import UnreadableInputError as UnreadableInputError

# The value of a secret option, a password in a URL's query, and one before its host.
_SECRET = r"""(?ix)
    (?:password|pwd|secret|token|access\.?key)[\w.]*
        (?: ['"`]?\s*[=,:]?\s*(['"])(?P<quoted>(?:\\.|(?!\1).)+) | =(?P<bare>[^\s&;'"]+) )
    | ://[^\s/:@'"]*:(?P<user>[^\s@'"]+)@
"""


def _masked(text: str) -> str:
    """Text of the same length, with stars for what look like passwords."""

    def starred(found: re.Match[str]) -> str:
        start, end = found.span(found.lastgroup or 0)
        return text[found.start() : start] + "*" * (end - start) + text[end : found.end()]

    return re.sub(_SECRET, starred, text)


class Origin(NamedTuple):
    """A span of SQL text, or else a line of the user's script."""

    source: str
    start: int
    # None for a script: `source` is then its path, and `start` a line.
    end: int | None = None

    def __str__(self) -> str:
        if self.end is None:
            code = linecache.getline(self.source, self.start).strip()
            return f"  at {self.source}:{self.start}: {_masked(code)}"
        line_start = self.source.rfind("\n", 0, self.start) + 1
        line = _masked(self.source[line_start:].partition("\n")[0])
        number, column = self.source.count("\n", 0, self.start) + 1, self.start - line_start
        marks = "^" * max(min(self.end - self.start, len(line) - column), 1)
        left = max(column - 60, 0)
        shown = line[left : column + 100].replace("\t", " ")
        pointer = " " * (column - left) + marks[:100]
        return f"  at line {number}, position {column + 1}:\n  {shown}\n  {pointer}"


def script_origin() -> Origin:
    """The line of the user's script that is calling into minispark."""
    frame = sys._getframe(1)
    while is_engine_frame(frame) and frame.f_back:
        frame = frame.f_back
    return Origin(frame.f_code.co_filename, frame.f_lineno)


def analysis_error(condition: str, message: str, origin: Origin | None = None) -> AnalysisException:
    """An error to raise. The analyzer fills in the origin if none is given."""
    return AnalysisException(condition, message, str(origin) if origin else "")


def unsupported(what: str, origin: Origin | None = None) -> AnalysisException:
    """The refusal of something that Spark can do and minispark cannot do right yet."""
    return analysis_error("UNSUPPORTED_FEATURE", f"minispark does not support {what}.", origin)


def suggestion(wanted: str, known: Iterable[str]) -> str:
    """A sentence that offers the known names that are nearest to a wrong one."""
    import difflib

    def distance(name: str) -> float:
        return -difflib.SequenceMatcher(None, wanted.lower(), name.lower()).ratio()

    nearest = sorted(dict.fromkeys(known), key=distance)[:5]
    return (
        f" Did you mean one of these? {', '.join(f'`{name}`' for name in nearest)}"
        if nearest
        else ""
    )
