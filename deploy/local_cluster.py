"""`local-cluster[W,C,MB]`: a real master and real workers that belong to one application."""

import subprocess

from ..actors.runtime import in_thread
from ..configs import table
from ..configs.settings import Settings
from ..configs.units import format_size
from ..errors import PySparkValueError
from ..rpc.credential import Credential, temporary_credential
from ..rpc.places import Address
from .daemons import Daemon, stop_all
from .master_url import LocalCluster
from .standalone import StandaloneManager


class LocalClusterManager(StandaloneManager):
    """Everything travels as it would between machines, except that it stays on loopback."""

    can_grow = False

    def __init__(self, settings: Settings, shape: LocalCluster) -> None:
        super().__init__(settings)
        memory = settings.get(table.EXECUTOR_MEMORY) or 0
        if memory > shape.memory:
            raise PySparkValueError(
                f"{table.EXECUTOR_MEMORY.name} is {format_size(memory)}, "
                f"but each worker has only {format_size(shape.memory)}."
            )
        self._shape = shape
        self.daemons: list[Daemon] = []

    async def start_cluster(self) -> tuple[Address, Credential]:
        """Start the daemons, and wait until every worker has registered."""
        credential = temporary_credential()
        self.daemons.append(Daemon("master", ["--port", "0"], credential, subprocess.DEVNULL))
        address = await in_thread(self.daemons[0].wait_until_ready)
        arguments = [
            f"spark://{address}",
            f"--cores={self._shape.cores}",
            f"--memory={self._shape.memory}b",
        ]
        for _ in range(self._shape.workers):
            self.daemons.append(Daemon("worker", arguments, credential, subprocess.DEVNULL))
        for worker in self.daemons[1:]:
            await in_thread(worker.wait_until_ready)
        return address, credential

    async def stop(self) -> None:
        """Stop the daemons, and wait for them."""
        await super().stop()
        await in_thread(lambda: stop_all(self.daemons))
