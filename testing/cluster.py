"""A real cluster for one test."""

from collections.abc import Mapping

from ..actors.driver_thread import DriverThread
from ..api.conf import SparkConf
from ..api.context import SparkContext
from ..configs import table
from .daemon_set import DaemonSet
from .faults import Fault
from .injector import Injector, Strike
from .moments import Moment


class ChaosCluster:
    """A master and workers as processes on loopback. Use it as a context manager.

    Leaving it stops everything, and raises AssertionError if a process or a scratch file is left.
    """

    def __init__(
        self,
        workers: int = 2,
        cores: int = 1,
        memory: str = "1g",
        conf: Mapping[str, str] | None = None,
        seed: int = 0,
        *,
        one_fault_at_a_time: bool = False,
    ) -> None:
        self.daemons = DaemonSet(workers, cores, memory)
        self.url = f"spark://{self.daemons.address}"
        # Can be changed until `context` is first used.
        self.conf = {
            table.MASTER.name: self.url,
            table.CREDENTIAL_FILE.name: str(self.daemons.credential_path),
            table.LOCAL_DIR.name: str(self.daemons.scratch),
            **(conf or {}),
        }
        self.injector = Injector(self.daemons, seed, one_at_a_time=one_fault_at_a_time)
        self._context: SparkContext | None = None
        self._driver: DriverThread | None = None

    def __enter__(self) -> "ChaosCluster":
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if self._context:
            self._context.stop()
        left = self.daemons.close()
        if left and error is None:
            raise AssertionError("The cluster left behind:\n" + "\n".join(left))

    @property
    def context(self) -> SparkContext:
        """An application on the cluster, started on first use."""
        if self._context is None:
            self._context = SparkContext(conf=SparkConf().setAll(self.conf.items()))
            self.watch(self._context._session.driver)
        return self._context

    def watch(self, driver: DriverThread) -> None:
        """Aim faults at an application that was started some other way than by `context`."""
        self._driver = driver
        driver.ask(self.injector.attach)
        driver.observers.append(self.injector.observe)

    def inject(
        self, fault: Fault, at: Moment | None = None, heal_after: float | None = None
    ) -> Strike:
        """Arm a fault for a moment, or for now. It lasts `heal_after` seconds, or until healed."""
        strike = Strike(fault, at, heal_after)
        self.injector.strikes = [*self.injector.strikes, strike]
        if at is None:
            (self._driver or self.context._session.driver).ask(lambda _: self.injector.strike_due())
        return strike

    def recomputed(self, stage: int) -> set[int]:
        """The partitions of a stage for which more than one task was launched."""
        launches = self.injector.launches.copy()
        return {
            partition for (own, partition), times in launches.items() if own == stage and times > 1
        }

    def add_worker(self) -> None:
        """Start one more worker, and wait until it has registered."""
        self.daemons.add_worker()
