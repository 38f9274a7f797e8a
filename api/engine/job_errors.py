"""The exception for a failed job, and how an uncaught one is printed."""

import contextlib
import sys
import traceback
from types import TracebackType

from ...actors.failures import is_engine_frame
from ...errors import JobCancelledError, PySparkException, PythonException, SparkException
from ...scheduler.commands import JobFailed
from ...storage.batches import load_value
from .sites import with_source


def job_error(end: JobFailed) -> SparkException:
    """One message with the partition, the script's line and the user's own frames."""
    failure = end.failure
    if failure is None:
        return (JobCancelledError if end.cancelled else SparkException)(end.reason)
    if not failure.site:
        return SparkException(f"{end.reason}. {failure.summary}")
    frames = traceback.StackSummary.from_list([(*frame, None) for frame in failure.frames])
    where = f"  in {with_source(failure.site)}\n{''.join(frames.format())}"
    error = PythonException(f"{end.reason}.\n{where}{failure.summary}")
    with contextlib.suppress(Exception):  # Not every exception survives pickling; the text does.
        error.__cause__ = load_value(failure.pickled)
    return error


def print_without_engine_frames(
    kind: type[BaseException], error: BaseException, trace: TracebackType | None
) -> None:
    """An `excepthook`. An error that minispark did not mean to raise keeps all its frames."""
    link: BaseException | None = error.with_traceback(trace)
    seen = set()
    causes = []
    while link is not None and id(link) not in seen:
        seen.add(id(link))
        if isinstance(link, PySparkException | KeyboardInterrupt):
            link.with_traceback(_user_frames(link.__traceback__))
        if isinstance(link, PythonException):  # Its message already ends with its cause.
            causes.append((link, link.__cause__))
            link.__cause__ = None
        link = link.__cause__ or link.__context__
    sys.__excepthook__(kind, error, error.__traceback__)
    for failure, cause in causes:
        failure.__cause__ = cause


def _user_frames(trace: TracebackType | None) -> TracebackType | None:
    """The frames down to the call into minispark."""
    entries = []
    while trace:
        entries.append(trace)
        trace = trace.tb_next
    inside = [number for number, entry in enumerate(entries) if is_engine_frame(entry.tb_frame)]
    short = None
    for entry in reversed(entries[: inside[0]] if inside else entries):
        short = TracebackType(short, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return short
