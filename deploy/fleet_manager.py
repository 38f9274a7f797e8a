"""The cluster manager of Kubernetes and of Ray."""

import asyncio
import contextlib
import dataclasses
import os
from pathlib import Path

from ..actors.runtime import in_thread
from ..configs import table
from ..configs.manager_table import K8S_PREFIX
from ..configs.settings import Settings
from ..rpc.credential import Credential, create_credential, load_credential
from ..scheduler.allocation import UNLIMITED
from ..scheduler.cluster_manager import Application, GrantListener
from ..storage.scratch import ScratchFolder
from .fleet import Fleet, Seen, Want
from .launcher import Ended, ExecutorSize, Launcher, Ticket

# As on Spark's shared clusters, an application that names no size does not take everything.
_DEFAULT_EXECUTORS = 2


class FleetManager:
    """Makes a credential for this one application, and hands it to executors in their ticket."""

    can_grow = True
    keeps_shuffle_files = False

    def __init__(self, settings: Settings, launcher: Launcher) -> None:
        self._settings = settings
        self._launcher = launcher
        self._size = ExecutorSize.of(settings)
        self._private: ScratchFolder | None = None
        self._credential_file = b""
        self._fleet: Fleet | None = None

    async def connect(self) -> tuple[str, Credential]:
        """Reach the cluster, or say why that is not possible."""
        loop = asyncio.get_running_loop()

        def report(ended: Ended) -> None:
            with contextlib.suppress(RuntimeError):  # The loop has closed.
                if self._fleet:
                    loop.call_soon_threadsafe(self._fleet.tell, ended)

        address = await in_thread(lambda: self._launcher.open(report))
        # TLS reads its certificate from a file.
        self._private = ScratchFolder(self._settings[table.LOCAL_DIR])
        path = os.path.join(self._private.path, "credential")
        create_credential(path)
        self._credential_file = Path(path).read_bytes()
        return address, load_credential(path)

    def submit(self, application: Application, demand: int, driver: GrantListener) -> None:
        """Start the fleet."""
        # These are the driver's business, and may hold its token for the API server.
        settings = {k: v for k, v in application.settings.items() if not k.startswith(K8S_PREFIX)}
        ticket = Ticket(
            dataclasses.replace(application, settings=settings),
            self._credential_file,
            self._size.cores,
            self._size.memory,
        )
        self._fleet = Fleet(self._launcher, ticket, driver)
        self.set_demand(demand)

    def set_demand(self, executors: int) -> None:
        """Change the number of executors that are kept running."""
        assert self._fleet is not None
        if max_cores := self._settings.get(table.CORES_MAX):
            executors = min(executors, max_cores // self._size.cores)
        self._fleet.tell(Want(_DEFAULT_EXECUTORS if executors == UNLIMITED else executors))

    def executor_seen(self, executor: str, *, up: bool) -> None:
        """Pass the driver's news on."""
        if self._fleet:
            self._fleet.tell(Seen(executor, up))

    async def stop(self) -> None:
        """Remove what the application has in the cluster."""
        try:
            if self._fleet:
                await self._fleet.finish()
            await in_thread(self._launcher.close)
        finally:
            if self._private:
                self._private.remove()
