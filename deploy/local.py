"""`local[N]`: the real master and one real worker, as actors on the driver's own loop."""

from ..actors.logs import EmbeddedLog
from ..actors.master import Master
from ..actors.worker import Shutdown, Worker, WorkerOptions
from ..configs import table
from ..configs.machine import usable_memory
from ..configs.settings import Settings
from ..errors import PySparkValueError
from ..rpc.credential import Credential, temporary_credential
from ..rpc.places import Address
from .standalone import StandaloneManager

# As in Spark, these size a cluster and mean nothing here.
_CLUSTER_ONLY = (
    table.EXECUTOR_CORES,
    table.EXECUTOR_INSTANCES,
    table.CORES_MAX,
    table.DYNAMIC_ALLOCATION,
)


def local_settings(values: dict[str, str], cores: int, max_failures: int | None) -> dict[str, str]:
    """The settings as they apply to one executor on this machine."""
    ignored = {
        setting.name for setting in (*_CLUSTER_ONLY, table.DRIVER_HOST, table.DRIVER_BIND_ADDRESS)
    }
    task_cpus = Settings(values)[table.TASK_CPUS]
    if task_cpus > cores:
        raise PySparkValueError(
            f"{table.TASK_CPUS.name} is {task_cpus}, but the master has only {cores} cores."
        )
    values = {name: value for name, value in values.items() if name not in ignored}
    if max_failures:
        values[table.TASK_MAX_FAILURES.name] = str(max_failures)
    return values


class LocalManager(StandaloneManager):
    """One executor with all the cores, which is replaced if it dies."""

    can_grow = False

    def __init__(self, settings: Settings, cores: int) -> None:
        super().__init__(settings)
        self._cores = cores
        self._daemons: tuple[Master, Worker] | None = None

    async def start_cluster(self) -> tuple[Address, Credential]:
        """Start the two actors on loopback, with a secret that is never written down."""
        credential = temporary_credential()
        master = Master(credential, EmbeddedLog())
        address = await master.start("127.0.0.1", 0)
        memory = self._settings.get(table.EXECUTOR_MEMORY) or usable_memory()
        worker = Worker(WorkerOptions(address, credential, self._cores, memory), EmbeddedLog())
        self._daemons = master, worker
        await worker.registered
        return address, credential

    async def stop(self) -> None:
        """Stop the executor, and wait for its processes and files to go."""
        await super().stop()
        if self._daemons:
            master, worker = self._daemons
            worker.tell(Shutdown(0))
            await worker.stopped
            master.stop()
