"""What submitters, masters and workers say about the drivers of cluster mode."""

from ..rpc.codec import message
from ..rpc.places import Address
from .cluster_messages import Allotment

# Finished drivers that the master lists, and those whose state and log a worker keeps.
KEPT_DRIVERS = 100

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


@message
class DriverSpec:
    """What daemons know of a driver. The rest is in its bundle, which they never open."""

    id: str
    name: str
    cores: int
    memory: int | None
    supervised: bool
    # The settings that give the size of its executors.
    sizing: dict[str, str]
    bundle_bytes: int
    # The master sets these two. A supervised driver may run for `lease_s` without word from it.
    submitted_at: float = 0.0
    lease_s: float = 0.0


@message
class SubmitDriver:
    """To the master. The bundle follows, and its last chunk is answered with a `DriverStatus`."""

    spec: DriverSpec


@message
class AskDriver:
    """To the master, which answers with a `DriverStatus` or `NoSuchDriver`."""

    driver: str
    kill: bool


@message
class NoSuchDriver:
    # A master that has just started may yet hear of it from a worker.
    master_uptime_s: float


@message
class LaunchDriver:
    """A driver's next launch, on one worker. There it may be started many times."""

    spec: DriverSpec
    launch: int
    allotment: Allotment
    bundle: str
    # So far, on all workers.
    starts: int


@message
class StopDriver:
    allotment: str
    # A later launch has taken its place, so this one's end is not the driver's.
    superseded: bool


@message
class DriverReport:
    """From a worker, at each change and to each new master."""

    order: LaunchDriver
    status: DriverStatus
    # False once the worker has let go of it, whether or not it has ended for good.
    held: bool
    leased: bool


@message
class DriverAbandoned:
    """From a keeper whose worker has died: the driver is dead too, so nobody need wait."""

    allotment: str


@message
class RenewLeases:
    # By the worker's clock, so that an answer that comes late is worth that much less.
    asked_at: float


@message
class Leases:
    asked_at: float
    allotments: tuple[str, ...]


@message
class BundleWanted:
    """From a new master, which needs a supervised driver's bundle in case its worker is lost."""

    allotment: str


@message
class ReturnBundle:
    """The worker's answer, on a connection of its own. The bundle follows."""

    driver: str


def first_status(spec: DriverSpec, starts: int = 0) -> DriverStatus:
    """The status of a driver that waits for a worker."""
    state = RELAUNCHING if starts else SUBMITTED
    facts = spec.supervised, starts, spec.cores, spec.memory, spec.submitted_at
    return DriverStatus(spec.id, spec.name, state, "", None, *facts, None, None, None)
