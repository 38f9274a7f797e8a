"""An application's link to a master."""

import asyncio
import contextlib
import dataclasses
from typing import NamedTuple

from ..actors.cluster_messages import Demand, RegisterApplication
from ..actors.logs import job_log
from ..actors.master_link import reach_master, wait_for_credential
from ..actors.runtime import Actor, Disconnected, Received
from ..configs import table
from ..configs.settings import Settings
from ..errors import ClusterError, HandshakeError
from ..rpc.connection import Connection
from ..rpc.credential import Credential, credential_path, load_credential
from ..rpc.places import Address
from ..scheduler.cluster_manager import Application, Grant, GrantListener

# A master that was started together with the job needs a moment.
_FIRST_CONTACT_S = 5.0


class StandaloneManager:
    """`spark://host:port`. Its subclasses start a master of their own and then do the same."""

    can_grow = True
    keeps_shuffle_files = True

    def __init__(self, settings: Settings, master: Address | None = None) -> None:
        self._settings = settings
        self._master = master
        self._link: _MasterLink | None = None

    async def start_cluster(self) -> tuple[Address, Credential]:
        """The master's address and the cluster's credential."""
        assert self._master is not None
        path = credential_path(self._settings.get(table.CREDENTIAL_FILE))
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_FIRST_CONTACT_S):
                await wait_for_credential(path, self._master)
        return self._master, load_credential(path)

    async def connect(self) -> tuple[str, Credential]:
        """Reach the master, or say why that is not possible."""
        address, credential = await self.start_cluster()
        problem = "no answer"

        def failed(error: OSError) -> None:
            nonlocal problem
            problem = error.strerror or str(error) or problem
            if isinstance(error, HandshakeError):
                raise error

        try:
            async with asyncio.timeout(_FIRST_CONTACT_S):
                connection = await reach_master(address, credential, failed)
        except OSError:
            raise ClusterError(f"Cannot join the master at spark://{address}: {problem}.") from None
        self._link = _MasterLink(address, credential, connection, self._settings, self.can_grow)
        return connection.local_host, credential

    def submit(self, application: Application, demand: int, driver: GrantListener) -> None:
        """Register the application."""
        assert self._link is not None
        self._link.tell(_Submit(application, demand, driver))

    def set_demand(self, executors: int) -> None:
        """Change the number of executors that the master keeps running."""
        assert self._link is not None
        self._link.tell(Demand(executors))

    def executor_seen(self, executor: str, *, up: bool) -> None:
        """The master hears of executors from their workers."""

    async def stop(self) -> None:
        """Leave the master."""
        if self._link:
            self._link.stop()
            await self._link.stopped


class _Submit(NamedTuple):
    application: Application
    demand: int
    driver: GrantListener


class _MasterLink(Actor[_Submit | Demand | Connection]):
    """Running jobs do not need the master, so its loss only starts a search for the next one."""

    def __init__(
        self,
        address: Address,
        credential: Credential,
        connection: Connection,
        settings: Settings,
        can_grow: bool,
    ) -> None:
        super().__init__()
        self._address = address
        self._credential = credential
        self._connection = connection
        self._can_grow = can_grow
        self._timeout_s = settings[table.NETWORK_TIMEOUT]
        self._submitted: _Submit | None = None

    def on_stop(self, error: BaseException | None) -> None:
        self._connection.abort()

    def receive(self, msg: _Submit | Demand | Connection | Received | Disconnected) -> None:
        if isinstance(msg, _Submit):
            self._submitted = msg
            self._register(returning=False)
            return
        assert self._submitted is not None
        match msg:
            case Connection():
                self._connection = msg
                self._register(returning=True)
            case Demand(executors):
                self._submitted = self._submitted._replace(demand=executors)
                self._connection.send(msg)
            case Received(_, Grant() as grant):
                self._pass_on(grant)
            case Disconnected(_, reason):
                job_log.warning("Lost the master at %s: %s. Jobs go on.", self._address, reason)
                lacking = f"the master at {self._address} does not answer"
                self._pass_on(Grant(0, 0, lacking, self._timeout_s))
                self.spawn(self._find_master())

    def _register(self, *, returning: bool) -> None:
        assert self._submitted is not None
        self.watch(self._connection)
        self._connection.give_up_after(self._timeout_s)
        application, demand, _ = self._submitted
        self._connection.send(RegisterApplication(application, demand, returning))

    def _pass_on(self, grant: Grant) -> None:
        assert self._submitted is not None
        if grant.lacking and not self._can_grow:
            grant = dataclasses.replace(grant, patience_s=0)
        self._submitted.driver.tell(grant)

    async def _find_master(self) -> None:
        self.tell(await reach_master(self._address, self._credential, lambda _: None))
