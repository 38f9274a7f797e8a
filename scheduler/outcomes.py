"""The ways in which a task can end."""

from ..configs.units import format_size
from ..rpc.codec import message
from ..rpc.places import BlockId, Parcel


@message
class Succeeded:
    """A result task brings its result; a map task, a fingerprint of what it wrote.

    Equal fingerprints mean that one attempt's output can stand in for another's.
    """

    result: Parcel | None = None
    size: int = 0
    fingerprint: int = 0
    updates: bytes = b""
    spilled_bytes: int = 0
    # The rows and bytes of input, the rows and bytes read from shuffles, and the rows written to
    # one. Empty if all are 0.
    traffic: tuple[int, ...] = ()
    # Each is a SQL execution, one of its counters, a partition, and the rows counted there.
    counted: tuple[tuple[int, int, int, int], ...] = ()


@message
class Failed:
    """The task raised, or its process died. This counts against the task."""

    summary: str
    # File, line and function of each of the user's frames.
    frames: tuple[tuple[str, int, str], ...] = ()
    site: str = ""
    pickled: bytes = b""
    retry: bool = True
    out_of_space: bool = False


@message
class FetchFailed:
    """Map outputs could not be read. That is never the reader's fault."""

    shuffle: int
    # The tasks that wrote the bad files. Empty if the attempt was given no location for some.
    files: tuple[int, ...]
    host: str
    unreachable: bool
    reason: str


@message
class BlockUnreadable:
    """A cached block failed after some of its rows had been used."""

    block: BlockId
    holder: str


@message
class Killed:
    """The task was stopped on request."""


Outcome = Succeeded | Failed | FetchFailed | BlockUnreadable | Killed


def result_too_large(size: int, limit: int) -> str:
    """Why a job's results were refused."""
    return (
        f"The results are at least {format_size(size)}, which is more than "
        f"spark.driver.maxResultSize ({format_size(limit)}). Save them to files, "
        "use take() or toLocalIterator(), or raise that setting."
    )


def not_repeatable(what: str) -> str:
    """Why a job that has already handed out results cannot go on."""
    return (
        f"Part of the output of {what} was lost, and it came out different when it was "
        "recomputed, after results of the first version had already been used. The code is not "
        "deterministic (random numbers or the time?): seed it, or checkpoint() before the shuffle."
    )
