"""Turns an exception in a task into a report of the user's own frames."""

import contextlib
import traceback
from types import FrameType

from ..errors import BadInputError, PySparkTypeError
from ..scheduler.outcomes import Failed
from ..storage.batches import dump_value
from ..storage.scratch import out_of_space_hint
from .cluster_messages import ExecutorSpec

_SITE = "_minispark_site"
_MAX_SUMMARY_CHARS = 4000
_MAX_FRAMES = 30
_MAX_PICKLED_BYTES = 1 << 20


def is_engine_frame(frame: FrameType) -> bool:
    """Whether a frame runs minispark's own code."""
    return str(frame.f_globals.get("__name__")).startswith("minispark.")


def blame(error: BaseException, site: str) -> None:
    """Note the line of the script that made the failing RDD. The innermost note stands."""
    vars(error).setdefault(_SITE, site)


def describe_failure(error: BaseException, spec: ExecutorSpec) -> Failed:
    """The report of an exception that ended a task."""
    site = vars(error).pop(_SITE, "")
    # A generator of ours has turned the user's StopIteration into this.
    if type(error) is RuntimeError and isinstance(error.__cause__, StopIteration):
        error = error.__cause__
        site = vars(error).pop(_SITE, site)
    frames = [
        (frame.f_code.co_filename, line, frame.f_code.co_name)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not is_engine_frame(frame)
    ]
    summary = "".join(traceback.format_exception_only(error)).strip()[:_MAX_SUMMARY_CHARS]
    summary = summary.removeprefix("minispark.errors.")
    summary += out_of_space_hint(error, spec.host.folder)
    if isinstance(error, ImportError):
        summary += f" (on executor {spec.allotment.executor} at {spec.host.address.host})"
    pickled = b""
    with contextlib.suppress(Exception):  # The text above is enough.
        pickled = dump_value(error)
    return Failed(
        summary,
        tuple(frames[-_MAX_FRAMES:]),
        site,
        pickled if len(pickled) <= _MAX_PICKLED_BYTES else b"",
        retry=not (
            isinstance(error, BadInputError | PySparkTypeError) or getattr(error, "is_final", False)
        ),
    )
