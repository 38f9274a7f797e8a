"""What submitters, masters and workers say about the drivers of cluster mode."""

from ..rpc.codec import message
from ..rpc.places import Address

# Spark's states. A driver is UNKNOWN while its worker is out of reach, and ends in ERROR if it
# could not be run, or if that worker stays away.
SUBMITTED, RUNNING, RELAUNCHING, UNKNOWN = "SUBMITTED", "RUNNING", "RELAUNCHING", "UNKNOWN"
FINISHED, FAILED, KILLED, ERROR = ENDED = "FINISHED", "FAILED", "KILLED", "ERROR"


@message
class DriverStatus:
    """A driver as `--status` and the master's page show it."""

    id: str
    name: str
    state: str
    # Why it waits, or how it ended.
    reason: str
    # Of its last process, as a shell gives it: 137 after SIGKILL.
    exit_status: int | None
    supervised: bool
    starts: int
    cores: int
    memory: int | None
    submitted_at: float
    # The last worker that had it, and so has its log.
    worker: str | None
    worker_address: Address | None
    pid: int | None
