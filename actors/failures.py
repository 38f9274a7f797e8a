"""Turns an exception in a task into a report of the user's own frames."""

import contextlib
import linecache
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


def _module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


def is_engine_frame(frame: FrameType) -> bool:
    """Whether a frame runs minispark's own code."""
    return _module_of(frame).startswith("minispark.")


def source_line(site: str) -> str:
    """The text of the line that a site such as `map at /jobs/count.py:14` names, if it is known."""
    path, _, line = site.partition(" at ")[2].rpartition(":")
    return linecache.getline(path, int(line)).strip() if line.isdigit() else ""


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
        (_file_of(frame), line or 0, frame.f_code.co_name)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not is_engine_frame(frame) and not _module_of(frame).startswith("cloudpickle")
    ]
    summary = _summary(error)
    summary += (no_space := out_of_space_hint(error, spec.host.folder))
    if isinstance(error, ImportError):
        summary += f" (on executor {spec.allotment.executor} at {spec.host.address.host})"
    summary += _advice(error, in_user_code=bool(frames))
    earlier = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    if earlier is not None:
        summary += f"\n  It followed from {_summary(earlier)}"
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
        out_of_space=bool(no_space),
    )


def _file_of(frame: FrameType) -> str:
    """A method that came with the data has lost its file's name, but its globals have not."""
    name = frame.f_code.co_filename
    return str(frame.f_globals.get("__file__", name)) if name == "<dynamic-code>" else name


def _summary(error: BaseException) -> str:
    text = "".join(traceback.format_exception_only(error)).strip()[:_MAX_SUMMARY_CHARS]
    return text.removeprefix("minispark.errors.").encode(errors="backslashreplace").decode()


def _advice(error: BaseException, *, in_user_code: bool) -> str:
    """What the engine was doing, for errors whose own text leaves a newcomer guessing."""
    if any(
        _module_of(frame).startswith("cloudpickle")
        for frame, _ in traceback.walk_tb(error.__traceback__)
    ):
        return "\n  Records are pickled when they are shuffled, cached or returned to the driver."
    if not in_user_code and isinstance(error, TypeError | ValueError):
        if "unpack" in str(error) or "not subscriptable" in str(error):
            return "\n  This operation needs records that are (key, value) pairs."
        if "unhashable" in str(error):
            return "\n  Keys must be hashable: use a tuple for a list, or a frozenset for a set."
    return ""
